# One pod a night, with a worker for each of its cores:  kubectl apply -k deploy/kubernetes/cronjob
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cronjob.yaml
configMapGenerator:
  - name: daskbgi-pipeline
    files:
      - pipeline.toml
images:
  - name: daskbgi
    newName: registry.example.com/daskbgi # where you pushed the image of deploy/Dockerfile
    newTag: 0.1.0
