#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh shellcheck

swift format lint --strict --recursive --parallel Package.swift Sources Tests Benchmarks \
    AppleStandIns/Package.swift AppleStandIns/Sources AppleStandIns/Tests
shellcheck .ci/run scripts/*.sh

# Only syntax: type-checking for these needs Xcode.
for target in arm64-apple-ios15.0 arm64-apple-macos13.0 arm64-apple-tvos15.0 arm64-apple-watchos9.0; do
    find Sources/HallmarkWire Sources/HallmarkClient -name '*.swift' \
        -exec swiftc -frontend -parse -swift-version 6 -package-name hallmark -target "$target" {} +
done

PATH=$PATH:$PWD/.build/actionlint/bin
if ! command -v actionlint >/dev/null && command -v micromamba >/dev/null; then
    echo "Installing with micromamba: actionlint" >&2
    micromamba create --yes --quiet --prefix "$PWD/.build/actionlint" --channel conda-forge actionlint >&2
fi
if command -v actionlint >/dev/null; then
    actionlint .github/workflows/*.yml
else
    echo "Skipped: checking the workflow, which needs actionlint, or micromamba to install it."
fi
