#!/usr/bin/env bash
# Installs the packages that the build lacks, and prints their names. Arguments name more packages.
# A name that ends in ? is optional: it is left out if this system does not offer it.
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

install_with_apt() {
    local missing=() package optional
    for package in pkg-config git curl libssl-dev libmicrohttpd-dev libsqlite3-dev libpq-dev libcurl4-openssl-dev zlib1g-dev "${@/#python/python3-venv}"; do
        optional=${package%\?}
        if [[ $optional != "$package" ]]; then
            # If apt does not know hello either, it has no package lists yet, so the package may still exist.
            apt-cache show "$optional" &>/dev/null || ! apt-cache show hello &>/dev/null || continue
            package=$optional
        fi
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if ((EUID != 0)); then
        has sudo || fail "As root, run this and try again: apt-get install ${missing[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing with apt: ${missing[*]}" >&2
    # One unreachable source should not stop packages that come from another.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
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
