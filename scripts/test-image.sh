#!/usr/bin/env bash
# Builds the image and runs it under bubblewrap. It also checks the Dockerfile, the Compose file and the release workflow.
# The first argument names a binary, as for scripts/image.sh, and any others go to pytest.
set -euo pipefail
binary=${1:+$(realpath -e "$1")}
cd "$(dirname "$0")/.."
if ! command -v dpkg >/dev/null; then
    scripts/skip.sh "the image, which needs Debian or Ubuntu."
    exit 0
fi
scripts/setup-tests.sh
scripts/setup.sh bubblewrap umoci skopeo buildah
scripts/from-conda.sh docker-compose || scripts/skip.sh "the Compose file, which needs micromamba to install Compose."

IMAGE_ARCHIVE=$(scripts/image.sh "$binary")
export IMAGE_ARCHIVE PATH=$PWD/.build/docker-compose/bin:$PATH
exec .build/python/bin/python -B -m pytest --quiet -ra -p no:cacheprovider Tests/Image "${@:2}"
