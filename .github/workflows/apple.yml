name: Apple platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  sdk:
    name: SDK for ${{ matrix.platform }}
    runs-on: macos-26
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        platform: [iOS, iOS Simulator, tvOS, watchOS, visionOS, "macOS,variant=Mac Catalyst"]
    steps:
      - uses: actions/checkout@v5
      - name: Build, as an extension would
        env:
          PLATFORM: ${{ matrix.platform }}
        run: >-
          xcodebuild build -scheme HallmarkClient -destination "generic/platform=$PLATFORM"
          APPLICATION_EXTENSION_API_ONLY=YES CODE_SIGNING_ALLOWED=NO

  package:
    name: Package on macOS
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: make demo
      - run: make test
