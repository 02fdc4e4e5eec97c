#!/bin/bash
# SPDX-License-Identifier: MIT
# What a recording knows of a program's code through its life, and what it says where it cannot know.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly SOURCE='kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }'

model_total() {
	gpuctl -g "$1" sampled | awk '{ sum += $4 } END { print sum }'
}

kernel_rows() {
	query '[.rows[] | "\(.kernel) \(.samples)"] | sort | join(" ")' --by kernel "$@"
}

# A binary is a chunk of kind 10.
count_binaries() {
	perl -0777 -ne 'print scalar(() = /\xf7GTC\x0a\x00/g)' gputap.data
}

test_a_script_with_a_level_zero_and_an_opencl_program() {
	record sh -c "$APP-linked start load $PAIR run gather 3; $APP-linked opencl start load $PAIR run reduce 2"
	expect_lines 0 gather reduce
}

test_phases_and_a_kill() {
	expect_status 137 gputap record -- "$APP-opened" start load "$PAIR" \
		mark first run gather 3 drain mark second run reduce 1 die
	expected_lines 0 gather reduce >both
	expect_eq "$(reported_lines --phase first)" "$(grep ^gather both)"
	expect_eq "$(reported_lines --phase second)" "$(grep ^reduce both)"
}

# Usage: check_reuse API. A process's first module lies apart; the later ones follow at one address.
check_reuse() {
	local first reused

	perl -0777 -pe 's/reduce/second/g' "$PAIR" >other
	record "$APP-linked" "$1" start load "$PAIR" run gather 1 drain unload \
		load "$PAIR" run reduce 2 drain unload load other run second 1
	# The model takes `reduce` and `second` for one kernel only if they had one address.
	expect_eq "$(gpuctl sampled | cut -d' ' -f1 | uniq | xargs)" '0 1'
	first=$(gpuctl sampled | awk '$1 == 0 { sum += $4 } END { print sum }')
	reused=$(($(model_total 0) - first))
	expect_eq "$(kernel_rows)" "gather $first reduce $((reused * 2 / 3)) second $((reused / 3))"
}

test_level_zero_reuses_an_address() {
	check_reuse level-zero
}

test_opencl_reuses_an_address() {
	check_reuse opencl
}

test_copies_and_fills_of_level_zero_are_the_runtimes() {
	record "$APP-linked" start load "$PAIR" run gather 1 copy-and-fill run reduce 1
	expect_lines 0 gather - - reduce
}

# The runtime's kernels take the place of the program that was released.
test_copies_and_fills_of_opencl_are_the_runtimes() {
	record "$APP-linked" opencl start load "$PAIR" run gather 1 drain unload copy-and-fill
	expect_lines 0 gather - -
}

test_a_dynamic_link_and_a_launch_with_arguments() {
	record "$APP-linked" start load "$PAIR" link run-with-arguments gather
	expect_lines 0 gather
	expect_eq "$(query '.rows[0].launches' --by kernel)" 1
}

test_a_launch_through_an_extension_of_opencl() {
	record "$APP-linked" opencl start load "$PAIR" run-by-groups gather
	expect_lines 0 gather
}

test_a_module_of_two_binaries() {
	perl -0777 -pe 's/gather/decoy1/g; s/reduce/decoy2/g' "$PAIR" >decoy
	record "$APP-linked" start load-two decoy "$PAIR" run reduce 1
	expect_lines 0 reduce
}

test_a_launch_that_outlives_its_program_and_one_in_a_callback() {
	record "$APP-linked" opencl start load "$PAIR" run-after-release gather drain \
		binary "$PAIR" gpu 1 build gpu 0 build-with-callback reduce
	expect_lines 0 gather reduce
}

test_names_are_right_in_a_time_namespace() {
	expect_status 0 unshare --time --monotonic=100000 --fork gputap record -- \
		"$APP-linked" start load "$PAIR" run gather 1
	expect_lines 0 gather
}

# Each runtime fills its heap from the top. Two modules of each are enough for two kernels to meet.
test_launched_code_of_both_runtimes_at_one_ip_is_ambiguous() {
	perl -0777 -pe 's/gather/other1/g; s/reduce/other2/g' "$PAIR" >other
	perl -0777 -pe 's/gather/third1/g; s/reduce/third2/g' "$PAIR" >third
	record "$APP-linked" start load-two other "$PAIR" run other1 1 run other2 1 run gather 1 \
		run reduce 1 opencl start load third load third run third1 1 run third2 1
	expect_eq "$(query '[.rows[].samples] | add' --by kernel)" "$(model_total 0)"
	expect_words 'are ambiguous' report.log
}

test_source_that_is_built_for_the_second_gpu_alone() {
	record "$APP-linked" opencl start source "$SOURCE" gpu 1 build run twice 1
	expect_eq "$(kernel_rows -D "$GPU1")" "twice $(model_total 1)"
	expect_eq "$(count_binaries)" 1
}

test_a_program_that_is_compiled_and_linked() {
	record "$APP-linked" opencl start source "$SOURCE" compile-and-link '' run twice 1
	expect_eq "$(kernel_rows)" "twice $(model_total 0)"
}

test_failures_and_libraries_give_no_warning() {
	echo 'no zebin' >junk
	expect_status 0 gputap record -- "$APP-linked" start try-load junk \
		opencl start binary "$PAIR" build source 'no program' try-build \
		source 'int one(void) { return 1; }' try-build compile-and-link -create-library \
		source 'void absent(void); kernel void k(void) { absent(); }' compile-and-link ''
	expect_no_grep 'no names' stderr
	expect_grep '^load: 0x7' stdout
	expect_words 'build: -11 build: 0 link: 0 link: -[0-9]+ done' stdout
	expect_status 0 gputap report --by line
	expect_no_grep 'binary|names' stderr
}

# Usage: expect_unseen CAUSE COMMAND...
# COMMAND is unharmed, the warning comes while it still runs, and no sample gets a name.
expect_unseen() {
	expect_status 0 gputap record -- timeout 300 "${@:2}" \
		shell "until grep -q 'gets no names' stderr; do sleep 0.1; done"
	expect_words "warning: some GPU code gets no names: .*$1" stderr
	expect_eq "$(query '[.rows[] | select(.kernel == null).samples] | add')" "$(model_total 0)"
	expect_words "$1" report.log
	forget_samples
}

test_opencl_on_level_zero_is_told_at_once() {
	expect_unseen 'on top of Level Zero' env NEOReadDebugKeys=1 EnableLEO=1 \
		"$APP-linked" opencl start source "$SOURCE" build run twice 1
}

test_a_loader_that_the_shim_cannot_enter_is_told_at_once() {
	expect_unseen RTLD_DEEPBIND "$APP-opened" loader libze_loader.so.1 deep \
		start load "$PAIR" run gather 1 copy-and-fill
	expect_unseen ZE_ENABLE_TRACING_LAYER env ZE_ENABLE_TRACING_LAYER=0 \
		"$APP-linked" start load "$PAIR" run gather 1
}

test_a_loader_of_opencl_that_the_shim_cannot_enter_is_told_at_the_exit() {
	expect_status 0 gputap record -- env -u OPENCL_LAYERS "$APP-opened" opencl \
		loader libOpenCL.so.1 deep start load "$PAIR" run gather 1
	expect_words "gets no names: .*OpenCL without the shim's layer" stderr
}

test_a_build_that_failed_for_the_other_gpu_is_told_at_once() {
	expect_unseen 'a failed build' "$APP-linked" opencl start \
		source "#include \"$PWD/late.cl\"" gpu 1 try-build shell "echo '$SOURCE' >late.cl" \
		gpu 0 build run twice 1
}

test_a_binary_that_is_built_again_gets_no_stale_names() {
	expect_status 0 gputap record -- "$APP-linked" opencl start load "$PAIR" run gather 1 \
		drain shell 'gpuctl reset' mark again build run reduce 1
	expect_words 'built again after a launch' stderr
	expect_eq "$(query '[.rows[] | select(.kernel == null).samples] | add' --phase again)" \
		"$(model_total 0)"
}

# In the common folder of logs, an earlier test has stored the binary already.
test_a_limit_on_file_sizes_does_not_kill_the_program() {
	export GPUTAP_LOGS=$PWD
	expect_unseen 'ulimit -f' prlimit --fsize=20000 \
		"$APP-linked" start load "$PAIR" run gather 1
}

only_in_full_run a_script_with_a_level_zero_and_an_opencl_program \
	a_module_of_two_binaries \
	a_program_that_is_compiled_and_linked \
	a_build_that_failed_for_the_other_gpu_is_told_at_once \
	a_loader_of_opencl_that_the_shim_cannot_enter_is_told_at_the_exit \
	a_launch_through_an_extension_of_opencl
run_tests
