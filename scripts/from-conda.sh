#!/usr/bin/env bash
# Installs a program from conda-forge into .build/NAME, unless it is there or on the path. Fails if it is unavailable.
set -euo pipefail
cd "$(dirname "$0")/.."

name=$1
if command -v "$name" >/dev/null || [[ -x .build/$name/bin/$name ]]; then exit 0; fi
if ! command -v micromamba >/dev/null; then
    echo "Installing $name needs micromamba: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
fi
echo "Installing with micromamba, into .build/$name: $name" >&2
micromamba create --yes --quiet --prefix "$PWD/.build/$name" --channel conda-forge "$name" >&2
