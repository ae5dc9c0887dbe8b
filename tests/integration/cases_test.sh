#!/bin/bash
# The tables under cases/, on both sets of kernels.
source "$(dirname "$0")/lib.sh"

# A daemon in a container sees only the scratch folder.
cp -r "$root/config/pipelines" shipped

run_tables() {
    local table
    start_daemon --pipelines shipped "$@"
    for table in "$root"/tests/integration/cases/*.txt; do
        run_cases "$(basename "$table" .txt)"
    done
}

run_tables
run_tables --simd off --workers 1

finish
