#!/bin/bash
# Usage: run.sh FOLDER smoke RUNS TARGET... | run.sh FOLDER long SECONDS TARGET...
# Runs the fuzz targets built in FOLDER side by side, then prints a line for each.
set -euo pipefail
folder=$1 mode=$2 amount=$3
shift 3
if (($# == 0)); then
    echo "$0: no fuzz target matches ONLY" >&2
    exit 2
fi

flags=(-max_len=4096 -timeout=25 -close_fd_mask=3 -print_final_stats=1 "-dict=$(dirname "$0")/words.dict")
if [[ $mode == smoke ]]; then
    corpus=$folder/smoke-corpus
    rm -rf "$corpus"
    flags+=(-seed=1 -reload=0 "-runs=$amount")
else
    corpus=$folder/corpus
    flags+=(-entropic_scale_per_exec_time=1 "-max_total_time=$amount")
fi

declare -A running
trap 'kill "${running[@]}" 2>/dev/null; exit 130' INT TERM
mkdir -p "$folder/logs" "$folder/findings"
for name in "$@"; do
    mkdir -p "$corpus/$name"
    "$folder/targets/$name" "${flags[@]}" "-artifact_prefix=$folder/findings/$name-" \
        "$corpus/$name" "$folder/seeds/$name" >"$folder/logs/$name.log" 2>&1 &
    running[$name]=$!
done

# summarise NAME VERDICT
summarise() {
    awk -v name="$1" -v verdict="$2" '
        /^INFO: Loaded .* counters/ { total = substr($5, 2) }
        $3 == "cov:" { edges = $4; features = $6 }
        /^stat::number_of_executed_units/ { runs = $2 }
        END { printf "%-12s %-6s %9d executions, %d of %d edges, %d features\n", name, verdict, runs, edges, total, features }
    ' "$folder/logs/$1.log"
}

status=0
summary=()
for name in "$@"; do
    verdict=ok
    if ! wait "${running[$name]}"; then
        verdict=FAILED status=1
        grep -av '^#[0-9]' "$folder/logs/$name.log" | tail -n 80
    fi
    unset "running[$name]"
    summary+=("$(summarise "$name" "$verdict")")
done
printf '%s\n' "${summary[@]}"
exit "$status"
