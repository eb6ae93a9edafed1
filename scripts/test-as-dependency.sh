#!/usr/bin/env bash
# Builds and runs the manual's Swift examples in a package outside the checkout, which depends on it by git URL.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the blocks of $pages that are fenced with the given words.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = !inside && $0 == fence; next } inside' "${pages[@]/#/$checkout/}"
}

write_manifest() {
    blocks "swift Package.swift" | sed "s|https://example.com/hallmark.git|file://$work/hallmark|" >Package.swift
}

# The examples depend on a new repository, so that they see uncommitted changes too.
mkdir -p "$work/hallmark" "$work/app/Sources/App" "$work/backend/Sources/Backend"
cp -R Package.swift Sources Tests Benchmarks "$work/hallmark"
git -C "$work/hallmark" init --quiet --initial-branch main
git -C "$work/hallmark" add --all
git -C "$work/hallmark" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m test

cd "$work/app"
pages=(docs/guides/ios.md docs/guides/wallet.md docs/guides/migrate.md docs/guides/cross-platform.md)
write_manifest
blocks swift >Sources/App/main.swift
# pkg-config finds nothing here, as on a Mac that has none of the service's libraries.
PKG_CONFIG_LIBDIR=$work swift run --quiet --disable-dependency-cache App >printed.txt 2>build.txt || {
    cat build.txt >&2
    exit 1
}
diff <(blocks text) printed.txt
built=$(find .build -name '*.swift.o' -path '*/Hallmark*.build/*' | sed 's|.*/\(Hallmark[A-Za-z]*\).build/.*|\1|' | sort -u)
diff <(printf '%s\n' HallmarkClient HallmarkWire) <(echo "$built")
if [[ $(uname) == Linux && $(readelf --dynamic .build/debug/App) =~ libcrypto|libssl|microhttpd|sqlite ]]; then
    echo "An app that adds the SDK links the service's libraries." >&2
    exit 1
fi
echo "An app that adds the SDK builds two modules, links no C library of ours, and prints what the manual says."

cd "$work/backend"
pages=(docs/reference/verifier.md docs/guides/testing.md docs/guides/device-check.md)
write_manifest
blocks swift >Sources/Backend/main.swift
swift run --quiet --disable-dependency-cache Backend >printed.txt
diff <(blocks text) printed.txt
if [[ $(uname) == Linux && $(ldd .build/debug/Backend) =~ microhttpd|sqlite ]]; then
    echo "A user of the verifier links the service's libraries." >&2
    exit 1
fi
echo "A backend that adds the verifier prints what the manual says."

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
