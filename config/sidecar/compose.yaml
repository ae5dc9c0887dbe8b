# MODELS=/path/to/models docker compose --file config/sidecar/compose.yaml up --detach
name: tensord-sidecar

x-locked-down: &locked-down
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  tensord:
    <<: *locked-down
    image: tensord
    build: ../..
    pull_policy: build
    read_only: true
    # Loopback only, as it asks for no token.
    ports: ["127.0.0.1:8000:8000"]
    # It joins the image's pipelines, two of which it calls.
    volumes: ["./classify.json:/usr/share/tensord/pipelines/classify.json:ro"]
    environment:
      TENSORD_UPSTREAM: http://model:8001
      TENSORD_MAX_MEMORY: 1G
    # So the model server stops only after the drain.
    depends_on: [model]
    # Above drain_timeout.
    stop_grace_period: 30s
    deploy:
      resources:
        limits:
          # 1.25 times max_memory, and room for the connections.
          memory: 1536M

  model:
    <<: *locked-down
    # Put here the name under which you pulled Triton, or another server of the Open Inference Protocol.
    image: tritonserver
    pull_policy: never
    command: [tritonserver, --model-repository=/models, --http-port=8001, --allow-grpc=false]
    volumes: ["${MODELS:?set MODELS to the folder of the models}:/models:ro"]
