# SPDX-License-Identifier: MIT
# Programs for Intel's runtime, and a copy of its libraries where the guest sees them.

SHIM_OUT := $(O)/selftests/shim
SHIM_APPS := $(addprefix $(SHIM_OUT)/,ze-linked ze-opened cl-linked)
INTEL_LIBS := $(SHIM_OUT)/intel

$(INTEL_LIBS)/.stamp: selftests/intel-runtime.sh
	$(call say,COPY,$(@D))
	@rm -rf $(@D) && mkdir -p $(SHIM_OUT)
	$(Q)libs=$$(selftests/intel-runtime.sh)/usr/lib/x86_64-linux-gnu && \
		{ cp -al "$$libs" $(@D) 2>/dev/null || cp -aT --remove-destination "$$libs" $(@D); }
	@touch $@

# -fno-plt keeps LD_AUDIT from seeing a call.
$(SHIM_OUT)/ze-linked: private APP_FLAGS = -fno-plt $(INTEL_LIBS)/libze_loader.so.1
$(SHIM_OUT)/ze-opened: private APP_FLAGS = -DOPENED
$(SHIM_OUT)/cl-linked: private APP_FLAGS = $(INTEL_LIBS)/libOpenCL.so.1
$(SHIM_OUT)/ze-linked $(SHIM_OUT)/ze-opened: selftests/shim/app/level-zero.c
$(SHIM_OUT)/cl-linked: selftests/shim/app/opencl.c

$(SHIM_APPS): selftests/shim/app/main.c selftests/shim/app/app.h $(TEST_COMMON) $(LIBGPUTAP) \
		$(INTEL_LIBS)/.stamp
	$(call say,CC,$@)
	$(Q)$(CC) $(STD_FLAGS) $(WARN_FLAGS) -Iinclude -Iselftests -o $@ $(filter %.c %.a %.so,$^) \
		$(APP_FLAGS) -Wl,--allow-shlib-undefined,-rpath,'$$ORIGIN/../../lib'

selftests-shim: $(SHIM_APPS)
