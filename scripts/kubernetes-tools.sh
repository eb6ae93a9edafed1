#!/usr/bin/env bash
# Defines need_tools for the chart's tests, and installs Helm and bubblewrap. Other scripts source this, from the
# checkout's root. It ends the calling script if the tools cannot be had.

# Usage: need_tools FOLDER PACKAGE... It installs into .build/FOLDER, and adds that to the path.
need_tools() {
    local tools=$PWD/.build/$1
    shift
    if [[ $(cat "$tools/installed" 2>/dev/null) != "$*" ]]; then
        rm -rf "$tools"
        echo "Installing with micromamba, into ${tools#"$PWD"/}: $*" >&2
        micromamba create --yes --quiet --prefix "$tools" --channel conda-forge "$@" >&2 || {
            scripts/skip.sh "the chart's tests, which need micromamba to install $*."
            exit
        }
        echo "$*" >"$tools/installed"
    fi
    export PATH=$tools/bin:$PATH
}

if ! command -v apt-get >/dev/null; then
    scripts/skip.sh "the chart's tests, which need Linux, and apt to install bubblewrap."
    exit
fi
scripts/setup.sh bubblewrap
if ! bwrap --unshare-user --ro-bind / / --proc /proc true; then
    scripts/skip.sh "the chart's tests, which need a system that lets bubblewrap make a user namespace."
    exit
fi
need_tools helm kubernetes-helm=4.2
