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

as_root=(env)
((EUID == 0)) || as_root=(sudo)
# The patroni package brings python3-etcd with it.
for package in postgresql etcd-server patroni; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]] || continue
    scripts/setup.sh "$package"
    # Debian enables and starts a service when it installs one. A service that was here before is left alone.
    "${as_root[@]}" update-rc.d "${package%-server}" disable
    "${as_root[@]}" service "${package%-server}" stop || true # Patroni's fails, having no configuration to start with.
done </dev/null >&2

exec /usr/bin/python3 -B Tests/Failover/main.py "$1"
