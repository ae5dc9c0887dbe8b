#!/bin/bash
# The tests' own `eventually`: a wait in vain must fail its script, however it is called.
source "$(dirname "$0")/lib.sh"

# outcome_of LINE: the output and the exit status of a test whose second line this is.
outcome_of() {
    printf '%s\n' "source ${root@Q}/tests/integration/lib.sh; max_attempts=3" "$1" finish >inner.sh
    bash inner.sh 2>&1
    echo "status $?"
}

while read -r line; do
    check_contains "a wait in vain fails: $line" "$(outcome_of "$line")" \
        'not ok' 'inner.sh:2: gave up waiting for: false' 'status 1'
done <<'END'
eventually false
eventually false || true
ignored=$(eventually false 2>&1)
eventually false | cat
check "it holds" eventually false
END
check_equal "a wait that ends in time does not" "$(outcome_of "tries=0; eventually let '++tries == 3'")" $'1..0\nstatus 0'

finish
