.PHONY: demo build test android backends lint docs compatibility rehearse bench simulate abuse faults long-run failover kubernetes fuzz sanitize package image setup

STRICT = -Xswiftc -warnings-as-errors

demo: build
	@.build/release/hallmark demo

build: setup
	swift build -c release --product hallmark

test: setup
	@scripts/setup-tests.sh
	@scripts/swift-test.sh .
ifeq ($(shell uname),Linux)
	@scripts/swift-test.sh AppleStandIns
endif
	scripts/test-console.sh
	scripts/test-chart.sh
	scripts/test-dashboard.sh
	scripts/test-as-dependency.sh
	scripts/test-android.sh
	scripts/test-backends.sh

android: setup
	swift build --product hallmark $(STRICT)
	scripts/test-android.sh

backends: setup
	swift build --product hallmark $(STRICT)
	scripts/test-backends.sh

lint:
	scripts/lint.sh

docs: setup
	swift build --product hallmark $(STRICT)
	scripts/docs.sh

compatibility:
	scripts/compatibility.sh

rehearse: setup
	@scripts/setup-tests.sh
	swift build --product hallmark $(STRICT)
	python3 -B Tests/Rehearsal/rehearse.py .build/debug/hallmark

# CASES names a folder of real captures. Without one, the benchmark uses the stand-in phone.
CASES ?= $(wildcard ../shared/evidence)
bench:
	scripts/bench.sh $(CASES)

INSTALLS ?= 2000
SEED ?= 1
simulate: build
	swift run -c release HallmarkBenchmarks fleet $(INSTALLS) $(SEED)
	HALLMARK=$(CURDIR)/.build/release/hallmark scripts/test-android.sh simulate $(INSTALLS) $(SEED)

abuse: setup
	swift run -c release HallmarkBenchmarks abuse $(INSTALLS) $(SEED)

REQUESTS ?= 200000
FAULTS ?= 100
faults: build
	@scripts/setup.sh postgresql
	swift run -c release HallmarkBenchmarks faults postgresql $(REQUESTS) $(FAULTS) $(SEED)
	swift run -c release HallmarkBenchmarks faults sqlite $(REQUESTS) $(FAULTS) $(SEED)
	previous=$$(scripts/previous-release.sh) && \
		swift run -c release HallmarkBenchmarks upgrade "$$previous" $(REQUESTS) $(FAULTS) $(SEED) && \
		swift run -c release HallmarkBenchmarks rollback "$$previous"

long-run: build
	@scripts/setup.sh postgresql
	swift run -c release HallmarkBenchmarks faults postgresql 400000 300 $(SEED)
	swift run -c release HallmarkBenchmarks faults sqlite 600000 700 $(SEED)

failover: build
	swift run -c release HallmarkBenchmarks faults synchronous 20000 12 $(SEED)
	swift run -c release HallmarkBenchmarks faults asynchronous 20000 4 $(SEED)
	scripts/test-newest-postgresql.sh

kubernetes: setup
	swift build --product hallmark $(STRICT)
	scripts/test-kubernetes.sh

fuzz:
	scripts/fuzz.sh

sanitize: setup
	@scripts/setup-tests.sh
	swift test --scratch-path .build/threads --sanitize=thread --disable-xctest \
		--filter 'StorageTests|CoreTests|HTTPTests|ServerTests|DeviceCheckTests|InterruptionTests|HeaderTests'

package:
	scripts/package.sh

image:
	@scripts/image.sh

setup:
	@scripts/setup.sh
