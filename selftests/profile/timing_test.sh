#!/bin/bash
# SPDX-License-Identifier: MIT
# The times and shapes of launches, from captures in which each is known.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0 B=0000:83:00.0
readonly TIMES='[.rows[] | [.kernel, .timed, .gpu_time_ns]]'
readonly PROGRAM=('0 process 101 solver' '0 begin' "0 module 1 pair $A" '0 first 1'
	"0 task 1 1 $A reduce setup" "0 task 2 1 $A gather solve" "0 task 3 0 $A [copy] solve")

# Usage: capture FILE LINE..., with the lines that capture_tool.c describes. FLAGS=2 keeps OA reports.
capture() {
	printf '%s\n' "${@:2}" | "$O/selftests/profile/capture_tool" 0 "flags=${FLAGS:-0}" >"$1"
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
	expect_status 0 gputap report --by kernel run
	expect_grep ' 1024x1x1 +64x1x1 +reduce$' stdout
}

test_the_table_of_times_comes_first_and_marks_what_it_lacks() {
	two_kernels run "1 launches 1 $A gather 5 5"
	expect_status 0 gputap report --by kernel run
	expect_eq "$(sed -n '/^GPU time/,$p' stdout | head -9 | tr -s ' ')" "\
GPU time Timed Mean Spread Min Max Kernel
 100 ms 3 33.3 ms 141.4% 500 ns 100 ms [idle]
 3 us 1 3 us 3 us 3 us [copy]
 2 us *2 1 us 0.0% 1 us 1 us gather
 600 ns 2 300 ns 33.3% 200 ns 400 ns reduce
* Further launches of this kernel have no time.

 Share Samples Kernel Leading stall
100.0% 5 reduce sbid 100.0%"
	expect_no_grep 'record --timing' stdout

	capture untimed "${PROGRAM[@]}" "0 stalls $A 0 0 $MIX 5"
	expect_status 0 gputap report --by kernel untimed
	expect_grep 'record --timing' stdout
}

test_a_timed_launch_takes_under_16_bytes() {
	capture empty "${PROGRAM[@]}"
	capture full "${PROGRAM[@]}" "$(awk 'BEGIN { for (i = 0; i < 20000; i++)
		printf "%d timed %d %d %d %d %d\n", i / 20, 1 + rand() * 3, 1 + rand() * 8, rand() * 1000,
			rand() * 1e8, rand() * 1e7 }')"
	expect_eq "$(json '[.rows[] | select(.kernel != "[idle]") | .timed] | add' --by kernel full)" 20000
	(($(stat -c %s full) - $(stat -c %s empty) < 16 * 20000))
}

# Reports come each 10 ms. VsThreads rises by 2 in each of the 19,200 ticks of a ms, times the factor.
# Each launch lies 5 ms within its step, and so has 8 pairs of reports.
readonly METRICS='[.rows[] | select(.metric == "VsThreads") | [.kernel, .value, .alone_ns, .coverage]]'
readonly TWO_RATES=("${PROGRAM[@]}" "0 oa $A 3" '0 timed 1 1 0 5000000 90000000' "1 oa $A 5"
	'1 timed 2 1 0 5000000 90000000')

test_each_kernel_has_the_metrics_of_the_time_in_which_it_ran_alone() {
	FLAGS=2 capture run "${TWO_RATES[@]}" '1 timed 3 2 0 42000000 15000000'
	expect_eq "$(json "$METRICS" --by kernel --only totals run)" \
		"[[null,$((38400 * 800)),null,null],[\"gather\",$((38400 * 5 * 60)),60000000,\"some\"],\
[\"reduce\",$((38400 * 3 * 80)),80000000,\"some\"]]"
	expect_eq "$(json "$METRICS" --kernel reduce run run)" "[[\"reduce\",$((38400 * 3 * 80)),80000000,\"some\"]]"
	expect_eq "$(<stderr)" ''
	expect_eq "$(json '[.rows[].kernel] | unique' --by kernel --phase solve --only totals run)" '[null,"gather"]'
	expect_status 0 gputap report --kernel reduce run
	expect_grep '^Kernel reduce, in the 88.9% of its 90 ms in which it ran alone' stdout
}

test_a_kernel_that_oa_cannot_tell_apart_has_no_number() {
	FLAGS=2 capture short "${PROGRAM[@]}" "0 oa $A 3" '0 timed 1 1 0 1000000 8000000 10010000 9980000'
	expect_eq "$(json "$METRICS" --kernel reduce short)" '[["reduce",null,0,"too coarse"]]'
	expect_status 0 gputap report --kernel reduce short
	expect_grep 'no values: a period of 10 ms is too coarse' stdout
	expect_no_grep VsThreads stdout

	FLAGS=2 capture overlapped "${TWO_RATES[@]}" '0 timed 2 2 0 0 99000000'
	expect_eq "$(json "$METRICS" --kernel reduce overlapped)" '[["reduce",null,0,"never alone"]]'
	FLAGS=2 capture stranger "${TWO_RATES[@]}" "0 busy $A 50000" "0 watch $A 50000"
	expect_eq "$(json "$METRICS" --kernel reduce stranger)" '[["reduce",null,0,"never alone"]]'
	FLAGS=2 capture untimed "${TWO_RATES[@]}" "0 untimed $A why"
	expect_eq "$(json "$METRICS" --kernel reduce untimed)" '[["reduce",null,0,"untimed"]]'
}

test_summed_reports_count_for_a_launch_that_outlasts_their_slice() {
	capture run "${PROGRAM[@]}" "0 oa $A 1" "1 oa $A 7" "2 oa $A 1" '0 timed 1 1 0 50000000 200000000'
	expect_eq "$(json "$METRICS" --kernel reduce run)" "[[\"reduce\",$((38400 * 7 * 100)),100000000,\"some\"]]"
}

# Usage: slices TRACE. Prints the number and name of its track, its name and its times, for each.
slices() {
	decode_perfetto "$1" | awk '
		/: / { key = $1; sub(/^[^:]*: "?/, ""); sub(/"$/, ""); field[key] = $0 }
		/^}/ {
			track = field["track_uuid:"]
			if ("uuid:" in field)
				title[field["uuid:"]] = field["name:"] " " title[field["parent_uuid:"]]
			if (field["type:"] == "TYPE_SLICE_BEGIN")
				open[track] = field["name:"] " " field["timestamp:"]
			if (field["type:"] == "TYPE_SLICE_END")
				print number[track] ? number[track] : number[track] = ++tracks,
					title[track] open[track] "-" field["timestamp:"]
			delete field
		}'
}

test_perfetto_has_a_slice_for_each_launch_and_none_overlap_on_a_track() {
	capture run "${PROGRAM[@]}" '0 timed 1 1 0 100 200 300 50' '0 timed 2 1 0 250 500' \
		'0 process 102 other' "0 task 4 0 $B [fill]" '0 timed 4 1 0 400 10'
	gputap export --to perfetto -o trace run 2>stderr
	expect_eq "$(slices trace)" "\
1 queue 1 of $A solver (101) on node reduce 100-300
2 queue 1 of $A solver (101) on node gather 250-750
1 queue 1 of $A solver (101) on node reduce 300-350
3 queue 1 of $B other (102) on node [fill] 400-410"
}

run_tests
