# Entry points for building, testing and installing. Each target installs the Debian or Ubuntu packages that it
# lacks, then enables and builds only the Meson components that it needs.

BUILD ?= build
# Arguments for the test runners or the benchmarks: make test-cases ARGS="-P 1 'signal-*'"
ARGS ?=
# The path of the go command. The default is the version that scripts/fetch-tool pins.
GO ?=
# The chaos seeds of test-races.
SEEDS ?= 1 2 3
# The numbers of Ps with which each of them runs.
CHAOS_PS ?= default,1,2,8
# The root directory of the Debian 13 installation of test-glibc-2.41.
TRIXIE ?= $(BUILD)/trixie
# The factor by which test-vm multiplies timeouts.
TIMEOUT_SCALE ?= 10

check_go = command -v '$(GO)' || { echo 'GO=$(GO) is not an executable' >&2; exit 1; }
find_go = $(if $(GO),$(check_go),scripts/fetch-tool go $(BUILD)/tools)
with_go = go=$$($(find_go)) && GO="$$go" PATH="$$PATH:$$(dirname "$$go")"
with_mongod = export MONGOD="$$(scripts/fetch-tool mongod $(BUILD)/tools)" &&

.PHONY: all library build-benchmarks build-tests help demo install deb clean lint bench bench-handoff soak
.PHONY: test test-unit test-cases test-system test-races test-apps test-suites test-glibc-2.41 test-user
.PHONY: test-install test-vm test-differential
# The tests measure CPU use and time, so targets must not run concurrently.
.NOTPARALLEL:

all: ## build libgoro.so and the goro command
	@scripts/install-packages library cli
	@scripts/configure-build $(BUILD) cli
	@ninja -C $(BUILD) libgoro.so goro

library: ## build only libgoro.so
	@scripts/install-packages library
	@scripts/configure-build $(BUILD)
	@ninja -C $(BUILD) libgoro.so

build-benchmarks:
	@scripts/install-packages library bench
	@scripts/configure-build $(BUILD) benchmarks
	@ninja -C $(BUILD) libgoro.so bench-programs

build-tests:
	@scripts/install-packages library cli test
	@scripts/configure-build $(BUILD) cli benchmarks tests
	@ninja -C $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z0-9.-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-16s %s\n", $$1, $$2 }'

demo: library ## run sysbench natively and under goro
	@scripts/install-packages demo
	@bench/demo $(BUILD)/libgoro.so

install: all ## install in /usr/local, or under PREFIX or DESTDIR
	$(if $(PREFIX),meson configure --prefix '$(abspath $(PREFIX))' $(BUILD) && ninja -C $(BUILD) libgoro.so goro)
	$(if $(PREFIX)$(DESTDIR),,scripts/run-as-root) meson install --no-rebuild -C $(BUILD)

deb: ## build a Debian package in the build directory
	@scripts/install-packages library cli deb
	@scripts/build-deb $(BUILD)

clean: ## remove the build outputs
	test ! -f $(BUILD)/build.ninja || meson compile --clean -C $(BUILD)

test: test-unit test-cases test-differential test-system ## test-unit, test-cases, test-differential and test-system

test-unit: build-tests ## unit tests, CLI tests and the benchmark driver's tests
	meson test --print-errorlogs -C $(BUILD)

test-cases: build-tests ## conformance cases, natively, under goro and with its internal checks enabled
	@meson compile -C $(BUILD) conformance
	tests/conformance/run -b $(BUILD) $(ARGS)
	tests/conformance/run -b $(BUILD) $(ARGS) -P default -p $(BUILD)/tests/unit/checked/libgoro.so

test-differential: build-tests ## random operations against native threads, also with injected faults; ARGS="seed-1-500"
	tests/differential/run -b $(BUILD) $(ARGS)

test-system: build-tests ## thread counts, settings, goro.h and the tools, observed from another process
	@scripts/install-packages +gdb +strace
	tests/system/run -b $(BUILD) $(ARGS)

test-races: build-tests ## chaos mode, the models, sanitizers and fuzzers; SEEDS lists the chaos seeds
	@scripts/install-packages races
	@meson compile -C $(BUILD) conformance
	for seed in $(SEEDS); do tests/conformance/run -b $(BUILD) -P $(CHAOS_PS) -e GORO_DEBUG=chaos=$$seed $(ARGS) || exit; done
	printf '%s\n' tests/models/run tests/unit/sanitize tests/fuzz/run | xargs -P 3 -n 1 env

soak: all ## servers under load, signals and chaos for 20 minutes; ARGS=memory tests memory use instead
	@scripts/install-packages apps
	tests/soak/run -b $(BUILD) $(ARGS)

test-apps: all ## real programs, by default and with 1, 2 and 8 Ps; ARGS="-n 5" repeats each
	@scripts/install-packages apps extra-apps
	$(with_mongod) $(with_go) tests/apps/run -b $(BUILD) $(ARGS)

test-suites: all ## glibc's and CPython's own thread tests
	@scripts/install-packages suites
	tests/upstream/run -b $(BUILD) $(ARGS)

test-glibc-2.41: ## build and test inside Debian 13
	@scripts/install-packages trixie
	scripts/run-as-root tests/upstream/in-trixie $(TRIXIE) make test ARGS="$(ARGS)"

test-user: build-tests ## the cases and system tests as an unprivileged user
	@meson compile -C $(BUILD) conformance
	tests/upstream/as-user $(BUILD) $(ARGS)

test-vm: build-tests ## the cases and cgroup tests on Debian's kernel with 8 emulated CPUs; ARGS selects tests
	@scripts/install-packages vm
	@meson compile -C $(BUILD) conformance
	TIMEOUT_SCALE=$(TIMEOUT_SCALE) tests/vm/run $(BUILD) $(ARGS)

test-install: ## install the last commit from a clone and as a .deb, and use both
	@scripts/install-packages library cli deb demo +gdb +git +man-db +util-linux
	scripts/run-as-root preload/packaging/check-install

lint: ## every linter, and a build with warnings as errors; ARGS="tidy" selects steps
	@scripts/install-packages library cli test lint
	@scripts/lint $(BUILD) $(ARGS)

bench: build-benchmarks ## the benchmarks: natively, under goro and in Go
	@scripts/install-packages apps extra-apps
	$(with_mongod) $(with_go) bench/run --build-dir $(BUILD) $(ARGS)

bench-handoff: build-benchmarks ## hand-off latency
	$(with_go) bench/run --build-dir $(BUILD) handoff $(ARGS)
