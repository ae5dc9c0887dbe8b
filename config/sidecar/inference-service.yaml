# kubectl create configmap tensord-pipelines --from-file config/sidecar/classify.json
# kubectl apply --filename config/sidecar/inference-service.yaml
# Put in the name under which you pushed the image, and the place of the models.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  # Callers ask for the model of this name, so the pipeline has it too.
  name: classify
spec:
  predictor:
    model:
      modelFormat: {name: triton}
      protocolVersion: v2
      storageUri: pvc://models/repository
  transformer:
    # Above drain_delay plus drain_timeout.
    terminationGracePeriodSeconds: 45
    automountServiceAccountToken: false
    enableServiceLinks: false
    containers:
      # KServe appends the flags for the port and the predictor.
      - name: kserve-container
        image: tensord
        imagePullPolicy: IfNotPresent
        env:
          # KServe reads this one. Without it, an InferenceGraph calls the paths of protocol v1.
          - {name: PROTOCOL, value: v2}
          - {name: TENSORD_MAX_MEMORY, value: 1G}
          # Time for the routers to drop the pod.
          - {name: TENSORD_DRAIN_DELAY, value: 10s}
          - {name: TENSORD_LOG_FORMAT, value: json}
        resources:
          requests: {cpu: "1", memory: 1536Mi}
          # 1.25 times max_memory, and room for the connections.
          limits: {cpu: "2", memory: 1536Mi}
        # KServe's own probe only connects, and so would not notice a drain.
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
          timeoutSeconds: 5
        volumeMounts:
          # It joins the image's pipelines, two of which it calls.
          - {name: pipelines, mountPath: /usr/share/tensord/pipelines/classify.json, subPath: classify.json, readOnly: true}
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          seccompProfile: {type: RuntimeDefault}
          capabilities:
            drop: [ALL]
    volumes:
      - name: pipelines
        configMap: {name: tensord-pipelines}
