# SPDX-License-Identifier: MIT
# `make check-apps`: other people's programs and compilers, which install.sh gets.

APPS_OUT := $(O)/selftests/apps
SYCL_PROGRAMS := $(addprefix $(APPS_OUT)/sycl-,O2 O0 jit)

.PHONY: check-apps apps-programs

# A program that cannot be built fails its own tests, and the others still run.
check-apps: deps
	$(call build_then,all vm-tools vm-kmod $(SELFTEST_INCLUDE)/.stamp)
	-$(call build_then,--keep-going apps-programs)
	$(Q)O=$(O) selftests/run.sh --long apps

apps-programs: $(SYCL_PROGRAMS) $(APPS_OUT)/infer

# The first two hold code for Lunar Lake. The runtime compiles the third when it starts.
$(APPS_OUT)/sycl-O2: private SYCL_FLAGS := -O2 -fsycl-targets=intel_gpu_lnl_m
$(APPS_OUT)/sycl-O0: private SYCL_FLAGS := -O0 -fsycl-targets=intel_gpu_lnl_m
$(APPS_OUT)/sycl-jit: private SYCL_FLAGS := -O2

# The compiler is talkative when it succeeds, so its output is shown only if it fails.
$(SYCL_PROGRAMS): selftests/apps/programs/kernels.cpp selftests/apps/install.sh
	$(call say,ICPX,$@)
	@mkdir -p $(@D) && rm -f $@
	$(Q)sycl=$$(selftests/apps/install.sh sycl) && debian=$$(selftests/apps/install.sh debian) && \
		{ PATH=$$debian/host:$$PATH "$$sycl/opt/sycl/bin/icpx" --gcc-toolchain=/usr --sysroot=/ \
			-fsycl -g $(SYCL_FLAGS) -Wl,-rpath,/opt/sycl/lib -o $@ $< >$@.log 2>&1 || \
			{ cat $@.log >&2 && false; }; }

# The packages have the library only under its versioned names.
$(APPS_OUT)/infer: $(call objects,selftests/apps/programs/infer.c) selftests/apps/install.sh
	$(call say,LD,$@)
	@mkdir -p $(@D) && rm -f $@
	$(Q)openvino=$$(selftests/apps/install.sh openvino) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		"$$openvino"/opt/openvino/lib/libopenvino_c.so.* \
		-Wl,-rpath,/opt/openvino/lib,--allow-shlib-undefined
