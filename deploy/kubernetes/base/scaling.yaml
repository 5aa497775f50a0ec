apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hotroute
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hotroute}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hotroute
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: replica
