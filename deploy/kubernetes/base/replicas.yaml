apiVersion: apps/v1
kind: Deployment
metadata:
  name: hotroute
spec:
  # The autoscaler owns the number of replicas.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/component: replica
  template:
    metadata:
      labels:
        app.kubernetes.io/component: replica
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
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/component: replica
      containers:
        - name: hotroute
          image: hotroute
          args: [serve, --no-worker]
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef:
                name: hotroute
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: hotroute, key: redis-password}
            - name: HOTROUTE_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@hotroute-redis:6379/0
            - name: HOTROUTE_ADMIN_KEY
              valueFrom:
                secretKeyRef: {name: hotroute, key: admin-key}
            - name: HOTROUTE_API_KEY
              valueFrom:
                secretKeyRef: {name: hotroute, key: api-key}
            - name: HOTROUTE_TEACH_KEY
              valueFrom:
                secretKeyRef: {name: hotroute, key: teach-key, optional: true}
            - name: HOTROUTE_METRICS_KEY
              valueFrom:
                secretKeyRef: {name: hotroute, key: metrics-key, optional: true}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Keeps answering until the Service has stopped sending requests here.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            # The encoder takes its number of threads from the CPU limit.
            limits: {cpu: "2", memory: 2Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: hotroute
spec:
  selector:
    app.kubernetes.io/component: replica
  ports:
    - {name: http, port: 8000, targetPort: http}
---
# Prometheus finds the replicas by this name, also those that are not ready.
apiVersion: v1
kind: Service
metadata:
  name: hotroute-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/component: replica
  ports:
    - {name: http, port: 8000, targetPort: http}
