#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap serve on the stand-in, beside a GPU whose kernel is too old.
# shellcheck source=selftests/common/service.sh
source selftests/common/service.sh

readonly STANDIN=/sys/kernel/debug/i915-standin PVC='device="0000:00:14.0"'

# Each record of the stand-in has 7 samples of sbid.
test_tiles_stay_apart_and_a_count_that_the_gpu_lacks_is_absent() {
	on_exit "echo 1 >$STANDIN/reset"
	echo 0 | tee $STANDIN/tile{0,1}/rate
	serve --all -D all
	echo 1 >$STANDIN/tile0/burst
	echo 2 >$STANDIN/tile1/burst
	wait_for shows "gputap_stall_samples_total{$PVC,tile=\"0\",reason=\"sbid\"}" 56
	wait_for shows "gputap_stall_samples_total{$PVC,tile=\"1\",reason=\"sbid\"}" 112
	expect_no_grep 'reason="tdr"' page
	expect_eq "$(value "gputap_source_up{$ON0,source=\"stall\"}")" 0
	expect_grep 'is too old' serve.log
}

run_tests
