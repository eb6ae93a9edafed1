# shellcheck shell=bash
# Source this from a script whose first argument names the binary to test, and whose other arguments go to pytest.
# It changes to the checkout, and defines run_pytest.
root=$(cd "$(dirname "$0")/.." && pwd)
binary=${1:-$root/.build/debug/hallmark}
if [[ ! -x $binary ]]; then
    echo "There is no program at $binary. Run swift build, or name one." >&2
    exit 1
fi
HALLMARK_BINARY=$(cd "$(dirname "$binary")" && pwd)/$(basename "$binary")
export HALLMARK_BINARY PYTHONPATH=$root/Tests/Backends
pytest_arguments=("${@:2}")
cd "$root" || exit
scripts/setup-tests.sh

run_pytest() {
    exec .build/python/bin/python -B -m pytest --quiet -ra -p no:cacheprovider "$@" ${pytest_arguments[@]+"${pytest_arguments[@]}"}
}
