# This has never run. docs/background/not-done.md says which parts are checked.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  service:
    name: Image and .deb
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: swift:6.3-bookworm
      # The image's tests use bubblewrap and Buildah, which make namespaces and mounts.
      options: --privileged
    env:
      REQUIRE_PROGRAMS: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Take Debian's security updates, since the image copies its libraries from here
        run: apt-get update && DEBIAN_FRONTEND=noninteractive apt-get upgrade -y
      - run: scripts/test-package.sh
      - run: scripts/test-image.sh
      - run: mkdir dist && cp .build/package/*.deb .build/image/*.oci.tar dist
      - uses: actions/upload-artifact@v4
        with:
          name: service
          path: dist
          if-no-files-found: error

  libraries:
    name: Libraries
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container: swift:6.3-bookworm
    env:
      REQUIRE_PROGRAMS: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Python and Node
        run: |
          source scripts/backend-tools.sh
          mkdir dist
          python3 -m venv .build/wheel
          .build/wheel/bin/pip wheel --no-deps --wheel-dir dist ./backends/python
          npm pack --pack-destination dist ./backends/node
      - name: Android
        run: |
          scripts/android-build.sh
          version=$(basename android/build/maven/hallmark/hallmark-android/*)
          tar --create --gzip --file "dist/hallmark-android-$version-maven.tar.gz" --directory android/build maven
      - uses: actions/upload-artifact@v4
        with:
          name: libraries
          path: dist
          if-no-files-found: error

  publish:
    name: Publish
    needs: [service, libraries]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Check that every file has the tag's version
        run: |
          version=${GITHUB_REF_NAME#v}
          sha256sum "hallmark_${version}_amd64.oci.tar" "hallmark_${version}_amd64.deb" \
            "hallmark_backend-$version-py3-none-any.whl" "hallmark-backend-$version.tgz" \
            "hallmark-android-$version-maven.tar.gz" >SHA256SUMS
      - name: Push the image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          version=${GITHUB_REF_NAME#v}
          skopeo copy "oci-archive:hallmark_${version}_amd64.oci.tar" "docker://ghcr.io/${GITHUB_REPOSITORY,,}:$version"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes ./*
