#!/usr/bin/env bash
# Runs a throwaway Patroni cluster of three nodes on loopback, for tests, until standard input ends. It needs Debian.
# Usage: scripts/patroni.sh synchronous|asynchronous. It prints the database's URL once it is ready. The input lines
# "kill", "isolate", "disconnect", "switch" and "lag" each replace the primary, as Tests/Failover/cluster.py describes.
# The script echoes each line once the old primary is back as a standby.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ $* != synchronous && $* != asynchronous ]]; then
    echo "Usage: scripts/patroni.sh synchronous|asynchronous" >&2
    exit 2
fi

# The patroni package brings python3-etcd with it.
scripts/setup.sh postgresql etcd-server patroni </dev/null >&2

exec /usr/bin/python3 -B Tests/Failover/main.py "$1"
