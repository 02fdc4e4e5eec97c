#!/bin/bash
# SPDX-License-Identifier: MIT
# The module in a guest that has no GPU driver.

# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly QUERY=$O/selftests/kmod/query_tool

setup() {
	was_loaded=false
	if [[ -e /sys/module/gputap ]]; then
		was_loaded=true
		rmmod gputap
	fi
}

teardown() {
	[[ ! -e /sys/module/gputap ]] || rmmod gputap
	! $was_loaded || insmod "$GPUTAP_KO"
}

test_loads_and_answers_with_no_gpu_driver() {
	expect_eq "$(modinfo -F depends "$GPUTAP_KO")" ''
	insmod "$GPUTAP_KO"
	expect_no_grep '^(xe|i915) ' /proc/modules
	expect_eq "$(stat -c %A /dev/gputap)" crw-rw-rw-
	expect_eq "$("$QUERY")" 'version 1 features 63 ring 1024 total 4096 used 0 streams 0'
}

test_unloads() {
	insmod "$GPUTAP_KO"
	rmmod gputap
	expect_status 1 "$QUERY"
	expect_grep 'No such file' stderr
}

test_takes_parameters() {
	insmod "$GPUTAP_KO" max_ring_mib=2 max_total_mib=3 group=44 donor=/bin/false
	expect_eq "$("$QUERY")" 'version 1 features 63 ring 2 total 3 used 0 streams 0'
	expect_eq "$(</sys/module/gputap/parameters/group)" 44
	expect_eq "$(</sys/module/gputap/parameters/donor)" /bin/false
}

test_refuses_a_parameter_that_is_no_number() {
	expect_status 1 insmod "$GPUTAP_KO" group=video
	expect_no_grep '^gputap ' /proc/modules
}

run_tests
