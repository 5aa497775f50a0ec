# One NVIDIA GPU for each replica, and one for the worker.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
configMapGenerator:
  - name: hotroute
    behavior: merge
    literals:
      - HOTROUTE_DEVICE=cuda
images:
  - name: hotroute
    newTag: cuda
patches:
  - path: gpu.yaml
    target:
      kind: Deployment
