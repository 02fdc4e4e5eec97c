#!/bin/bash
# SPDX-License-Identifier: MIT
# For the guest with the stable kernel, whose xe has no stall stream, a model GPU and the stand-in.
source selftests/common/standin.sh

test_kernel_too_old() {
	expect_diagnosis "$GPU0" "kernel \($(uname -r | sed 's/+/./g')\) is too old.*6\.15"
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
