#!/bin/bash
# SPDX-License-Identifier: MIT
# How the samples of a kernel are split among its callers, from captures in which all is known.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0 B=0000:83:00.0
readonly ROWS='[.rows[] | [.stack, .samples, .launches, .split]]'
readonly PROGRAM=('0 process 101 solver' '0 begin' "0 module 1 pair $A" '0 first 1')
# As from a recorder, these come last.
readonly STACKS=('9 stack 3 0 main /src/app.c 40' '9 stack 1 3 prepare /src/app.c 10'
	'9 stack 4 3 _ZN6Solver4stepEv /src/app.c 20' '9 stack 2 4 submit /usr/lib/libsycl.so 0')
readonly PREPARE='"main;prepare"' STEP='"main;Solver::step();submit"'
readonly ONE_AND_THREE=('0 from 1' "0 launches 1 $A reduce 1 1" '0 from 2' "0 launches 1 $A reduce 3 3")

# Usage: capture FILE LINE..., with the lines that capture_tool.c describes.
capture() {
	printf '%s\n' "${PROGRAM[@]}" "${@:2}" "${STACKS[@]}" | "$O/selftests/profile/capture_tool" 0 >"$1"
}

# Usage: json FILTER ARGUMENT...
json() {
	gputap report --by caller --format json "${@:2}" 2>stderr | jq -c "$1"
}

test_a_single_caller_has_all_samples_and_no_mark() {
	capture run '0 from 2' "0 launches 1 $A reduce 3 3" "0 stalls $A 0 0 $MIX 7"
	expect_eq "$(json "$ROWS" run)" "[[$STEP,7,3,null]]"
	expect_eq "$(json '.rows[0] | [.kernel, .caller, .caller_file, .caller_line]' run)" \
		'["reduce","Solver::step()","/src/app.c",20]'
	expect_no_grep 'estimate|record -g' stderr
}

test_without_times_the_split_is_by_launches_and_marked_in_every_view() {
	capture run "${ONE_AND_THREE[@]}" "0 stalls $A 0 0 $MIX 40"
	expect_eq "$(json "$ROWS" run)" "[[$STEP,30,3,\"estimate\"],[$PREPARE,10,1,\"estimate\"]]"
	expect_grep 'estimated caller.*--timing' stderr
	expect_status 0 gputap report --by caller run
	expect_eq "$(sed -n '/Share/,$p' stdout | tr -s ' ')" "\
 Share Samples Launches Caller Kernel
~75.0% 30 3 #1 Solver::step() reduce
~25.0% 10 1 #2 prepare reduce
~ An estimate: the kernel's samples are split by the number of launches.

#1 main (app.c:40) > Solver::step() (app.c:20) > submit
#2 main (app.c:40) > prepare (app.c:10)"
	expect_eq "$(gputap report --format folded run 2>stderr)" "\
main;Solver::step();submit;[estimate] reduce;mix_step;mix.h:8;sbid 30
main;prepare;[estimate] reduce;mix_step;mix.h:8;sbid 10"

	gputap export --to pprof -o profile run 2>stderr
	HOME=$PWD go tool pprof -traces -lines profile | sed -n '/ 10 /,/main/p' | xargs >trace
	expect_eq "$(sed 's/ (inline)//g' trace)" \
		'10 mix_step /src/mix.h:8 [estimate] reduce prepare /src/app.c:10 main /src/app.c:40'
}

test_other_keys_are_as_without_stacks() {
	capture run "${ONE_AND_THREE[@]}" "0 stalls $A 0 0 $MIX 40"
	expect_eq "$(json '[.rows[] | [.samples, .launches]]' --by kernel run)" '[[40,4]]'
	expect_no_grep estimate stderr
}

# Rounding each count alone would give all of them to the larger caller.
test_single_samples_are_shared_out_in_the_right_parts() {
	local ips=() i

	for i in {0..39}; do
		ips+=($((MIX - i)) 1)
	done
	capture run "${ONE_AND_THREE[@]}" "0 stalls $A 0 0 ${ips[*]}"
	expect_eq "$(json '[.rows[].samples]' run)" '[30,10]'
}

# In the first slice prepare runs for 10 ms and step for 30; in the second only step. The third has
# samples that came late, and goes by the whole: 10 ms and 90 ms.
test_with_times_each_slice_is_split_by_the_time_within_it() {
	capture run "${ONE_AND_THREE[@]}" "0 task 1 1 $A reduce" '0 timed 1 1 1 0 10000000' \
		'0 timed 1 1 2 70000000 60000000' '1 timed 1 1 2 40000000 15000000 60000000 15000000' \
		"0 stalls $A 0 0 $MIX 40" "1 stalls $A 1 0 $MIX 100" "2 stalls $A 2 0 $MIX 20"
	expect_eq "$(json "$ROWS" run)" "[[$STEP,148,3,\"time\"],[$PREPARE,12,1,\"time\"]]"
	expect_eq "$(json '[.rows[].gpu_time_ns]' run)" '[90000000,10000000]'
	expect_eq "$(json '[.rows[] | [.stack, .samples]]' --time 100ms-200ms run)" "[[$STEP,100]]"
	expect_no_grep estimate stderr
}

# The launch from prepare ends 5 ms before the slice in which its samples arrive.
test_the_first_launch_after_a_pause_keeps_its_share() {
	capture run '0 from 1' "0 launches 1 $A reduce 1 1" '0 from 2' "0 launches 1 $A reduce 1 1" \
		"0 task 1 1 $A reduce" '0 timed 1 1 1 94000000 1000000' '1 timed 1 1 2 0 3000000' \
		"1 stalls $A 0 0 $MIX 40"
	expect_eq "$(json "$ROWS" run)" "[[$STEP,30,1,\"time\"],[$PREPARE,10,1,\"time\"]]"
}

test_a_launch_with_no_time_makes_the_split_an_estimate() {
	capture run "${ONE_AND_THREE[@]}" "0 task 1 1 $A reduce" '0 timed 1 1 1 0 10000000' \
		"0 untimed $A why" "0 stalls $A 0 0 $MIX 40"
	expect_eq "$(json '[.rows[] | .samples, .split]' run)" '[30,"estimate",10,"estimate"]'
}

# The program was killed in the launch from step, and so gave neither its time nor a warning.
test_a_slice_in_which_only_an_unfinished_launch_ran_is_an_estimate() {
	capture run '0 from 1' "0 launches 1 $A reduce 1 1" '0 from 2' "0 launches 1 $A reduce 1 1" \
		"0 task 1 1 $A reduce" '0 timed 1 1 1 0 10000000' "0 stalls $A 0 0 $MIX 10" "2 stalls $A 1 0 $MIX 40"
	expect_eq "$(json "$ROWS" run)" "[[$PREPARE,30,1,\"estimate\"],[$STEP,20,1,\"estimate\"]]"
}

test_an_estimate_goes_by_the_launches_of_the_same_phase_and_gpu() {
	capture run '0 mark setup' '0 from 1' "0 launches 1 $A reduce 1 1 setup" "0 stalls $A 0 0 $MIX 50" \
		'1 mark solve' '0 from 2' "1 launches 1 $A reduce 9 9 solve" "1 stalls $A 1 0 $MIX 20" \
		'0 from 1' "1 launches 1 $B reduce 9 9 solve"
	expect_eq "$(json '[.rows[] | [.stack, .samples]]' -D $A run)" "[[$PREPARE,50],[$STEP,20]]"
}

test_each_process_has_its_own_callers() {
	capture run '0 from 1' "0 launches 1 $A reduce 1 1" "0 busy $A 90000" "0 watch $A 0" \
		"0 stalls $A 0 0 $MIX 50" '0 process 102 other' '0 begin' "0 module 2 pair $A" '0 first 2' \
		'0 from 2' "0 launches 2 $A reduce 9 9" "1 watch $A 0" "2 watch $A 0" "3 busy $A 90000" \
		"3 watch $A 0" "3 stalls $A 1 0 $MIX 20"
	expect_eq "$(json "$ROWS" run)" "[[$PREPARE,50,1,null],[$STEP,20,9,null]]"
	expect_eq "$(json "$ROWS" --sum all run)" "[[$PREPARE,50,1,null],[$STEP,20,9,null]]"
}

test_equal_stacks_of_two_captures_are_one_row() {
	capture first "${ONE_AND_THREE[@]}" "0 stalls $A 0 0 $MIX 40"
	printf '%s\n' "${PROGRAM[@]}" '0 from 7' "0 launches 1 $A reduce 2 2" "0 stalls $A 0 0 $MIX 5" \
		'0 stack 1 0 main /src/app.c 40' '0 stack 7 1 prepare /src/app.c 10' |
		"$O/selftests/profile/capture_tool" 0 host=other boot=2 run=2 >second
	expect_eq "$(json "$ROWS" --sum all first second first)" \
		"[[$STEP,30,3,\"estimate\"],[$PREPARE,15,3,\"estimate\"]]"
}

test_a_stack_that_is_missing_or_calls_itself_is_unknown() {
	capture run '0 from 1' "0 launches 1 $A reduce 1 1" '0 from 8' "0 launches 1 $A reduce 2 2" \
		'0 from 9' "0 launches 1 $A reduce 1 1" '0 stack 9 9 loop x 1' "0 stalls $A 0 0 $MIX 40"
	expect_eq "$(json "$ROWS" run)" "[[null,30,3,\"estimate\"],[$PREPARE,10,1,\"estimate\"]]"
}

test_a_name_stays_text() {
	capture run '0 from 8' "0 launches 1 $A reduce 1 1" $'0 stack 8 0 a;\e[2J \e.c 1' "0 stalls $A 0 0 $MIX 4"
	expect_eq "$(gputap report --format folded run)" 'a,\x1b[2J;reduce;mix_step;mix.h:8;sbid 4'
	expect_status 0 gputap report --by caller run
	expect_no_grep $'\e' stdout
}

test_with_no_stacks_the_view_has_the_kernels_and_says_what_adds_the_rest() {
	printf '%s\n' "${PROGRAM[@]}" "0 launches 1 $A reduce 2 2" "0 stalls $A 0 0 $MIX 5" |
		"$O/selftests/profile/capture_tool" 0 >run
	expect_eq "$(json "$ROWS" run)" '[[null,5,2,null]]'
	expect_grep "no callers; 'gputap record -g'" stderr
	expect_status 2 gputap record -g -d 1s
	expect_grep 'GPUTAP_STACKS=1' stderr
	expect_status 2 gputap record -g --no-shim -- true
}

run_tests
