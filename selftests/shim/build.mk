# SPDX-License-Identifier: MIT
# One program for Intel's runtime, built in several ways. Each finds the runtime in the guest.

SHIM_OUT := $(O)/selftests/shim
SHIM_APPS := $(addprefix $(SHIM_OUT)/app-,linked bound opened sanitized)
INTEL_LOADERS = $(call runtime_libraries,libze_loader.so.1 libOpenCL.so.1)

$(SHIM_OUT)/app-linked: private APP_FLAGS = -g $(INTEL_LOADERS)
$(SHIM_OUT)/app-bound: private APP_FLAGS = -fno-plt -no-pie -Wl,-z,now $(INTEL_LOADERS)
$(SHIM_OUT)/app-opened: private APP_FLAGS = -DOPENED
$(SHIM_OUT)/app-sanitized: private APP_FLAGS = -fsanitize=address,undefined $(INTEL_LOADERS)

$(SHIM_APPS): $(wildcard selftests/shim/app/*) $(TEST_COMMON) $(LIBGPUTAP)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(STD_FLAGS) $(WARN_FLAGS) -pthread -Iinclude -Iselftests -o $@ $(filter %.c %.a %.so,$^) \
		$(APP_FLAGS) -Wl,-rpath,'$$ORIGIN/../../lib'

$(SHIM_OUT)/static-tls: $(wildcard selftests/shim/static-tls/*)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(WARN_FLAGS) -shared -fPIC -o $(@D)/libpool.so selftests/shim/static-tls/pool.c
	$(Q)$(CC) $(WARN_FLAGS) -o $@ selftests/shim/static-tls/main.c -L$(@D) -lpool \
		-Wl,-rpath,'$$ORIGIN'

$(SHIM_OUT)/oa_tool: $(call objects,selftests/vm/oa_stream.c)

selftests-shim: $(SHIM_APPS) $(SHIM_OUT)/static-tls
