#!/usr/bin/env bash
# Runs a throwaway PostgreSQL on loopback, for tests, until standard input ends. Its user is hallmark, with no password.
# Usage: scripts/postgres.sh PORT. It prints its folder once it is ready. The input lines "crash" and "stop" end the
# server abruptly or gently, and "start" restarts it. "copy" takes a base backup. "promote" crashes the server and
# promotes that backup in its place, and "revert" does so with no promotion. The script echoes each line when it is done.
# POSTGRES_PROGRAMS names the folder of another PostgreSQL's programs.
set -euo pipefail

port=$1
programs=$(find /usr/lib/postgresql/*/bin /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin -name initdb 2>/dev/null | sort -V | tail -1) || true
programs=${POSTGRES_PROGRAMS:-$(dirname "${programs:-$(command -v initdb)}")}
folder=$(mktemp -d /tmp/hallmark-postgres-XXXXXX)
cd "$folder"

# PostgreSQL refuses to run as root.
as_owner=(env)
if ((EUID == 0)); then
    chown postgres .
    as_owner=(setpriv --reuid postgres --regid postgres --clear-groups)
fi
control() { "${as_owner[@]}" "$programs/pg_ctl" --pgdata data --log log --silent --wait "$@" </dev/null >&2; }
start() { control start -o "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=400"; }

trap 'control stop --mode immediate 2>/dev/null || true; rm -rf "$folder"' EXIT
"${as_owner[@]}" "$programs/initdb" --pgdata data --username hallmark --auth trust --encoding UTF8 --locale C --no-sync >/dev/null
start
echo "$folder"
while read -r action; do
    case $action in
    crash) control stop --mode immediate ;;
    stop) control stop --mode fast ;;
    start) start ;;
    copy) "${as_owner[@]}" "$programs/pg_basebackup" -h 127.0.0.1 -p "$port" -U hallmark -D copy --checkpoint fast --no-sync ;;
    promote | revert)
        control stop --mode immediate
        rm -rf data
        mv copy data
        if [[ $action == promote ]]; then "${as_owner[@]}" touch data/standby.signal; fi
        start
        if [[ $action == promote ]]; then control promote; fi
        ;;
    esac
    echo "$action"
done
