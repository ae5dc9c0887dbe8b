# docker compose --file config/compose.yaml up --detach
name: tensord

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Above drain_delay plus drain_timeout.
  stop_grace_period: 70s

services:
  haproxy:
    <<: *locked-down
    image: haproxy:3.0
    # Loopback only, as the replicas ask for no token.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    depends_on:
      tensord:
        condition: service_healthy

  # haproxy.cfg finds the replicas by this name, and has room for 16.
  tensord:
    <<: *locked-down
    image: tensord
    build: ..
    pull_policy: build
    environment:
      TENSORD_MAX_MEMORY: 1G
      # Short, so that HAProxy soon tries a replica that has room.
      TENSORD_MEMORY_WAIT: 1s
      TENSORD_DRAIN_DELAY: 5s
      # As long as job_timeout, so that a stop cuts off no job that has begun.
      TENSORD_DRAIN_TIMEOUT: 60s
    deploy:
      replicas: 3
      resources:
        limits:
          # 1.25 times max_memory, and room for the connections.
          memory: 1536M
