#!/usr/bin/env bash
# Runs all of the Helm chart's tests, with those that need a real API server.
# The first argument names the binary, and any others go to pytest.
set -euo pipefail
# shellcheck source=scripts/pytest-binary.sh
source "$(dirname "$0")/pytest-binary.sh"

source scripts/kubernetes-tools.sh
need_tools kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4
run_pytest Tests/Kubernetes
