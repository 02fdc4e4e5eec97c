# SPDX-License-Identifier: MIT
# The test machine: the GPU model, its controls and its own tests.

VM_OUT := $(O)/selftests/vm
SELFTEST_INCLUDE := $(O)/selftests/include

.PHONY: vm-tools vm-tests vm-runtime vm-shell

vm-tools: $(VM_OUT)/gpu-model $(VM_OUT)/gpuctl $(VM_OUT)/tsc-khz

vm-tests: $(addprefix $(VM_OUT)/,gpu-spin model_test launch_test oa_test \
	list-kernel with-stalls ze-launch cl-launch)

vm-runtime:
	$(Q)selftests/intel-runtime.sh >/dev/null

# $(call runtime_libraries,FILES): what links a program for `run.sh --runtime` with these libraries.
# They need a newer libc than the host may have, so their own symbols are left for the guest.
runtime_libraries = $(addprefix "$$(selftests/intel-runtime.sh)"/usr/lib/x86_64-linux-gnu/,$(1)) \
	-Wl,--allow-shlib-undefined

define link_with_runtime
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(call runtime_libraries,$(RUNTIME_LIBRARY))
endef

vm-shell: all vm-kmod vm-tools
	$(Q)O=$(O) selftests/vm/run.sh

$(VM_OUT)/gpu-model: $(call objects,$(wildcard selftests/vm/model/*.c \
		selftests/vm/model/platform/*.c))
	$(link)

$(VM_OUT)/gpuctl: $(call objects,selftests/vm/gpuctl.c selftests/vm/control.c)
	$(link)

$(VM_OUT)/tsc-khz: $(call objects,selftests/vm/tsc-khz.c)
	$(link)

$(VM_OUT)/gpu-spin: $(call objects,$(addprefix selftests/vm/,gpu-spin.c queue.c control.c))
	$(link)

$(VM_OUT)/model_test: $(call objects,$(addprefix selftests/vm/,model_test.c stall_stream.c control.c))
	$(link)

$(VM_OUT)/launch_test: $(call objects,$(addprefix selftests/vm/,launch_test.c stall_stream.c \
		queue.c control.c))
	$(link)

$(VM_OUT)/list-kernel: $(call objects,selftests/vm/list-kernel.c selftests/vm/model/kernel.c)
	$(link)

$(VM_OUT)/with-stalls: $(call objects,$(addprefix selftests/vm/,with-stalls.c stall_stream.c control.c))
	$(link)

$(VM_OUT)/ze-launch: private RUNTIME_LIBRARY := libze_loader.so.1
$(VM_OUT)/cl-launch: private RUNTIME_LIBRARY := libOpenCL.so.1
$(VM_OUT)/ze-launch $(VM_OUT)/cl-launch: $(O)/%: $(O)/obj/%.o selftests/intel-runtime.sh
	$(link_with_runtime)

$(VM_OUT)/oa_test: $(call objects,$(addprefix selftests/vm/,oa_test.c oa_stream.c control.c))
	$(link)

VM_TEST_OBJECTS := $(call objects,$(addprefix selftests/vm/,model_test.c launch_test.c \
	stall_stream.c oa_test.c oa_stream.c queue.c))
$(VM_TEST_OBJECTS): DIR_FLAGS := -isystem $(SELFTEST_INCLUDE)
$(VM_TEST_OBJECTS): $(SELFTEST_INCLUDE)/.stamp

# The kernel's test harness, PCI ids and xe and i915 ABIs, with the one header that they need and
# an older host lacks. Only what depends on this needs the root.
$(SELFTEST_INCLUDE)/.stamp: selftests/vm/root-recipe.sh selftests/vm/build.mk
	$(call say,COPY,$(@D))
	@mkdir -p $(@D)/drm/intel $(@D)/linux
	$(Q)root=$$(selftests/vm/root.sh) && \
		cp -R "$$root"/usr/src/linux-tools/tools/testing/selftests/kselftest* $(@D) && \
		cp $(addprefix "$$root"/usr/include/drm/,xe_drm.h i915_drm.h drm.h drm_mode.h) \
			$(@D)/drm && \
		headers=$$(readlink "$$root/usr/src/kdir-newest") && \
		cp "$$root/usr/src/$${headers%-amd64}-common/include/drm/intel/pciids.h" \
			$(@D)/drm/intel && \
		cp "$$root"/usr/include/linux/bits.h $(@D)/linux
	@touch $@

include selftests/vm/standin/build.mk
