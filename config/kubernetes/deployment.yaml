apiVersion: apps/v1
kind: Deployment
metadata:
  name: tensord
spec:
  # The autoscaler owns the number of replicas. A number here would reset it at every apply.
  selector:
    matchLabels:
      app.kubernetes.io/name: tensord
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tensord
    spec:
      # Above drain_delay plus drain_timeout.
      terminationGracePeriodSeconds: 75
      automountServiceAccountToken: false
      # Their variables would begin with TENSORD_, as the settings do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tensord
      containers:
        - name: tensord
          image: tensord
          imagePullPolicy: IfNotPresent
          ports:
            - name: http
              containerPort: 8000
          env:
            - name: TENSORD_MAX_MEMORY
              value: 1G
            # Time for every node to drop the pod from the Service. It takes the place of a preStop hook.
            - name: TENSORD_DRAIN_DELAY
              value: 10s
            # As long as job_timeout, so that a stop cuts off no job that has begun.
            - name: TENSORD_DRAIN_TIMEOUT
              value: 60s
            - name: TENSORD_LOG_FORMAT
              value: json
          resources:
            requests:
              cpu: "1"
              memory: 1536Mi
            limits:
              # The number of workers follows this limit.
              cpu: "2"
              # 1.25 times max_memory, and room for the connections.
              memory: 1536Mi
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
