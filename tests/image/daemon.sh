#!/bin/bash
# Stands in for build/tensord in the integration tests, which expect a daemon on loopback.
source "$(dirname "$0")/engine.sh"

# The image's user must read the files of the test's scratch folder.
chmod -R a+rX .
run_container loopback "$@"
