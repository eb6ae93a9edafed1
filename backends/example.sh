#!/usr/bin/env bash
# What each example/run starts with. It checks the variables, and moves to a fresh folder that is deleted at the end.

: "${PORT:?Set it to the port to serve on.}"
: "${HALLMARK_URL:?Set it to the public URL of the service.}"
: "${HALLMARK_PRIVATE_URL:?Set it to the URL of the private listener.}"
: "${HALLMARK_KEY:?Set it to a backend key.}"
: "${HALLMARK_AUDIENCE:?Set it to App IDs with commas between. Under a test root, put test: before each.}"

place=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; wait; rm -rf "$place"' EXIT
cd "$place" || exit

# Bash runs no trap while a command is in the foreground.
serve() {
    "$@" &
    wait $!
}
