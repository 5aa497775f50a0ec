apiVersion: apps/v1
kind: Deployment
metadata:
  name: hotroute-worker
spec:
  replicas: 1
  # Jobs wait in Redis meanwhile, and an upgrade needs no spare GPU.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
    spec:
      # Service links would set HOTROUTE_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hotroute
          image: hotroute
          args: [worker]
          envFrom:
            - configMapRef:
                name: hotroute
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: hotroute, key: redis-password}
            - name: HOTROUTE_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@hotroute-redis:6379/0
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
