#!/usr/bin/env bash
# Checks what the Helm chart renders, and starts the binary with it. It needs no cluster.
# The first argument names the binary, and any others go to pytest.
set -euo pipefail
# shellcheck source=scripts/pytest-binary.sh
source "$(dirname "$0")/pytest-binary.sh"

source scripts/kubernetes-tools.sh
run_pytest Tests/Kubernetes --ignore Tests/Kubernetes/test_cluster.py
