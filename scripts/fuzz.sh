#!/usr/bin/env bash
# Fuzzes our parsers with libFuzzer and AddressSanitizer, on Linux. It saves any crashing input, and fails.
# Usage: scripts/fuzz.sh [SECONDS [TARGET…]]
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || targets=(cbor authenticator-data receipt-payload jose headers certificate key-description status-list chain-text play-integrity)
work=$PWD/.build/fuzz
flags=("-sanitize=fuzzer,address" -enable-testing)

for module in HallmarkServer HallmarkEmulator; do
    swift build -c release --scratch-path "$work" --target "$module" -Xswiftc "${flags[0]}" -Xswiftc "${flags[1]}"
done
includes=(-I "$work/release/Modules" -I "$work/release/HallmarkConsole.build")
for folder in Sources/CHallmark*; do includes+=(-I "$folder"); done
# shellcheck disable=SC2046  # pkg-config prints several words.
swiftc -O -g -swift-version 6 -parse-as-library -package-name "$(basename "$PWD" | tr 'A-Z-' 'a-z_')" "${flags[0]}" "${includes[@]}" \
    $(pkg-config --cflags-only-I --libs libcrypto libmicrohttpd sqlite3 libpq libcurl zlib) \
    Tests/FuzzTests/FuzzTarget.swift "$work"/release/Hallmark*.build/*.o -o "$work/fuzzer"

# LeakSanitizer cannot see the tagged pointer inside a Data, so the memory limit detects leaks instead.
export ASAN_OPTIONS=detect_leaks=0
for target in "${targets[@]}"; do
    mkdir -p "$work/$target/corpus"
    cd "$work/$target"
    FUZZ_TARGET=$target "$work/fuzzer" corpus -max_total_time="$seconds" -timeout=10 -max_len=16384 -rss_limit_mb=1024 2>log ||
        { tail -40 log; echo "The input is in $PWD." >&2; exit 1; }
    echo "$target: $(grep DONE log)"
done
