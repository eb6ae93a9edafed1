.PHONY: demo build test lint bench simulate setup

demo: build
	@.build/release/hallmark demo

build: setup
	swift build -c release --product hallmark

test: setup
	swift build --build-tests -Xswiftc -warnings-as-errors
	swift test --skip-build --disable-xctest
	scripts/test-as-dependency.sh

lint:
	@scripts/setup.sh shellcheck
	swift format lint --strict --recursive --parallel Package.swift Sources Tests Benchmarks
	shellcheck .ci/run scripts/*.sh

# CASES names a folder of real captures. Without one, the benchmark uses the stand-in phone.
CASES ?= $(wildcard ../shared/evidence)
bench: setup
	swift run -c release HallmarkBenchmarks verifier $(CASES)

INSTALLS ?= 10000
SEED ?= 1
simulate: setup
	swift run -c release HallmarkBenchmarks fleet $(INSTALLS) $(SEED)

setup:
	@scripts/setup.sh
