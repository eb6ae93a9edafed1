#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/backend-tools.sh

.build/python/bin/mypy --strict --cache-dir .build/mypy backends/python/src backends/python/example
(cd backends/node && biome ci --error-on-warnings . && tsc --noEmit)
(cd backends/go && golangci-lint run)
