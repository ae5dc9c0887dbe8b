#!/bin/bash
# The tables under cases/, on both sets of kernels.
source "$(dirname "$0")/lib.sh"

start_daemon
for table in "$root"/tests/integration/cases/*.txt; do
    run_cases "$(basename "$table" .txt)"
done

start_daemon --simd off --workers 1
run_cases dense_ops
run_cases sparse_ops

finish
