#!/bin/bash
# SPDX-License-Identifier: MIT
# Every check on the further models. Each must compile the workload, which takes an emulated CPU long.
# shellcheck source=selftests/validate/common.sh
source selftests/validate/common.sh

# Usage: expect_all_to_pass MODEL
expect_all_to_pass() {
	use_gpu "$1"
	validate 0
	expect_verdicts passed,passed,passed,measured,passed,passed
	expect_stall_checks
	expect_models_frequency
}

test_panther_lake() {
	expect_all_to_pass ptl
}

test_battlemage() {
	expect_all_to_pass bmg
}

# It has no metric sets, and release 26.27 of the runtime aborts on it.
test_nova_lake() {
	use_gpu nvl
	validate 3
	if grep -q 'Abort was called' stdout stderr; then
		expect_verdicts 'not run,not run,not run,not run,not run,not run'
		expect_words 'samples not run the workload has crashed' stdout
	else
		expect_verdicts 'passed,passed,passed,measured,not run,not run'
	fi
}

test_meteor_lake() {
	use_gpu mtl
	validate 0
	expect_verdicts absent,absent,absent,absent,passed,passed
	expect_models_frequency
}

only_in_full_run panther_lake battlemage meteor_lake
run_tests
