#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh shellcheck
scripts/setup-tests.sh

swift format lint --strict --recursive --parallel Package.swift Sources Tests Benchmarks \
    AppleStandIns/Package.swift AppleStandIns/Sources AppleStandIns/Tests
shellcheck --external-sources .ci/run scripts/*.sh backends/example.sh backends/*/example/run deploy/debian/post* deploy/debian/prerm

# The core serves every platform, so it may not use App Attest's verifier.
if grep -rnwE 'AppAttestVerifier|UnverifiedAttestation|UnverifiedAssertion|AttestedKey|VerifiedAssertion|Receipt|HallmarkApple|HallmarkDeviceCheck' \
    Sources/HallmarkCore; then
    echo "These lines belong in HallmarkApple." >&2
    exit 1
fi

# This checks only syntax, because type-checking for these platforms needs Xcode.
for target in arm64-apple-ios15.0 arm64-apple-macos13.0 arm64-apple-tvos15.0 arm64-apple-watchos9.0; do
    find Sources/HallmarkWire Sources/HallmarkClient -name '*.swift' \
        -exec swiftc -frontend -parse -swift-version 6 -package-name hallmark -target "$target" {} +
done

.build/python/bin/ruff check --quiet --no-cache examples Tests Benchmarks android/*.py backends vectors
.build/python/bin/ruff format --quiet --no-cache --check examples Tests Benchmarks android/*.py backends vectors
.build/python/bin/mypy --strict --cache-dir .build/mypy examples android/*.py vectors
.build/python/bin/mypy --strict --cache-dir .build/mypy Tests/Failover

console=(Sources/HallmarkConsole/Static/*.js)
for module in "${console[@]}"; do node --input-type=module --check <"$module"; done
[[ $(uname) == Darwin ]] || scripts/setup.sh 'node-typescript?'
if command -v tsc >/dev/null; then
    tsc --allowJs --checkJs --noEmit --strict --noUnusedLocals --target es2021 --lib es2021,dom,dom.iterable "${console[@]}"
else
    scripts/skip.sh "checking the console's types, which needs TypeScript."
fi

scripts/lint-android.sh
scripts/lint-backends.sh

if scripts/from-conda.sh actionlint; then
    PATH=$PATH:$PWD/.build/actionlint/bin actionlint .github/workflows/*.yml
else
    scripts/skip.sh "checking the workflow, which needs actionlint, or micromamba to install it."
fi
