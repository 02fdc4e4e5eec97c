# SPDX-License-Identifier: MIT
# The stand-in for each of the test machine's kernels, as $(VM_OUT)/standin-RELEASE/i915.ko.

.PHONY: vm-standin vm-standin-newest vm-standin-stable

vm-standin: vm-standin-newest vm-standin-stable

# Before Linux 6.13 kbuild writes beside the sources, so it is given links to them.
vm-standin-newest vm-standin-stable: vm-standin-%:
	$(call say,KBUILD,stand-in for the $* kernel)
	$(Q)headers=$$(readlink "$$(selftests/vm/root.sh)/usr/src/kdir-$*") && \
		out=$(abspath $(VM_OUT))/standin-$${headers#linux-headers-} && mkdir -p "$$out" && \
		ln -sfr selftests/vm/standin/abi.h selftests/vm/standin/driver/* "$$out" && \
		O=$(O) selftests/vm/enter.sh env -u O make -s -C "/usr/src/$$headers" M="$$out" \
		W=1 KCFLAGS=-Werror modules
