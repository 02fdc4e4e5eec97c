#!/bin/bash
# SPDX-License-Identifier: MIT
# The causes that stock xe cannot provoke, as doctor and record tell them.
source selftests/common/standin.sh

test_healthy_gpu() {
	expect_status 0 gputap doctor -e stall -D "$PVC"
	expect_words "$PVC Ponte Vecchio \(0bd5\), driver i915.* can be sampled in ring mode" stdout
	expect_eq "$(cat "$STANDIN"/tile?/open)" $'0\n0'
}

test_gpu_without_the_unit() {
	pose stall_unit=0
	expect_diagnosis "$PVC" 'has no EU stall sampler'
}

test_mainline_driver() {
	pose prelim=0
	expect_diagnosis "$PVC" "mainline i915, has no stall stream; .*Intel's out-of-tree i915"
	expect_status 1 gputap doctor -e oa -D "$PVC"
	expect_words "mainline i915, has no OA stream .*Intel's out-of-tree i915" stdout

	# An Alchemist has none before Linux 6.2.
	echo 0x56a0 >id
	expect_status 1 with_mount "--bind id $I915/$PVC/device" gputap doctor -e oa -D "$PVC"
	expect_words 'is too old: its i915 driver has no OA stream .*boot Linux 6\.7 or later' stdout
}

test_no_driver() {
	unbind "$I915" "$PVC"
	expect_diagnosis "$PVC" "no driver is bound; .*Intel's out-of-tree i915"
}

test_paranoid_setting_of_i915() {
	admit_nobody "$PVC"
	expect_diagnosis "$PVC" 'CAP_PERFMON.*dev.i915.perf_stream_paranoid=0' "${NOBODY[@]}"

	# Each of the two cures works.
	expect_status 0 "${NOBODY[@]}" "${PERFMON[@]}" gputap doctor -e stall -D "$PVC"
	set_for_test /proc/sys/dev/i915/perf_stream_paranoid 0
	expect_status 0 "${NOBODY[@]}" gputap doctor -e stall -D "$PVC"
}

test_virtual_function_on_the_host() {
	mkdir links
	ln -s "/sys/bus/pci/devices/$PVC" device
	ln -s ../0000:00:00.0 links/physfn
	expect_diagnosis "$PVC" 'virtual function.*physical function' \
		with_mount '-t overlay -o lowerdir=links:device overlay device'
}

test_virtual_function_in_a_guest() {
	pose vf=1
	expect_diagnosis "$PVC" 'virtual function.*physical function'
	expect_all_blamed_on "$PVC" 'this is an SR-IOV virtual function'
}

test_driver_that_fails_is_quoted() {
	echo 110 >"$STANDIN/tile1/calls/open/errno"
	expect_diagnosis "$PVC" 'i915 driver failed to open .*timed out'
}

run_tests
