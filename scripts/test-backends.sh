#!/usr/bin/env bash
# Tests the backend libraries against the real service. With the argument bench, it measures them instead.
set -euo pipefail
cd "$(dirname "$0")/.."
export HALLMARK_BINARY=${HALLMARK_BINARY:-$PWD/.build/debug/hallmark}
if [[ ! -x $HALLMARK_BINARY ]]; then
    echo "There is no program at $HALLMARK_BINARY. Run swift build, or set HALLMARK_BINARY." >&2
    exit 1
fi
scripts/setup-tests.sh
source scripts/backend-tools.sh
python=$PWD/.build/python/bin/python
export PYTHONDONTWRITEBYTECODE=1
tsc --project backends/node

if [[ ${1:-} == bench ]]; then
    status=0
    PYTHONPATH=backends/python/src "$python" backends/python/tests/benchmark.py || status=1
    node backends/node/tests/benchmark.js || status=1
    go -C backends/go test -run '^$' -bench . -benchtime 201x . || status=1
    exit $status
fi

pytest=("$python" -m pytest --quiet -ra -p no:cacheprovider)
PYTHONPATH=$PWD/backends/python/src "${pytest[@]}" -p hallmark._pytest_plugin backends/python/tests
node --test --test-reporter=dot backends/node/tests/*.test.js
CGO_ENABLED=1 CC=gcc go -C backends/go test -race -count 1 .
"${pytest[@]}" Tests/Backends
