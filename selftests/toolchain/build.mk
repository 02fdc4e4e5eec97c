# SPDX-License-Identifier: MIT
# Builds with other compilers and libraries than the host's, each in a folder of $(O)/toolchain.

TOOLCHAIN_OUT := $(O)/toolchain
NEWEST_BUILDS := build-with-newest-gcc build-with-newest-clang
# Each toolchain has its own version of make, which may not understand this one's flags.
ALONE := env -u MAKEFLAGS -u MAKELEVEL
STRICT = -j$$(nproc) --keep-going WERROR=1 ALL_EXTRAS=1

.PHONY: check-toolchains check-oldest-toolchain check-newest-toolchain $(NEWEST_BUILDS) host-programs

check-toolchains: check-oldest-toolchain check-newest-toolchain

host-programs: all metrics man host-tests $(foreach suite,$(SUITES),$($(suite)_TOOLS)) \
	selftests-docs $(O)/selftests/shim/static-tls

# The programs on Intel's runtime need its libc, so the host's compiler builds those.
check-oldest-toolchain: deps
	$(Q)tree=$$(selftests/toolchain/install.sh oldest) && \
		$(ALONE) PKG_CONFIG_LIBDIR="$$tree/conda/lib/pkgconfig" "$$tree/conda/bin/make" $(STRICT) \
		O=$(TOOLCHAIN_OUT)/oldest CC="$$tree/bin/cc" host-programs
	+$(Q)$(MAKE) --no-print-directory O=$(TOOLCHAIN_OUT)/oldest $(SHIM_APPS:$(O)/%=$(TOOLCHAIN_OUT)/oldest/%)
	$(Q)$(ALONE) O=$(TOOLCHAIN_OUT)/oldest WANTED='$(TESTS)' selftests/run.sh --long toolchain

check-newest-toolchain: $(NEWEST_BUILDS)

# Debian sid's programs need its libc, so they run in its tree.
$(NEWEST_BUILDS): build-with-%: deps
	@mkdir -p $(TOOLCHAIN_OUT)/$*
	$(Q)tree=$$(selftests/toolchain/install.sh newest) && $(ALONE) bwrap --ro-bind "$$tree/usr" /usr \
		$(foreach name,bin lib lib64,--symlink usr/$(name) /$(name)) --dev /dev --proc /proc \
		--tmpfs /tmp --ro-bind $(CURDIR) /source --bind $(TOOLCHAIN_OUT)/$* /out \
		--ro-bind $(D3_FILE) /d3.js --chdir /source --setenv PATH /usr/bin \
		make $(STRICT) O=/out CC=$* D3_FILE=/d3.js all
