#!/usr/bin/env bash
# Drives the console in Chromium. The first argument names the binary, and any others go to pytest.
set -euo pipefail
# shellcheck source=scripts/pytest-binary.sh
source "$(dirname "$0")/pytest-binary.sh"

run_pytest Tests/Console
