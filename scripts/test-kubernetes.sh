#!/usr/bin/env bash
# Runs all of the Helm chart's tests, with those that need a real API server.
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
source scripts/kubernetes-tools.sh
need_tools kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4
scripts/setup-tests.sh
exec .build/python/bin/python -B -m pytest --quiet -ra -p no:cacheprovider Tests/Kubernetes "${@:2}"
