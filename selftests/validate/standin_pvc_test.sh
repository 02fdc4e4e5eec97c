#!/bin/bash
# SPDX-License-Identifier: MIT
# On the stand-in for Ponte Vecchio, on which Intel's runtime cannot run, and the stable kernel.
# shellcheck source=selftests/validate/common.sh
source selftests/validate/common.sh

address=0000:00:14.0

# Its tiles make stall records all the time, which are no workload's. OA's timestamp has 25 MHz.
test_records_alone_pass_no_check_and_each_tile_has_its_time() {
	validate 3 --metrics "$TOP/selftests/data/pvc-sets.xml"
	expect_verdicts 'not run,not run,not run,not run,passed,not run'
	expect_check oa-time '.results[-2:] | map(.tile) == [0, 1]'
}

# Lunar Lake has a sampler, which the xe of this guest's kernel does not offer.
test_a_kernel_that_is_too_old_is_not_taken_for_absent_hardware() {
	address=$GPU0
	validate 3 samples
	expect_verdicts 'not run'
	expect_words 'is too old: its xe driver has no stall stream; boot Linux 6\.15' stdout
}

run_tests
