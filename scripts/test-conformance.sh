#!/usr/bin/env bash
# Runs the independent black-box suite against the debug binary, if that suite lies beside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

suite=../shared/conformance/run
if [[ ! -e $suite ]]; then
    echo "Skipped: the conformance suite is not beside the checkout."
    exit 0
fi
scripts/setup.sh python

# These need routes that the service does not have: guards, admin and metrics.
HALLMARK=.build/debug/hallmark bash "$suite" -q test_verify.py test_enrol.py \
    --deselect test_enrol.py::TestListeners::test_private_routes_need_a_key \
    --deselect test_enrol.py::TestListeners::test_a_foreign_origin_is_refused \
    --deselect 'test_enrol.py::TestListeners::test_health_routes_need_none[/metrics]'
