#!/usr/bin/env bash
# Installs what builds and tests the backend libraries, and sets the variables that find it. Other scripts source this,
# from the checkout's root. It ends the calling script if the tools cannot be had.

tools=$PWD/.build/backend-tools
packages=(go-nocgo=1.26 golangci-lint=2.12 biome=2.4 typescript=5.9)

if [[ $(cat "$tools/installed" 2>/dev/null) != "${packages[*]}" ]]; then
    if ! command -v micromamba >/dev/null || ! command -v apt-get >/dev/null; then
        scripts/skip.sh "the backend libraries, which need micromamba and apt to install their tools."
        exit
    fi
    rm -rf "$tools"
    echo "Installing with micromamba, into .build/backend-tools: ${packages[*]}" >&2
    micromamba create --yes --quiet --prefix "$tools" --channel conda-forge "${packages[@]}" >&2 || {
        scripts/skip.sh "the backend libraries, whose tools micromamba could not install on this system."
        exit
    }
    echo "${packages[*]}" >"$tools/installed"
fi
scripts/setup.sh python gcc node-express zip

export CONDA_PREFIX=$tools PATH=$tools/bin:$PATH NODE_PATH=/usr/share/nodejs
export GOPROXY=off GOTOOLCHAIN=local npm_config_update_notifier=false
