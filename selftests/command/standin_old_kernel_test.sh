#!/bin/bash
# SPDX-License-Identifier: MIT
# For the guest with the stable kernel, whose xe has no stall stream, a model GPU and the stand-in.
source selftests/common/standin.sh

ALIASES=/lib/modules/$(uname -r)/modules.alias

test_kernel_too_old() {
	expect_diagnosis "$GPU0" "kernel \($(uname -r | sed 's/+/./g')\) is too old.*6\.15"
	expect_status 1 gputap stat -D "$GPU0" -- true
	expect_grep 'is too old: its xe driver has no PMU; boot Linux 6\.16 or later' stderr
}

# xe gives a virtual function none of the folders for frequency and sleep.
test_a_guest_is_not_told_that_its_kernel_is_old() {
	expect_all_blamed_on "$GPU0" 'this is an SR-IOV virtual function' \
		with_mount "-t tmpfs none $XE/$GPU0/tile0/gt0"
}

# Usage: diagnose_unbound PCI_ID [LIST OF ALIASES]. Runs doctor on a made-up GPU with no driver.
diagnose_unbound() {
	local gpu=devices/0000:03:00.0

	mkdir -p $gpu
	echo 0x8086 >$gpu/vendor
	echo 0x030000 >$gpu/class
	echo "0x$1" >$gpu/device
	expect_status 1 with_mount '--bind devices /sys/bus/pci/devices' sh -ec \
		"mount --bind ${2:-$ALIASES} $ALIASES; gputap doctor -e stall -D 0000:03:00.0"
}

test_a_gpu_that_is_newer_than_the_kernel_is_not_cured_by_modprobe() {
	diagnose_unbound B080
	expect_words 'Panther Lake.* is too old: it has no driver for this GPU; boot Linux 6\.18' stdout
	diagnose_unbound 64A0
	expect_words "Lunar Lake.* run 'modprobe xe'" stdout
	grep -v ' xe$' "$ALIASES" >aliases
	diagnose_unbound 64A0 aliases
	expect_words 'has no xe module; boot Linux 6\.15 or later' stdout
}

# 0166 is an Ivy Bridge, which is older than gputap's table.
test_an_unknown_gpu_is_not_sent_to_a_driver_that_lacks_it() {
	diagnose_unbound 1234
	expect_words 'is too old: it has no driver for this GPU; boot the newest Linux' stdout
	diagnose_unbound 0166
	expect_words "run 'modprobe i915'" stdout
	sed 's/d000064A0/d00001234/; /d00007D55/d' "$ALIASES" >aliases
	diagnose_unbound 1234 aliases
	expect_words "run 'modprobe xe'" stdout
	diagnose_unbound 7D55 aliases
	expect_words 'Meteor.* is too old: it has no driver for this GPU; boot Linux 6\.12' stdout
}

test_the_gpu_that_works_is_still_sampled() {
	expect_status 0 gputap doctor -e stall
	expect_grep '^1 of 2 GPUs can be sampled' stdout

	echo 8000 >"$STANDIN/tile1/rate"
	start a --ring-size 8M
	wait_for_message a "$GPU0.*too old"
	wait_for grep -Eq '^[0-9]{4}' "$STANDIN/tile1/produced"
	stop a
	expect_eq "$(query '[.rows[] | "\(.device) \(.tile)"] | unique | join(",")' a.data)" "$PVC 1"
}

run_tests
