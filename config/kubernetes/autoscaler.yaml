apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tensord
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: tensord
  minReplicas: 3
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 80
