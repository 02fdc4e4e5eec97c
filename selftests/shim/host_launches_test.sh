#!/bin/bash
# SPDX-License-Identifier: MIT
# What the shim logs of launches and tiles, on Intel's runtime in its simulation. Only LD_PRELOAD
# turns it on. In a log, "load" has the tile mask, and "1:gather 5" is a count in module 1.
# Each shape has a count of its own, which is "unsized" if its number of items is unknown.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly APP=$O/selftests/shim/app PAIR=$TOP/selftests/data/zebin/pair-bmg.zebin
readonly SHIM=$O/lib/gputap/libgputap-shim.so
readonly SOURCE='kernel void twice(global float *a) { a[0] *= 2; }'

# Usage: expect_log EXPECTED STEP... BUILD names another build of the program.
expect_log() {
	mkdir logs
	expect_status "${STATUS:-0}" timeout 120 "$TOP/selftests/shim/simulate.sh" \
		"LD_PRELOAD=${PRELOAD:-$SHIM}" "GPUTAP_LOGS=$PWD/logs" "$APP-${BUILD:-linked}" "${@:2}"
	expect_eq "$(<stderr)" ''
	expect_eq "$(cat logs/*/*.log | "$O/selftests/shim/entries_tool")" "$1"
	rm -r logs
}

# Usage: expect_launches EXPECTED STEP...
expect_launches() {
	expect_log "load 0${1:+, $1}" start load "$PAIR" "${@:2}"
}

test_each_call_counts_once_on_an_immediate_list() {
	expect_launches 'runs 1, 1:gather 4, 1:gather 1 unsized' list immediate append plain gather \
		append arguments gather append parameters gather append cooperative gather \
		append indirect gather
}

# The program has destroyed each kernel by the time that its list runs.
test_each_call_counts_at_each_execution_of_a_regular_list() {
	expect_launches 'runs 1, 1:gather 9, 1:gather 3 unsized, 1:reduce 3' list regular append plain gather \
		append arguments gather append parameters gather append indirect gather \
		append plain reduce execute 3
	expect_launches 'runs 1, 1:gather 2' list regular append plain gather execute-on-immediate
}

test_a_list_that_never_runs_leaves_its_module_unlaunched() {
	expect_launches '' list regular append plain gather append several reduce execute 0
}

test_a_reset_or_destroyed_list_forgets_its_kernels() {
	expect_launches 'runs 1, 1:reduce 3' list regular append plain gather reset \
		append plain reduce execute 1 destroy list regular append plain reduce execute 2
}

test_a_launch_that_is_refused_or_up_to_the_gpu_is_not_counted() {
	expect_launches 'runs 1, 1:gather 0, 1:reduce 0 unsized' list immediate append refused gather \
		list regular append several reduce execute 2
}

test_a_launch_counts_in_the_phase_and_module_in_which_it_is_executed() {
	expect_launches 'load 0, fill, first, runs 1, 1:gather 2, runs 2, 2:gather 2, second, 1:gather 1, 2:gather 1' \
		list regular append plain gather load "$PAIR" mark fill append plain gather \
		mark first execute 2 mark second execute 1
}

test_a_mutable_list_counts_the_kernel_that_it_has_at_the_time() {
	expect_launches 'runs 1, 1:gather 4, 1:gather 5 unsized, 1:reduce 3 unsized' list mutable append plain gather \
		append-mutable gather reduce append plain gather execute 1 replace execute 3
}

test_a_graph_counts_at_each_launch_and_its_list_is_immediate_again() {
	expect_launches 'runs 1, 1:gather 0' graph gather 0
	expect_launches 'runs 1, 1:gather 6, 1:reduce 1' graph gather 3 append plain reduce
	expect_launches 'runs 1, 1:gather 6, 1:reduce 1' older-graph gather 3 append plain reduce
}

test_the_shapes_of_a_kernel_beyond_the_eighth_count_together() {
	local steps=() groups

	for groups in {1..11} 2; do
		steps+=(launch gather "$groups")
	done
	# The step makes a new kernel for each launch, so the shapes meet only in the log.
	expect_launches "runs 1, 1:gather 1, 1:gather 2$(printf ', 1:gather 1%.0s' {3..11})" \
		list immediate "${steps[@]}"
	expect_launches "runs 1$(printf ', 1:gather 1%.0s' {1..8}), 1:gather 3 unsized" \
		list immediate launch-growing gather 11
}

test_a_kill_loses_no_count() {
	STATUS=137 expect_launches 'runs 1, 1:gather 4' list regular append plain gather execute 4 die
}

test_a_loader_that_starts_again_goes_on_tracing() {
	BUILD=opened expect_log 'load 0, runs 1, 1:gather 1' start start-management start-drivers \
		load "$PAIR" list immediate append plain gather
}

test_of_two_copies_of_the_shim_one_traces() {
	cp "$SHIM" .
	BUILD=opened PRELOAD="$SHIM $PWD/${SHIM##*/}" expect_log 'load 0, runs 1, 1:gather 1, load 0' \
		start load "$PAIR" list immediate append plain gather opencl start source "$SOURCE" build
}

test_a_user_who_turns_tracing_off_is_obeyed() {
	ZE_ENABLE_TRACING_LAYER=0 expect_log \
		"tracing is off in Level Zero's loader; set ZE_ENABLE_TRACING_LAYER=1" start load "$PAIR"
}

test_the_program_finds_its_environment_as_it_was() {
	BUILD=opened expect_log 'load 0, load 0' opencl start source "$SOURCE" build \
		level-zero start load "$PAIR" getenv OPENCL_LAYERS getenv ZE_ENABLE_TRACING_LAYER \
		getenv ProductFamilyOverride
	expect_eq "$(xargs <stdout)" 'unset unset bmg done'
}

test_the_tiles_of_level_zero() {
	export CreateMultipleSubDevices=2
	ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE expect_log 'load 0, load 0x2, load 0x1' \
		start load "$PAIR" tiles gpu 1 load "$PAIR" gpu 0 load "$PAIR"
	ZE_FLAT_DEVICE_HIERARCHY=FLAT expect_log 'load 0x2, load 0x1' \
		start gpu 1 load "$PAIR" gpu 0 load "$PAIR"
}

# With no PCI address, the shim cannot tell that the program's two devices are of one GPU.
test_the_tiles_of_opencl() {
	export CreateMultipleSubDevices=2
	ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE expect_log 'load 0, load 0x1, load 0x2' \
		opencl start source "$SOURCE" build tiles source "$SOURCE" build
	ZE_FLAT_DEVICE_HIERARCHY=FLAT expect_log 'load 0x1, load 0x2' opencl start source "$SOURCE" build
}

run_tests
