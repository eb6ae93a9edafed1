#!/usr/bin/env bash
# Prints the copyright file of the .deb and the image.
set -euo pipefail

echo "Hallmark has no licence yet. docs/background/dependencies.md lists what this program holds and loads."
echo "It holds Swift's runtime and Foundation, under this licence:"
cat "$(swift -print-target-info | grep -oP '"runtimeResourcePath": "\K[^"]+')/../../share/swift/LICENSE.txt"
