# Needs a Secret named hotroute with admin-key, api-key, metrics-key and redis-password.
# It may also hold teach-key. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hotroute
labels:
  - pairs:
      app.kubernetes.io/name: hotroute
    includeSelectors: true
resources:
  - replicas.yaml
  - scaling.yaml
  - worker.yaml
  - redis.yaml
configMapGenerator:
  - name: hotroute
    literals:
      - HOTROUTE_DEVICE=cpu
images:
  - name: hotroute
    newTag: cpu
