apiVersion: v1
kind: Service
metadata:
  name: stocklock
  labels:
    app.kubernetes.io/name: stocklock
    app.kubernetes.io/component: node
spec:
  selector:
    app.kubernetes.io/name: stocklock
    app.kubernetes.io/component: node
  ports:
    - name: http
      port: 80
      targetPort: http
