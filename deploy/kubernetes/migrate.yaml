apiVersion: batch/v1
kind: Job
metadata:
  name: stocklock-migrate
  labels:
    app.kubernetes.io/name: stocklock
    app.kubernetes.io/component: migrate
spec:
  # A migration that was cut short goes on at the next try. There is no deadline, since a large table takes long.
  backoffLimit: 4
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stocklock
        app.kubernetes.io/component: migrate
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        # The image calls this user `node`, but Kubernetes can only check a number.
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: migrate
          image: stocklock
          command: [node, dist/cli/main.js, migrate]
          env:
            - name: MYSQL_URL
              valueFrom: { secretKeyRef: { name: stocklock, key: MIGRATE_MYSQL_URL } }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
