#!/bin/bash
# Usage: run.sh PROGRAM...
# Runs programs that print TAP, shows their failures and skips, and ends with the totals.
set -euo pipefail

export CMOCKA_MESSAGE_OUTPUT=TAP
export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
# ThreadSanitizer's memmem checks the whole haystack on each call, which makes repeated searches quadratic.
export TSAN_OPTIONS=intercept_memmem=0${TSAN_OPTIONS:+:$TSAN_OPTIONS}
seconds=${TEST_TIMEOUT:-300}
at_once=${TEST_JOBS:-2}

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
touch "$folder/counts"

# Reads a program's output. A program that dies, hangs or breaks its plan fails, whatever its checks said.
summarise() {
    awk -v program="$1" -v status="$2" -v seconds="$seconds" -v counts="$folder/counts" '
        /^1\.\.[0-9]+/ { planned += substr($1, 4); next }
        /^(not )?ok .*# SKIP/ { skipped++; sub(/^not /, ""); skips = skips "    " $0 "\n"; next }
        /^ok / { passed++; next }
        /^not ok / { failed++ }
        /Sanitizer|runtime error:/ { fault = "a sanitizer reported a fault" }
        { details = details "    " $0 "\n" }
        END {
            ran = passed + failed + skipped
            if (ran == 0 || ran != planned) fault = "ran " ran " tests of a plan of " planned + 0
            if (status != 0 && (fault || !failed)) fault = "exit status " status
            if (status == 124) fault = "still running after " seconds " s"
            if (fault) { failed++; details = details "    " fault "\n" }
            printf "%s %s (%d)\n%s%s", failed ? "FAIL" : "ok  ", program, ran, skips, failed ? details : ""
            print passed + 0, failed + 0, skipped + 0 >>counts
        }'
}

run_program() {
    local output status=0
    output=$(mktemp -p "$folder")
    timeout --kill-after 10 "$seconds" "$1" >"$output" 2>&1 </dev/null || status=$?
    summarise "$1" "$status" <"$output" >"$output.summary"
    cat "$output.summary"
}

running=0
for program in "$@"; do
    if ((running++ >= at_once)); then
        wait -n
    fi
    run_program "$program" &
done
wait

awk -v programs=$# '
    { passed += $1; failed += $2; skipped += $3 }
    END {
        failed += programs - NR
        if (skipped) print skipped " skipped"
        printf "%d passed, %d failed\n", passed, failed
        exit failed || !passed
    }' "$folder/counts"
