#!/usr/bin/env bash
# Builds and runs the manual's Swift examples in a package outside the checkout, which depends on it by git URL.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the blocks that are fenced with the given words.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = !inside && $0 == fence; next } inside' \
        "$checkout/docs/verifier.md" "$checkout/docs/testing.md"
}

# A repository of the files as they are now, committed or not.
mkdir -p "$work/hallmark" "$work/app/Sources/Backend"
cp -R Package.swift Sources Tests Benchmarks "$work/hallmark"
git -C "$work/hallmark" init --quiet --initial-branch main
git -C "$work/hallmark" add --all
git -C "$work/hallmark" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m test

cd "$work/app"
blocks "swift Package.swift" | sed "s|https://example.com/hallmark.git|file://$work/hallmark|" >Package.swift
blocks swift >Sources/Backend/main.swift
swift run --quiet --disable-dependency-cache Backend >printed.txt
diff <(blocks text) printed.txt
if [[ $(uname) == Linux && $(ldd .build/debug/Backend) =~ microhttpd|sqlite ]]; then
    echo "A user of the verifier links the service's libraries." >&2
    exit 1
fi
echo "The manual's Swift examples print what it says."

capture=$checkout/../shared/evidence/attestation-ios-16.2-production.json
if [[ ! -e $capture ]]; then
    echo "Skipped: verifying a real capture from outside, since none is beside the checkout."
    exit 0
fi
cat >Sources/Backend/main.swift <<'SWIFT'
import Foundation
import HallmarkVerifier

struct Capture: Decodable { let app_id: String, attestation: Data, key_id: Data, client_data: Data, at: Date }
let decoder = JSONDecoder()
decoder.dateDecodingStrategy = .iso8601
let capture = try decoder.decode(Capture.self, from: FileHandle.standardInput.readDataToEndOfFile())
let key = try AppAttestVerifier(appID: capture.app_id).verifyAttestation(
    capture.attestation, keyID: capture.key_id, clientDataHash: .sha256(of: capture.client_data), at: capture.at)
print(key.system.version ?? "")
SWIFT
diff <(echo 16.2) <(swift run --quiet --disable-dependency-cache Backend <"$capture")
echo "A package outside the checkout verifies a real attestation."
