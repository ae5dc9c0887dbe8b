#!/bin/bash
# Validates config/'s Kubernetes files against an API server of its own, and its Compose files. Nothing is deployed.
# shellcheck source=tests/integration/lib.sh
source "$(dirname "$0")/../integration/lib.sh"
unset "${!COMPOSE_@}" "${!ETCD_@}"

servers=()
stop_servers() {
    kill -KILL "${servers[@]}"
    wait "${servers[@]}"
} 2>/dev/null
trap 'stop_servers; clean_up' EXIT

kube() {
    kubectl --kubeconfig "$scratch/kubeconfig" --cache-dir "$scratch/cache" --namespace checked "$@"
}

dry_run() {
    kube apply --dry-run=server --validate=strict --warnings-as-errors "$@"
}

is_ready() {
    [[ -s certificates/apiserver.crt ]] && kube get --raw /readyz >/dev/null 2>&1 && return
    sleep 0.2
    kill -0 "${servers[@]}" && ((SECONDS < 120)) && return 1
    fail "the API server starts" "$(tail -n 20 etcd.log apiserver.log)"
    exit 1
}

start_api_server() {
    local token
    token=$(openssl rand -hex 16)
    echo "$token,check,check,system:masters" >tokens.csv
    openssl genrsa -out accounts.key 2048 2>/dev/null
    # The API server cannot choose a free port, and the daemon can.
    start_daemon
    stop_daemon

    # etcd wants a port even in the name of a socket file.
    etcd --data-dir etcd --listen-client-urls unix://clients:0 --advertise-client-urls unix://clients:0 \
        --listen-peer-urls unix://peers:0 --initial-advertise-peer-urls unix://peers:0 \
        --initial-cluster default=unix://peers:0 &>etcd.log &
    servers+=($!)
    kube-apiserver --etcd-servers unix://clients:0 --bind-address 127.0.0.1 --secure-port "$port" \
        --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
        --cert-dir certificates --token-auth-file tokens.csv --authorization-mode RBAC \
        --service-account-issuer check --service-account-key-file accounts.key \
        --service-account-signing-key-file accounts.key &>apiserver.log &
    servers+=($!)

    jq -n --arg server "https://127.0.0.1:$port" --arg token "$token" '{
        apiVersion: "v1", kind: "Config", "current-context": "own",
        clusters: [{name: "own", cluster: {$server, "certificate-authority": "certificates/apiserver.crt"}}],
        users: [{name: "own", user: {$token}}],
        contexts: [{name: "own", context: {cluster: "own", user: "own"}}]}' >kubeconfig
    eventually is_ready
}

# No controller runs, so nothing else would make the account that a pod needs.
make_restricted_namespace() {
    kube create namespace checked &&
        kube label namespace checked pod-security.kubernetes.io/{enforce,warn}=restricted &&
        kube create serviceaccount default
}

# check_refused NAME FRAGMENT COMMAND...
check_refused() {
    local output
    if output=$("${@:3}" 2>&1); then fail "$1" "accepted: $output"; else check_contains "$1" "$output" "$2"; fi
}

# check_broken NAME FILE SED_SCRIPT FRAGMENT
check_broken() {
    sed "$3" "$root/config/kubernetes/$2" >broken.yaml
    check_refused "$1 is refused" "$4" dry_run --filename broken.yaml
}

# check_json NAME FILE CONDITION
check_json() {
    check "$1" jq --exit-status "$3" "$2"
}

# check_room ENGINE MEMORY_LIMIT GRACE VARIABLE...: compares the engine's limits with the daemon's settings.
check_room() {
    env "${@:4}" "$tensord" --print-config >settings.json 2>warnings
    check_equal "$1: the daemon takes every variable" "$? $(<warnings)" '0 '
    jq --arg limit "$2" --arg grace "$3" '
        def amount(units): [scan("([0-9]+)([A-Za-z]*)") | (.[0] | tonumber) * units[.[1]]] | add;
        def bytes: amount({"": 1, M: 1048576, Mi: 1048576, G: 1073741824, Gi: 1073741824});
        def seconds: amount({"": 1, s: 1, m: 60});
        {spare_bytes: (($limit | bytes) - 1.25 * (.max_memory | bytes) - 51200 * .max_connections),
         spare_seconds: (($grace | seconds) - (.drain_delay | seconds) - (.drain_timeout | seconds))}' \
        settings.json >room.json
    check_json "$1: the memory limit fits max_memory" room.json '.spare_bytes >= 0'
    check_json "$1: the grace period fits the drain" room.json '.spare_seconds > 1'
}

check_kubernetes() {
    local variables
    dry_run --kustomize "$root/config/kubernetes" --output json >list.json 2>warnings
    check_equal "the manifests are accepted, with no warning" "$? $(<warnings)" '0 '
    jq '.items | map({(.kind): .}) | add' list.json >objects.json
    check_equal "there are four objects" "$(jq -r 'keys | join(" ")' objects.json)" \
        'Deployment HorizontalPodAutoscaler PodDisruptionBudget Service'

    # The level is enforced on pods alone.
    jq '.Deployment.spec.template + {apiVersion: "v1", kind: "Pod"} | .metadata.name = "one"' objects.json >pod.json
    check "the Deployment's pod is admitted" dry_run --filename pod.json

    # The API server does not follow references.
    # shellcheck disable=SC2016 # These are jq's variables.
    check_json "the other objects point at the Deployment and its port" objects.json '
        .Deployment.spec.template as $pod | $pod.spec.containers[0] as $container
        | all(.Service.spec.selector, .PodDisruptionBudget.spec.selector.matchLabels; . == $pod.metadata.labels)
        and .HorizontalPodAutoscaler.spec.scaleTargetRef.name == .Deployment.metadata.name
        and all(.Service.spec.ports[0].targetPort, $container["readinessProbe", "livenessProbe"].httpGet.port;
            . == $container.ports[0].name)'

    mapfile -t variables < <(jq -r '.spec.containers[0].env[] | "\(.name)=\(.value)"' pod.json)
    check_room Kubernetes "$(jq -r '.spec.containers[0].resources.limits.memory' pod.json)" \
        "$(jq '.spec.terminationGracePeriodSeconds' pod.json)" "${variables[@]}"
    check_equal "Kubernetes: the port is the daemon's" "$(jq '.spec.containers[0].ports[0].containerPort' pod.json)" \
        "$(jq .port settings.json)"

    check_broken "a misspelt field" deployment.yaml s/readinessProbe/readynessProbe/ 'unknown field'
    check_broken "a wrong value" autoscaler.yaml 's/maxReplicas: .*/maxReplicas: 1/' spec.maxReplicas
    check_broken "a Deployment that keeps its capabilities" deployment.yaml '/drop:/d' PodSecurity
    jq '.spec.securityContext.runAsUser = 0' pod.json >root.json
    check_refused "a pod that runs as root is refused" 'is forbidden: violates PodSecurity' dry_run --filename root.json
}

# This is the program behind `docker compose`. Its `config` needs no engine.
compose_config() {
    DOCKER_CONFIG=$scratch DOCKER_HOST=unix://$scratch/no-engine docker-compose --file "$1" config --format json
}

check_compose() {
    local variables
    compose_config "$root/config/compose.yaml" >compose.json 2>warnings
    check_equal "the Compose file is accepted, with no warning" "$? $(<warnings)" '0 '
    check "it mounts the HAProxy configuration" \
        cmp "$(jq -r '.services.haproxy.volumes[0].source' compose.json)" "$root/config/haproxy.cfg"
    check "it builds the Dockerfile" test -f "$(jq -r '.services.tensord.build | "\(.context)/\(.dockerfile)"' compose.json)"

    mapfile -t variables < <(jq -r '.services.tensord.environment | to_entries[] | "\(.key)=\(.value)"' compose.json)
    check_room Compose "$(jq -r .services.tensord.deploy.resources.limits.memory compose.json)" \
        "$(jq -r .services.tensord.stop_grace_period compose.json)" "${variables[@]}"

    sed s/read_only/readonly/ "$root/config/compose.yaml" >broken.yaml
    check_refused "a misspelt Compose key is refused" readonly compose_config broken.yaml
}

# check_sidecar ENGINE MEMORY_LIMIT GRACE MOUNT VARIABLE...: the daemon's flags are in `appended`.
check_sidecar() {
    check_room "${@:1:3}" "${@:5}"
    check_equal "$1: the pipeline is mounted in the image's folder" "$4" \
        "$(grep -o 'TENSORD_PIPELINES=[^ ]*' "$root/Dockerfile" | cut -d = -f 2)/classify.json"
    check "$1: the daemon loads it" env "${@:5}" "$tensord" --check --pipelines pipelines "${appended[@]}"
}

# check_sidecar_pod ENGINE FILE
check_sidecar_pod() {
    local variables
    dry_run --filename "$2" --output json >pod.json 2>warnings
    check_equal "$1: the pod is admitted, with no warning" "$? $(<warnings)" '0 '
    jq '.spec | .initContainers + .containers | .[] | select(.image == "tensord")' pod.json >container.json
    mapfile -t variables < <(jq -r '.env[] | "\(.name)=\(.value)"' container.json)
    check_sidecar "$1" "$(jq -r .resources.limits.memory container.json)" \
        "$(jq .spec.terminationGracePeriodSeconds pod.json)" \
        "$(jq -r '.volumeMounts[] | select(.subPath == "classify.json").mountPath' container.json)" "${variables[@]}"
}

check_sidecar_compose() {
    local variables
    MODELS=$scratch compose_config "$sidecar/compose.yaml" >compose.json 2>warnings
    check_equal "the Compose file with a model server is accepted, with no warning" "$? $(<warnings)" '0 '
    jq .services.tensord compose.json >service.json
    check "it mounts the pipeline" cmp "$(jq -r '.volumes[0].source' service.json)" "$sidecar/classify.json"
    check "it builds the Dockerfile" test -f "$(jq -r '.build | "\(.context)/\(.dockerfile)"' service.json)"
    mapfile -t variables < <(jq -r '.environment | to_entries[] | "\(.key)=\(.value)"' service.json)
    check_sidecar "Compose with a model server" "$(jq -r .deploy.resources.limits.memory service.json)" \
        "$(jq -r .stop_grace_period service.json)" "$(jq -r '.volumes[0].target' service.json)" "${variables[@]}"
}

check_kserve() {
    local file=$sidecar/inference-service.yaml
    local appended=(--model_name classify --predictor_host classify-predictor.checked --http_port 8080)
    kube patch --local --filename "$file" --type merge --patch '{}' --output json |
        jq '{apiVersion: "v1", kind: "Pod", metadata, spec: .spec.transformer}' >transformer.json
    check_sidecar_pod KServe transformer.json
    check_json "KServe: the probes ask at KServe's port" container.json 'all(.readinessProbe, .livenessProbe; .httpGet.port == 8080)'
    if [[ -z ${KSERVE_CRD:-} ]]; then
        skip "the InferenceService fits KServe's schema" "KSERVE_CRD names no file"
        return
    fi
    check "KServe's schema is installed" kube create --filename "$KSERVE_CRD"
    check "the InferenceService fits it" eventually dry_run --filename "$file"
    sed s/storageUri/storageUrl/ "$file" >broken.yaml
    check_refused "a misspelt InferenceService is refused" 'unknown field' dry_run --filename broken.yaml
}

check_sidecars() {
    local sidecar=$root/config/sidecar appended=()
    cp -r "$root/config/pipelines" pipelines
    cp "$sidecar/classify.json" pipelines
    check_sidecar_compose
    check_sidecar_pod Sidecar "$sidecar/pod.yaml"
    check_kserve
}

start_api_server
check "a namespace has the restricted Pod Security level" make_restricted_namespace
check_kubernetes
check_compose
check_sidecars
finish
