# SPDX-License-Identifier: MIT
# The stand-in for Ponte Vecchio's driver for each of the test machine's kernels, as
# $(VM_OUT)/standin-RELEASE/i915.ko, and that for amdgpu, as $(VM_OUT)/amdgpu/amdgpu.ko.

GUEST_KERNELS := newest stable oldest

.PHONY: vm-standin $(GUEST_KERNELS:%=vm-standin-%) vm-amdgpu

vm-standin: vm-standin-newest vm-standin-stable

# $(call find_kernel,KERNEL) sets the shell's $tree, $kdir and $release, and $(in_root) CMD can use them.
find_kernel = tree=$$(selftests/vm/kernel-tree.sh $(1)) && \
	kdir=$$(realpath "$$tree/usr/src/kdir-$(1)") && release=$${kdir\#\#*/linux-headers-} && \
	kdir=$${kdir\#"$$(selftests/vm/root.sh)"}
in_root = O=$(O) selftests/vm/enter.sh --read="$$tree"

# $(call guest_module,KERNEL,FOLDER,SOURCES), where FOLDER may use the shell's $release.
# Before Linux 6.13 kbuild writes beside the sources, so it is given links to them.
guest_module = $(call find_kernel,$(1)) && \
	out=$(abspath $(VM_OUT))/$(2) && mkdir -p "$$out" && ln -sfr $(3) "$$out" && \
	$(in_root) env -u O make -s -C "$$kdir" M="$$out" W=1 KCFLAGS=$(ERROR_FLAG) modules
STANDIN_FOLDER = standin-$$release

$(GUEST_KERNELS:%=vm-standin-%): vm-standin-%:
	$(call say,KBUILD,stand-in for the $* kernel)
	$(Q)$(call guest_module,$*,$(STANDIN_FOLDER),selftests/vm/standin/abi.h selftests/vm/standin/driver/*)

vm-amdgpu:
	$(call say,KBUILD,stand-in for amdgpu)
	$(Q)$(call guest_module,newest,amdgpu,selftests/vm/amdgpu/*)
