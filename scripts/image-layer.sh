#!/usr/bin/env bash
# Writes the image's files as one tar archive, for both scripts/image.sh and the Dockerfile.
# Usage: scripts/image-layer.sh ARCHIVE [BINARY]. With no binary, it uses the one that scripts/package.sh builds.
set -euo pipefail
archive=$(realpath -m "$1")
binary=${2:+$(realpath -e "$2")}
cd "$(dirname "$0")/.."
command -v dpkg-query >/dev/null || {
    echo "The image can only be built on Debian or Ubuntu." >&2
    exit 1
}
scripts/setup.sh dpkg-dev ca-certificates
if [[ -z $binary ]]; then
    scripts/package.sh >/dev/null
    binary=$PWD/.build/package/release/hallmark
fi

umask 022
export LC_ALL=C
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir -p "$root"/{dev,proc,sys,etc/ssl/certs,usr/lib/ssl,usr/share/doc/hallmark,var/lib/dpkg/status.d}
mkdir -m 1777 "$root/tmp"
mkdir -m 700 "$root/var/lib/hallmark"
# A setting in the image would override the settings file, so the default data folder is a link to the volume instead.
ln -s /var/lib/hallmark "$root/hallmark-data"

install -D --strip "$binary" "$root/usr/bin/hallmark"
loader=$(readelf --program-headers "$binary" | grep -oP 'interpreter: \K[^]]+')
install -D "$loader" "$root$loader"
linked=$(ldd "$binary")
if grep 'not found' <<<"$linked" >&2; then exit 1; fi
mapfile -t libraries < <(grep -oP '=> \K/.*(?= \(0x)' <<<"$linked")
# The loader searches this folder with no ld.so.cache.
install -D -m 644 -t "$root/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)" "${libraries[@]}"

# This machine's own bundle may hold private authorities, which must not reach the image.
awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
# libcurl reads that path, and OpenSSL's default is this one.
ln -s /etc/ssl/certs/ca-certificates.crt "$root/usr/lib/ssl/cert.pem"

# libpq finds ~/.pgpass through this entry when HOME is not set.
printf '%s\n' 'root:x:0:0::/:/usr/sbin/nologin' 'hallmark:x:65532:65532::/var/lib/hallmark:/usr/sbin/nologin' >"$root/etc/passwd"
printf '%s\n' 'root:x:0:' 'hallmark:x:65532:' >"$root/etc/group"
printf '%s\n' 'passwd: files' 'group: files' 'hosts: files dns' >"$root/etc/nsswitch.conf"

# Each package's licence goes with its files. Vulnerability scanners read os-release and status.d.
scripts/copyright.sh >"$root/usr/share/doc/hallmark/copyright"
install -m 644 docs/background/dependencies.md "$root/usr/share/doc/hallmark"
install -D -m 644 -t "$root/usr/share/common-licenses" /usr/share/common-licenses/*
install -m 644 /etc/os-release "$root/etc"
[[ ! -e /etc/debian_version ]] || install -m 644 /etc/debian_version "$root/etc"
# dpkg may know a file under /lib or /usr/lib, so the patterns match both. Swift's libraries belong to no package.
mapfile -t patterns < <(realpath "${libraries[@]}" | grep -v /swift/linux/ | sed -E 's|^(/usr)?|*|')
packages=$(dpkg-query --search "${patterns[@]}" | sed 's/: .*//' | sort -u)
for package in $packages ca-certificates; do
    name=${package%:*}
    install -D -m 644 -t "$root/usr/share/doc/$name" "/usr/share/doc/$name/copyright"
    dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/$name"
done

# tar sets the owners, so that this needs no root. With fixed times, the same files make the same layer.
options=(--file "$archive" --directory "$root" --sort name --mtime @0 --numeric-owner)
chmod 755 "$root"
tar --create "${options[@]}" --owner 0 --group 0 --exclude ./var/lib/hallmark .
tar --append "${options[@]}" --owner 65532 --group 65532 ./var/lib/hallmark
