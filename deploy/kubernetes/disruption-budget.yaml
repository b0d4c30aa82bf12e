apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stocklock
  labels:
    app.kubernetes.io/name: stocklock
    app.kubernetes.io/component: node
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: stocklock
      app.kubernetes.io/component: node
