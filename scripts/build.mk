# SPDX-License-Identifier: MIT
# The targets that take a fresh machine all the way.

.PHONY: deps deps-build deps-demo deps-deb demo demo-build
.PHONY: check check-build check-full check-full-build lint check-debug check-packages soak

# A make of its own, since the packages must be there before anything asks pkg-config.
build_then = +$(Q)$(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$$(nproc)) $(1)

# Plain `make` installs nothing: `make deps-build` gets what it needs. `make deps` gets everything.
deps-build deps-demo deps-deb: deps-%:
	$(Q)scripts/deps.sh $*

deps:
	$(Q)scripts/deps.sh check

GUIDE_PROGRAM := $(O)/guide/rows

$(GUIDE_PROGRAM): private RUNTIME_LIBRARY := libOpenCL.so.1
$(GUIDE_PROGRAM): $(call objects,Documentation/guide/rows.c) selftests/intel-runtime.sh
	$(link_with_runtime)

# The first two download the guest's root and the runtime, while the rest compiles.
demo-build: vm-kmod vm-runtime all vm-tools $(GUIDE_PROGRAM)

demo: export GPUTAP_ROOT := small
demo: deps-demo
	$(call build_then,demo-build)
	$(Q)O=$(O) selftests/vm/run.sh --runtime -- scripts/demo.sh $(GUIDE_PROGRAM)

CHECK_TARGETS := all metrics selftests vm-tools vm-tests vm-kmod-newest vm-kmod-stable \
	vm-standin-stable vm-amdgpu fuzzers man $(GUIDE_PROGRAM)

check-build: $(CHECK_TARGETS) sanitized
check-full-build: $(CHECK_TARGETS) sanitized-full vm-kmod-oldest vm-standin-oldest
check-build check-full-build:
	+$(Q)$(MAKE) --no-print-directory install-selftests

run_tests = $(Q)O=$(O) env -u MAKEFLAGS -u MAKELEVEL selftests/run.sh

# TESTS is a pattern that picks some, such as TESTS=kmod/. selftests/run.sh says what --full adds.
check: deps
	$(call build_then,WERROR=1 ALL_EXTRAS=1 check-build)
	$(run_tests) '$(TESTS)'

check-full: deps
	$(call build_then,WERROR=1 ALL_EXTRAS=1 check-full-build)
	$(run_tests) --full '$(TESTS)'

lint: deps
	$(call build_then,$(SELFTEST_INCLUDE)/.stamp $(EXTRAS_HEADER) $(PROTOBUF_SOURCES))
	$(run_tests) --full lint/

# The long runs. The first boots the kernel that was built in KDIR with selftests/config.
check-debug: deps
	$(call build_then,all vm-tools selftests-kmod)
	$(Q)O=$(O) env -u MAKEFLAGS -u MAKELEVEL selftests/debug.sh '$(KDIR)'

check-packages: deb
	$(Q)scripts/deps.sh rpm
	$(call build_then,rpm vm-tools $(SELFTEST_INCLUDE)/.stamp)
	lintian --fail-on error $(O)/deb/*.changes
	$(Q)O=$(O) selftests/run.sh --long packages

soak: deps
	$(call build_then,all metrics vm-tools vm-kmod $(SELFTEST_INCLUDE)/.stamp)
	$(Q)O=$(O) selftests/run.sh --long soak
