#!/bin/bash
# SPDX-License-Identifier: MIT
# The checks on Lunar Lake with Intel's runtime: they pass on a sound model, and find its faults.
# shellcheck source=selftests/validate/common.sh
source selftests/validate/common.sh

readonly APP=$O/selftests/shim/app-linked PAIR=$TOP/selftests/data/zebin/pair-lnl.zebin

setup() {
	use_gpu 0
}

# Usage: expect_ledgers_instructions. The file has those of the model's ledger, and no others.
expect_ledgers_instructions() {
	expect_eq "$(jq '.gpus[0].checks.samples.values.instructions | map(.offset) | unique |
		min as $start | .[] - $start' $FILE)" "$(model sampled | cut -d' ' -f3)"
}

# The loader is as ocl-icd was before 2.3, since it does not know the variable that names layers.
test_the_samples_of_a_sound_gpu_pass_with_a_loader_that_has_no_layers() {
	sed s/OPENCL_LAYERS/NO_SUCH_THING/g /usr/lib/x86_64-linux-gnu/libOpenCL.so.1 >libOpenCL.so.1
	expect_grep NO_SUCH_THING libOpenCL.so.1
	LD_LIBRARY_PATH=$PWD validate 0 samples
	expect_verdicts passed
	expect_ledgers_instructions
}

test_every_check_passes_on_a_sound_gpu() {
	validate 0
	expect_verdicts passed,passed,passed,measured,passed,passed
	expect_stall_checks
	expect_models_frequency
	expect_grep '^5 passed, 1 measured\.$' stdout
	module_is_unused
}

# Usage: add_samples IP sbid|sync. The model makes over twice as many as it can for the workload.
add_samples() {
	local counts='0 0 0 0 0 0 0 255 0 0'

	[[ $2 == sbid ]] || counts='0 0 0 0 0 0 0 0 255 0'
	echo "$(($1)) $counts" | model table -
	model rate 60000
}

test_samples_elsewhere_fail() {
	add_samples 0x1000 sbid
	validate 1 samples
	expect_verdicts failed
	expect_words 'expected each tile has at least 1000 samples, 90% of them in the kernel' stdout
	expect_check samples '.stray_ips | map(.ip) == ["0x1000"]'
}

test_lost_records_fail_in_both_modes() {
	local mode

	# The model refuses this between two recordings.
	while :; do
		model overflow 2>/dev/null || true
	done &
	validate 1 -d 500ms ring direct
	expect_verdicts failed,failed
	for mode in ring direct; do
		expect_check $mode '(.trials | map(.period_cycles)) == [range(1; 8) * 251] and
			all(.trials[]; .hardware_overflows > 0) and .records_per_second == null'
	done
}

# Usage: ip_on_line LINE
ip_on_line() {
	jq -r "first(.gpus[0].checks.samples.values.instructions[] | select(.line == $1)).ip" good.json
}

# Line 5 of the kernel has its loop, and line 6 stores the result.
test_samples_on_another_line_or_with_another_reason_fail() {
	validate 0 -o good.json samples
	add_samples "$(ip_on_line 6)" sbid
	validate 1 samples
	expect_check samples '.tiles[0] | .in_kernel == .own and .on_line < .own / 2'
	add_samples "$(ip_on_line 5)" sync
	validate 1 samples
	expect_check samples '.tiles[0] | .on_line > 0.9 * .own and .loading < .on_line / 2'
}

test_a_clock_that_stands_still_fails() {
	on_exit 'gpuctl oa-busy'
	model oa-idle
	validate 1 oa-frequency
	expect_verdicts failed
	expect_check oa-frequency '.results[-1] | .oa < 1e6 and .reference == 1950e6'
}

# The stranger has a log, so the recordings hold its name and its code.
test_a_stranger_spoils_checks_and_is_neither_harmed_nor_named() {
	local stranger

	plant_secrets
	ln -s "$APP" SECRET-app
	gputap share ./SECRET-app start load "$PAIR" run gather 1 shell 'touch running' \
		loop run gather 20 &
	stranger=$!
	wait_for test -e running
	validate 3 samples slowdown
	expect_verdicts spoiled,spoiled
	expect_words 'other programs kept the GPU busy' stdout
	expect_no_secrets gather reduce pair
	kill -0 $stranger
}

test_a_running_recorder_keeps_its_stream() {
	start other -D "$address" --period 1004cycles
	validate 3 samples ring direct slowdown
	expect_verdicts 'passed,not run,not run,not run'
	expect_check samples '.trial.period_cycles == 1004'
	expect_words 'another profiler samples this GPU' stdout
	stop other
	expect_eq "$(query '[.records > 0, .lost_records, .hardware_overflows] | @csv' other.data)" true,0,0
	expect_no_grep gap other.log
}

test_a_user_with_file_capabilities_and_no_module() {
	unload_module
	admit_nobody "$address"
	set_for_test /proc/sys/kernel/perf_event_paranoid 2
	mkdir bin
	cp "$PLAIN_GPUTAP" bin
	ln -s "$O/lib" lib
	setcap cap_perfmon+ep bin/gputap
	expect_status 3 "${NOBODY[@]}" bin/gputap validate -D "$address" -d 50ms samples ring direct
	expect_verdicts 'passed,not run,passed'
}

# Usage: begin_long_check. Leaves the PIDs in $validator and $workload.
begin_long_check() {
	gputap validate -D "$address" -d 1h samples ring >stdout 2>stderr &
	validator=$!
	wait_for has_samples
	workload=$(<"/proc/$validator/task/$validator/children")
	workload=${workload% }
}

has_samples() {
	[[ -n $(model sampled) ]]
}

test_a_workload_that_dies_fails_its_check() {
	local validator workload status=0

	begin_long_check
	kill -KILL "$workload"
	wait "$validator" || status=$?
	expect_eq $status 1
	expect_verdicts 'failed,not run'
}

test_a_signal_ends_the_workload_and_keeps_the_earlier_file() {
	local validator workload status=0

	echo earlier >$FILE
	begin_long_check
	kill -TERM "$validator"
	wait "$validator" || status=$?
	expect_eq "$status $(<$FILE) $(find . -name '*gputap*' | wc -l)" '1 earlier 1'
	[[ ! -e /proc/$workload ]]
}

only_in_full_run every_check_passes_on_a_sound_gpu lost_records_fail_in_both_modes \
	samples_on_another_line_or_with_another_reason_fail a_clock_that_stands_still_fails \
	a_stranger_spoils_checks_and_is_neither_harmed_nor_named a_running_recorder_keeps_its_stream \
	a_user_with_file_capabilities_and_no_module a_workload_that_dies_fails_its_check \
	a_signal_ends_the_workload_and_keeps_the_earlier_file
run_tests
