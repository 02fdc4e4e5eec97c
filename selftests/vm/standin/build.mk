# SPDX-License-Identifier: MIT
# The stand-in for Ponte Vecchio's driver for each of the test machine's kernels, as
# $(VM_OUT)/standin-RELEASE/i915.ko, and that for amdgpu, as $(VM_OUT)/amdgpu/amdgpu.ko.

.PHONY: vm-standin vm-standin-newest vm-standin-stable vm-amdgpu

vm-standin: vm-standin-newest vm-standin-stable

# $(call guest_module,KERNEL,FOLDER,SOURCES), where FOLDER may use the shell's $headers.
# Before Linux 6.13 kbuild writes beside the sources, so it is given links to them.
guest_module = headers=$$(readlink "$$(selftests/vm/root.sh)/usr/src/kdir-$(1)") && \
	out=$(abspath $(VM_OUT))/$(2) && mkdir -p "$$out" && ln -sfr $(3) "$$out" && \
	O=$(O) selftests/vm/enter.sh env -u O make -s -C "/usr/src/$$headers" M="$$out" \
	W=1 KCFLAGS=$(ERROR_FLAG) modules
STANDIN_FOLDER = standin-$${headers\#linux-headers-}

vm-standin-newest vm-standin-stable: vm-standin-%:
	$(call say,KBUILD,stand-in for the $* kernel)
	$(Q)$(call guest_module,$*,$(STANDIN_FOLDER),selftests/vm/standin/abi.h selftests/vm/standin/driver/*)

vm-amdgpu:
	$(call say,KBUILD,stand-in for amdgpu)
	$(Q)$(call guest_module,newest,amdgpu,selftests/vm/amdgpu/*)
