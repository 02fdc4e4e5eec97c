#!/bin/bash
# SPDX-License-Identifier: MIT
# The module's build on kernels whose version does not tell what they have. Each is the host's
# kernel, with one header changed.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

setup() {
	kdir=$(find /usr/src -maxdepth 1 -name 'linux-headers-*-amd64' | sort -V | sed -n 1p | grep .)
	headers=${kdir%-amd64}-common/include/linux
}

# Usage: build_with HEADER SED_SCRIPT. Compiles the one file that signals an eventfd.
build_with() {
	sed -E "$2" "$headers/$1" >"$1"
	bwrap --dev-bind / / --ro-bind "$1" "$headers/$1" make -C "$TOP" kmod O="$PWD" KDIR="$kdir" \
		KMOD_FLAGS=KCFLAGS=-Werror KMOD_GOAL=ring.o
}

# RHEL 9 has the short form under the version 5.14.
test_eventfd_signal_is_called_as_the_header_declares_it() {
	local count

	for count in '' ', __u64 n'; do
		build_with eventfd.h "s/( eventfd_signal\(struct eventfd_ctx \*ctx)[^)]*/\1$count/
			/^static inline .* eventfd_signal\(/,/^}/ s/eventfd_signal_mask\(.*/(void)0;/"
		rm kmod/ring.o
	done
}

test_a_kernel_that_is_too_old_is_named_with_the_cure() {
	expect_status 2 build_with kthread.h s/kthread_use_mm/use_mm/
	expect_grep 'Linux .* is too old.*kthread_use_mm.*Linux 5.10 or later.*direct mode' stderr
	expect_no_grep 'error:' stderr
}

run_tests
