# The same CronJob and pipeline file, with workers on many nodes, kept by the Dask operator:
#   kubectl apply -k deploy/kubernetes/operator
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../cronjob
  - cluster.yaml
  - networkpolicy.yaml
patches:
  - path: cronjob-patch.yaml
configMapGenerator:
  - name: daskbgi-dask
    envs:
      - dask.env
    options:
      disableNameSuffixHash: true # kustomize would not rename it inside the DaskCluster
images:
  - name: daskbgi
    newName: registry.example.com/daskbgi # the same image as in ../cronjob
    newTag: 0.1.0
