#!/usr/bin/env bash
# Runs the store's tests on the newest PostgreSQL that conda-forge has. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup-tests.sh

if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install PostgreSQL from conda-forge. Install it and try again." >&2
    exit 1
fi
# As root, the server runs as postgres, who may not be able to read this checkout.
folder=$(mktemp -d /tmp/hallmark-newest-postgresql-XXXXXX)
trap 'rm -rf "$folder"' EXIT
chmod 755 "$folder"
echo "Installing with micromamba, into $folder: postgresql" >&2
micromamba create --yes --quiet --prefix "$folder/postgresql" --channel conda-forge postgresql >&2

export POSTGRES_PROGRAMS=$folder/postgresql/bin
"$POSTGRES_PROGRAMS/postgres" --version
scripts/swift-test.sh . --filter StorageTests
