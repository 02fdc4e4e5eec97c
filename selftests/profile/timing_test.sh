#!/bin/bash
# SPDX-License-Identifier: MIT
# The times and shapes of launches, from captures in which each is known.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0 B=0000:83:00.0
readonly TIMES='[.rows[] | [.kernel, .timed, .gpu_time_ns]]'
readonly PROGRAM=('0 process 101 solver' '0 begin' "0 module 1 pair $A" '0 first 1'
	"0 task 1 1 $A reduce setup" "0 task 2 1 $A gather solve" "0 task 3 0 $A [copy] solve")

# Usage: capture FILE LINE..., with the lines that capture_tool.c describes
capture() {
	printf '%s\n' "${@:2}" | "$O/selftests/profile/capture_tool" 0 >"$1"
}

# Usage: json FILTER ARGUMENT...
json() {
	gputap report --format json "${@:2}" 2>stderr | jq -c "$1"
}

# The copy overlaps the second gather. The pauses are of 800, 99,998,600 and 500 ns.
two_kernels() {
	capture "$1" "${PROGRAM[@]}" "0 stalls $A 0 0 $MIX 5" '0 timed 1 1 0 0 200 1000 400' \
		'1 timed 2 1 0 0 1000 1500 1000' '1 timed 3 2 0 2000 3000' "${@:2}"
}

test_a_kernel_has_total_mean_and_spread_beside_copies_and_idle_time() {
	two_kernels run
	expect_eq "$(json "$TIMES" --by kernel run)" \
		'[["reduce",2,600],["[idle]",3,99999900],["[copy]",1,3000],["gather",2,2000]]'
	expect_eq "$(json '.rows[0] | [.samples, .mean_ns, .stddev_ns, .min_ns, .max_ns]' --by kernel run)" \
		'[5,300,100,200,400]'
	expect_eq "$(json '[.rows[] | [.pid, .gpu_time_ns]]' --by process run)" '[[101,5600]]'
}

# 2, 4, 4, 4, 5, 5, 7 and 9 have the mean 5 and the standard deviation 2.
test_the_spread_is_that_of_all_launches_of_a_row() {
	capture run "${PROGRAM[@]}" "0 task 4 1 $A reduce solve" '0 timed 1 1 0 0 2000 0 4000 0 4000' \
		'0 timed 4 2 0 0 4000 0 5000 0 5000 0 7000 0 9000'
	expect_eq "$(json '[.rows[] | .timed, .mean_ns, .stddev_ns]' --by kernel run)" '[8,5000,2000]'
}

test_each_filter_narrows_the_times() {
	two_kernels run
	expect_eq "$(json "$TIMES" --by kernel --kernel gather run)" '[["gather",2,2000]]'
	expect_eq "$(json "$TIMES" --by kernel --phase solve run)" \
		'[["[copy]",1,3000],["gather",2,2000],["[idle]",1,500]]'
	expect_eq "$(json "$TIMES" --by kernel --time 0-50ms run)" '[["[idle]",1,800],["reduce",2,600]]'
	expect_eq "$(json "$TIMES" --by kernel -D $B run)" '[]'
	expect_eq "$(json "$TIMES" --by kernel --pid 102 run)" '[]'
}

test_a_launch_that_two_captures_hold_counts_once() {
	two_kernels first
	two_kernels second '2 timed 2 1 0 0 7'
	expect_eq "$(json "$TIMES" --by kernel --kernel gather first second first)" '[["gather",3,2007]]'
}

test_a_launch_with_no_time_leaves_idle_time_unknown() {
	two_kernels run "1 untimed $A the-cause"
	expect_eq "$(json '[.rows[].kernel]' --by kernel run)" '["reduce","[copy]","gather"]'
	expect_grep the-cause stderr
}

test_a_kernel_has_its_most_frequent_shape() {
	capture run "${PROGRAM[@]}" '0 shape 512 32' "0 launches 1 $A reduce 4 4" '0 shape 1024 64' \
		"0 launches 1 $A reduce 3 3 setup" "0 launches 1 $A reduce 3 3 solve"
	expect_eq "$(json '[.rows[] | .launches, .items, .group_items, .shape_launches]' --by kernel run)" \
		'[10,"1024x1x1","64x1x1",6]'
}

run_tests
