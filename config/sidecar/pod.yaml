# kubectl create configmap tensord-pipelines --from-file config/sidecar/classify.json
# kubectl apply --filename config/sidecar/pod.yaml
# Put in the names of the three images, and of the claim that holds the models.
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  # Above the application's own stop plus drain_timeout.
  terminationGracePeriodSeconds: 60
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    # Every container is in this group, and so is the socket.
    fsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  # Sidecars start in this order before the application, and stop in the reverse order after it.
  initContainers:
    - name: model
      image: tritonserver
      imagePullPolicy: IfNotPresent
      restartPolicy: Always
      args: [tritonserver, --model-repository=/models, --http-port=8001, --allow-grpc=false]
      startupProbe:
        httpGet:
          path: /v2/health/ready
          port: 8001
        periodSeconds: 2
        failureThreshold: 150
      volumeMounts:
        - {name: models, mountPath: /models, readOnly: true}
      securityContext: &no-privileges
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
    - name: tensord
      image: tensord
      imagePullPolicy: IfNotPresent
      restartPolicy: Always
      env:
        # Only this pod may call it, so the probes run inside the container.
        - {name: TENSORD_HOST, value: 127.0.0.1}
        - {name: TENSORD_SOCKET, value: /run/tensord/tensord.sock}
        - {name: TENSORD_SHARED_MEMORY, value: /tensord-}
        - {name: TENSORD_UPSTREAM, value: "http://127.0.0.1:8001"}
        - {name: TENSORD_MAX_MEMORY, value: 1G}
        - {name: TENSORD_LOG_FORMAT, value: json}
      resources:
        requests: {cpu: "1", memory: 1792Mi}
        # 1.25 times max_memory, and room for the connections and the shared memory.
        limits: {cpu: "2", memory: 1792Mi}
      startupProbe:
        exec:
          command: [/usr/bin/tensord, --health-check]
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 30
      livenessProbe:
        exec:
          command: [/usr/bin/tensord, --health-check]
        timeoutSeconds: 5
      volumeMounts:
        # It joins the image's pipelines, two of which it calls.
        - {name: pipelines, mountPath: /usr/share/tensord/pipelines/classify.json, subPath: classify.json}
        - {name: socket, mountPath: /run/tensord}
        - {name: shared-memory, mountPath: /dev/shm}
      securityContext:
        <<: *no-privileges
        readOnlyRootFilesystem: true
  containers:
    - name: app
      image: app
      imagePullPolicy: IfNotPresent
      volumeMounts:
        - {name: socket, mountPath: /run/tensord}
        - {name: shared-memory, mountPath: /dev/shm}
      securityContext: *no-privileges
  volumes:
    - name: pipelines
      configMap: {name: tensord-pipelines}
    - name: models
      persistentVolumeClaim: {claimName: models}
    - name: socket
      emptyDir: {}
    # In place of the runtime's 64 MiB. A page counts against the container that first writes it.
    - name: shared-memory
      emptyDir: {medium: Memory, sizeLimit: 256Mi}
