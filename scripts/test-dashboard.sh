#!/usr/bin/env bash
# Puts the Grafana dashboard's queries to a Prometheus that scrapes the service.
# The first argument names the binary, and any others go to pytest.
set -euo pipefail
# shellcheck source=scripts/pytest-binary.sh
source "$(dirname "$0")/pytest-binary.sh"

if ! command -v prometheus >/dev/null; then
    scripts/skip.sh "the dashboard's tests, which need Prometheus."
    exit
fi
run_pytest Tests/Dashboard
