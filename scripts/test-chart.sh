#!/usr/bin/env bash
# Checks what the Helm chart renders, and starts the binary with it. It needs no cluster.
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
scripts/setup-tests.sh
exec .build/python/bin/python -B -m pytest --quiet -ra -p no:cacheprovider Tests/Kubernetes --ignore Tests/Kubernetes/test_cluster.py "${@:2}"
