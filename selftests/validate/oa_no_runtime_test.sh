#!/bin/bash
# SPDX-License-Identifier: MIT
# On a machine without Intel's runtime: a Lunar Lake, a Tiger Lake and two of AMD's GPUs.
# shellcheck source=selftests/validate/common.sh
source selftests/validate/common.sh

readonly NOT_RUN='not run,not run,not run,not run'

test_it_says_what_to_install_and_checks_the_time() {
	echo earlier >$FILE
	expect_status 3 gputap validate
	expect_words 'samples not run .*install .*intel-opencl-icd' stdout
	expect_eq "$(jq -r '.gpus[] | "\(.name): \([.checks[].verdict] | join(","))"' $FILE)" \
		"Lunar Lake: $NOT_RUN,passed,not run
Tiger Lake: absent,absent,absent,absent,passed,not run"
	expect_grep "^gputap: $FILE exists, and will be kept as .*$FILE.old\$" stderr
	expect_eq "$(<$FILE.old)" earlier
}

test_the_cause_of_an_error_stays_out_of_the_file() {
	use_gpu lnl
	plant_secrets
	mkdir SECRET-metrics
	validate 3 --metrics "$PWD/SECRET-metrics" oa-time
	expect_verdicts 'not run'
	expect_grep SECRET-metrics stdout
	expect_no_secrets "${PWD##*/}"
}

test_no_check_at_all_is_no_success() {
	use_gpu tgl
	validate 3 samples
	expect_verdicts absent
	validate 1 -o missing/file
	expect_grep 'cannot write missing/file' stderr
	[[ ! -s stdout ]]
}

test_a_silent_oa_unit_does_not_pass() {
	use_gpu lnl
	on_exit 'gpuctl -g lnl oa-resume'
	model oa-pause
	validate 3 oa-time
	expect_words 'not run the GPU gives too few reports' stdout
}

# Each jump is a second of the 19.2 MHz timestamp.
test_a_timestamp_that_runs_ahead_fails() {
	use_gpu lnl
	while model timestamp $(($(model timestamp) + 19200000)); do
		sleep 0.1
	done &
	validate 1 oa-time
	expect_verdicts failed
	expect_check oa-time '.results[-1] | .oa > 1.01 * .reference'
}

only_in_full_run a_silent_oa_unit_does_not_pass a_timestamp_that_runs_ahead_fails
run_tests
