#!/usr/bin/env bash
# Builds a .deb that needs no Swift toolchain, and prints its path.
set -euo pipefail
cd "$(dirname "$0")/.."
command -v dpkg-deb >/dev/null || {
    echo "A .deb can only be built on Debian or Ubuntu." >&2
    exit 1
}
scripts/setup.sh dpkg-dev

work=$PWD/.build/package
swift build -c release --static-swift-stdlib --scratch-path "$work" --product hallmark >&2

root=$work/debian/hallmark
rm -rf "$work/debian"
install -D --strip "$work/release/hallmark" "$root/usr/bin/hallmark"
install -D -m 644 -t "$root/lib/systemd/system" deploy/hallmark.service
install -D -m 644 -t "$root/etc/hallmark" deploy/hallmark.json5
manual=$root/usr/share/doc/hallmark
mkdir -p "$manual"
# deploy/.env holds the secrets of anyone who has used the Compose file in this checkout.
tar --create --exclude .env ./*.md backends/*/README.md vectors/README.md docs examples deploy |
    tar --extract --no-same-permissions --directory "$manual"
install -d "$root"/usr/share/{bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
"$root/usr/bin/hallmark" completions bash >"$root/usr/share/bash-completion/completions/hallmark"
"$root/usr/bin/hallmark" completions zsh >"$root/usr/share/zsh/vendor-completions/_hallmark"
"$root/usr/bin/hallmark" completions fish >"$root/usr/share/fish/vendor_completions.d/hallmark.fish"
scripts/copyright.sh >"$manual/copyright"
install -D -t "$root/DEBIAN" deploy/debian/*
echo /etc/hallmark/hallmark.json5 >"$root/DEBIAN/conffiles"

echo "Source: hallmark" >"$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/hallmark" 2>/dev/null)
version=$("$root/usr/bin/hallmark" --version)
cat >"$root/DEBIAN/control" <<END
Package: hallmark
Version: ${version#hallmark }
Architecture: $(dpkg --print-architecture)
Maintainer: ${MAINTAINER:-The Hallmark project}
Depends: ${libraries#shlibs:Depends=}, adduser, ca-certificates
Section: net
Priority: optional
Description: App attestation service for iOS and Android
 Lets a backend know that a request comes from its genuine app on a genuine
 phone.
END

package=$work/hallmark_${version#hallmark }_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group -Zzstd --build "$root" "$package" >&2
echo "$package"
