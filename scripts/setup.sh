#!/usr/bin/env bash
# Installs the packages that the build lacks, and prints their names. Arguments name more packages.
# A name that ends in ? is optional: it is left out if this system does not offer it.
# It enables, starts and stops no service: see scripts/setup-no-services.sh.
set -euo pipefail

fail() {
    echo "$1" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

has swift || fail "Hallmark needs Swift 6.3 or later. Install it from https://www.swift.org/install and try again."

install_with_homebrew() {
    has brew || fail "On a Mac, install Homebrew (https://brew.sh) and try again."
    local missing=() formula
    for formula in pkgconf openssl@3 libmicrohttpd libpq "$@"; do
        [[ $formula == make ]] || brew list --versions "$formula" >/dev/null || missing+=("$formula")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with Homebrew: ${missing[*]}" >&2
    brew install "${missing[@]}"
}

as_root() {
    # Ubuntu's needrestart would restart the services that use an upgraded library.
    local command=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 "$@")
    ((EUID == 0)) || command=(sudo "${command[@]}")
    "${command[@]}" </dev/null >&2
}

# Prints the packages that are not installed, apart from optional ones that apt does not offer.
missing_from() {
    local name package
    for name; do
        package=${name%\?}
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]] || continue
        # If apt does not know hello either, it has no package lists yet, so the package may still exist.
        if [[ $name == "$package" ]] || apt-cache show "$package" &>/dev/null || ! apt-cache show hello &>/dev/null; then
            echo "$package"
        fi
    done
}

install_with_apt() {
    local wanted=(pkg-config git curl ca-certificates libssl-dev libmicrohttpd-dev libsqlite3-dev libpq-dev libcurl4-openssl-dev zlib1g-dev "${@/#python/python3-venv}")
    local missing path
    mapfile -t missing < <(missing_from "${wanted[@]}")
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || has sudo || fail "Installing ${missing[*]} needs sudo. Or run this as root, and try again: $0 $*"

    # One unreachable source should not stop packages that come from another.
    echo "Updating apt's package lists" >&2
    as_root apt-get update -qq || true
    mapfile -t missing < <(missing_from "${wanted[@]}")
    ((${#missing[@]})) || return 0
    echo "Installing with apt, with no service enabled or started: ${missing[*]}" >&2

    path=$(cd "$(dirname "$0")" && pwd)/no-services:/usr/sbin:/usr/bin:/sbin:/bin
    local install=(apt-get install -y -qq --no-install-recommends -o "DPkg::Path=$path" -o DPkg::Lock::Timeout=300 "${missing[@]}")
    # Anyone's next apt command would finish a half-done installation, and start its services. So Ctrl-C waits for it.
    local uninterrupted=(env "--ignore-signal=INT,TERM,HUP" "PATH=$path" setsid --wait)
    trap 'exit 130' INT
    # After a crash, apt refuses to run until dpkg has caught up.
    [[ -z $(ls /var/lib/dpkg/updates) ]] || as_root "${uninterrupted[@]}" dpkg --configure --pending || true
    as_root "${install[@]}" --download-only
    as_root "${uninterrupted[@]}" "${install[@]}"
}

if [[ $(uname) == Darwin ]]; then
    install_with_homebrew "$@"
elif has apt-get; then
    install_with_apt "$@"
else
    pkg-config --exists 'libcrypto >= 3' libmicrohttpd sqlite3 libpq libcurl zlib ||
        fail "Install pkg-config and the development packages of OpenSSL 3, libmicrohttpd, SQLite, libpq, libcurl and zlib, and try again."
fi
pkg-config --exists 'libcrypto >= 3' || fail "Hallmark needs OpenSSL 3, as in Debian 12, Ubuntu 22.04 and later."
