# Whoever can talk to a scheduler or a worker can run code on it, with the keys to the buckets.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: daskbgi
spec:
  podSelector:
    matchLabels:
      dask.org/cluster-name: daskbgi
  policyTypes: [Ingress]
  ingress:
    - from: # every port: workers choose theirs, and the run fetches results from them
        - podSelector:
            matchLabels:
              dask.org/cluster-name: daskbgi
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: daskbgi
