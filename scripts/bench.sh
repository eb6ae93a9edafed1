#!/usr/bin/env bash
# Runs the benchmarks of docs/background/measurements.md, on Linux with two cores or more. An argument names a folder of real captures.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh postgresql python gcc nginx haproxy softhsm2 opensc

if [[ -n ${1:-} && ! -d .build/pyattest ]]; then
    echo "Installing with pip, into .build/pyattest: pyattest" >&2
    python3 -m venv .build/pyattest
    .build/pyattest/bin/pip install --quiet --disable-pip-version-check pyattest==1.0.5 >&2
fi
swift build -c release
status=0
HALLMARK_BINARY=$PWD/.build/release/hallmark scripts/test-backends.sh bench || status=1
.build/release/HallmarkBenchmarks all "$@" || status=1
.build/release/HallmarkBenchmarks latency || status=1
.build/release/HallmarkBenchmarks scaling || status=1
.build/release/HallmarkBenchmarks hsm || status=1
exit $status
