#!/usr/bin/env bash
# Puts the Grafana dashboard's queries to a Prometheus that scrapes the service.
# The first argument names the binary, and any others go to pytest.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
binary=${1:-$root/.build/debug/hallmark}
if [[ ! -x $binary ]]; then
    echo "There is no program at $binary. Run swift build, or name one." >&2
    exit 1
fi
HALLMARK_BINARY=$(cd "$(dirname "$binary")" && pwd)/$(basename "$binary")
export HALLMARK_BINARY PYTHONPATH=$root/Tests/Backends

cd "$root"
scripts/setup-tests.sh
if ! command -v prometheus >/dev/null; then
    scripts/skip.sh "the dashboard's tests, which need Prometheus."
    exit
fi
exec .build/python/bin/python -B -m pytest --quiet -ra -p no:cacheprovider Tests/Dashboard "${@:2}"
