#!/usr/bin/env bash
# Builds the image as an OCI archive, with no container engine, and prints its path.
# Usage: scripts/image.sh [BINARY]. With no binary, it uses the one that scripts/package.sh builds.
set -euo pipefail
binary=${1:+$(realpath -e "$1")}
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
scripts/image-layer.sh "$work/layer.tar" "$binary"
scripts/setup.sh umoci
tar --extract --file "$work/layer.tar" --directory "$work" ./usr/bin/hallmark
version=$("$work/usr/bin/hallmark" --version)
version=${version#hallmark }

image=$work/layout:$version
umoci init --layout "$work/layout"
umoci new --image "$image"
umoci raw add-layer --image "$image" --history.created_by scripts/image-layer.sh "$work/layer.tar"
# The Dockerfile has the same settings, with their reasons. A test compares the two.
umoci config --image "$image" --no-history \
    --config.user 65532:65532 \
    --config.workingdir / \
    --config.env PATH=/usr/bin \
    --config.env HALLMARK_LISTEN=0.0.0.0:8080 \
    --config.env HALLMARK_PRIVATE_LISTEN=0.0.0.0:8081 \
    --config.env HALLMARK_DRAIN_SECONDS=5 \
    --config.env SQLITE_TMPDIR=/var/lib/hallmark \
    --config.volume /var/lib/hallmark \
    --config.exposedports 8080/tcp \
    --config.entrypoint hallmark \
    --config.cmd serve
umoci gc --layout "$work/layout"

archive=$PWD/.build/image/hallmark_${version}_$(dpkg --print-architecture).oci.tar
mkdir -p .build/image
tar --create --file "$archive" --directory "$work/layout" --owner 0 --group 0 --numeric-owner --mode a+rX oci-layout index.json blobs
echo "$archive"
