#!/bin/bash
# SPDX-License-Identifier: MIT
# The change between two captures in which all is known, and the gate.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0
readonly PROGRAM=('0 process 101 solver' '0 begin' "0 module 1 pair $A" '0 first 1'
	"0 task 1 1 $A reduce" "0 task 2 1 $A gather" "0 task 3 0 $A [copy]")

# Usage: capture FILE LINE..., with the lines that capture_tool.c describes.
capture() {
	printf '%s\n' "${PROGRAM[@]}" "${@:2}" | "$O/selftests/profile/capture_tool" 0 >"$1"
}

# Usage: json FILTER ARGUMENT...
json() {
	gputap diff --format json "${@:2}" 2>stderr | jq -c "$1"
}

# Usage: timed FILE SAMPLES REDUCE_NS GATHER_NS [LINE]... Two launches of reduce, and one of gather.
timed() {
	capture "$1" "0 stalls $A 0 0 $MIX $2" "0 timed 1 1 0 0 $3 100000 $3" "0 timed 2 1 0 200000 $4" "${@:5}"
}

test_time_decides_although_the_samples_say_the_opposite() {
	timed before 10 4000 1000
	timed after 20 1000 1000 '0 timed 3 1 0 300000 500'
	expect_eq "$(json '[.measure, .total_before, .total_after]' before after)" '["time",9000,3500]'
	expect_eq "$(json '[.kernels[] | [.kernel, .gpu_time_ns_before, .gpu_time_ns_after]][:3]' before after)" \
		'[["reduce",8000,2000],["[copy]",null,500],["gather",1000,1000]]'
	expect_eq "$(json '.rows[0] | [.launches_after, .mean_ns_before, .sbid_before, .sbid_after]' \
		--by kernel before after)" '[2,4000,10,20]'
	expect_status 0 gputap diff --fail-above 10 before after
	expect_eq "$(head -n 4 stdout | tr -s ' ')" "\
Kernels, by their time on the GPU:
Before After Change Launches Each launch Kernel Stalls that changed
 9 us 3.5 us -61.1% all kernels sbid +100.0%
 8 us 2 us -75.0% 2 4 us -> 1 us reduce sbid +100.0%"
	expect_grep '10 +20 +\+100.0%  mix.h:8 in reduce' stdout
}

test_one_launch_with_no_time_makes_it_cycles() {
	timed before 10 4000 1000
	timed after 20 1000 1000 "0 launches 1 $A gather 2 2"
	expect_eq "$(json '[.measure, .total_after / .total_before]' before after)" '["cycles",2]'
	expect_status 0 gputap diff before after
	expect_grep 'not compared by time' stderr
	expect_eq "$(json .measure --kernel reduce before after)" '"time"'
}

# Usage: window FILE LAUNCHES TIMED NS [LINE]... The recording ends after so many launches of reduce.
window() {
	capture "$1" "0 stalls $A 0 0 $MIX 10" "0 launches 1 $A reduce $2 $2" \
		"0 timed 1 1 0 $(seq -s ' ' -f "%.0f $4" 0 "$4" $((($3 - 1) * $4)))" "${@:5}"
}

test_time_stays_the_measure_if_only_the_last_launches_have_none() {
	window before 20 18 1000
	window after 20 19 500
	expect_status 0 gputap diff --fail-above 0 before after
	expect_grep '^ *18 us +9.5 us .* 20 +1 us -> 500 ns +reduce' stdout
	expect_grep 'warning: the times leave out 3 of the launches' stderr
	window after 20 17 500
	expect_eq "$(json .measure before after)" '"cycles"'
	expect_grep 'not compared by time' stderr
	window after 20 19 500 "0 untimed $A slow"
	expect_eq "$(json .measure --kernel reduce before after)" '"cycles"'
}

test_a_launch_that_no_count_shows_to_be_untimed_makes_it_cycles_too() {
	timed before 10 4000 1000
	timed after 10 4000 1000 "0 untimed $A copy"
	expect_eq "$(json .measure before after)" '"cycles"'
	expect_eq "$(json .measure --kernel reduce --time 0s-1s before after)" '"cycles"'
	expect_eq "$(json .measure --kernel reduce before after)" '"time"'
}

test_samples_that_have_no_launch_of_their_own_need_no_time() {
	unpack calls-O0-nodebug-loaded
	mv calls-O0-nodebug-loaded shared
	capture calls '0 module 2 shared' '0 first 2' '0 timed 1 1 0 0 100' \
		"0 stalls $A 0 0 $(($(address_of shared '^pick$') >> 3 & 0x1fffffff)) 5"
	expect_eq "$(json '[.measure, .rows[0].kernel]' calls calls)" '["time","pick"]'

	capture late '0 mark first' "0 task 4 1 $A reduce first" '0 timed 4 1 0 0 150000000' '1 mark second' \
		"1 task 5 1 $A gather second" '1 timed 5 1 0 60000000 100' "1 stalls $A 0 0 $MIX 5"
	expect_eq "$(json '[.measure, .after, .total_after]' --phase second late late)" '["time",5,100]'
}

test_in_a_part_of_a_run_the_gate_judges_each_launch() {
	window before 20 20 1000
	window after 10 10 2000
	expect_status 3 gputap diff --fail-above 5 before after
	expect_grep 'time of each launch of reduce grew by 100.0%' stderr
	capture counted-before "0 stalls $A 0 0 $MIX 10" "0 launches 1 $A reduce 20 20"
	capture counted-after "0 stalls $A 0 0 $MIX 10" "0 launches 1 $A reduce 10 10"
	expect_status 3 gputap diff --fail-above 5 counted-before counted-after

	# A whole run may do its work in fewer, longer launches.
	window before 20 20 1000 '1 end'
	window after 10 10 2000 '1 end'
	expect_status 0 gputap diff --fail-above 5 before after
	expect_status 3 gputap diff --fail-above 5 --time 0s-100ms before after
}

test_a_slower_copy_fails_the_gate_even_if_the_measure_is_cycles() {
	timed before 10 4000 1000 "0 launches 1 $A gather 2 2" '0 timed 3 1 0 300000 500'
	timed after 10 4000 1000 "0 launches 1 $A gather 2 2" '0 timed 3 1 0 300000 5000'
	expect_status 3 gputap diff --fail-above 5 --format json before after
	expect_eq "$(jq -r .measure stdout)" cycles
	expect_grep 'the time of \[copy\] grew by 900.0%' stderr
	expect_status 0 gputap diff --fail-above 5 after before
}

test_the_gate_fails_for_the_total_or_for_one_kernel() {
	timed before 10 4000 1000
	timed slower 10 4400 1100
	expect_status 0 gputap diff --fail-above 10 before slower
	expect_status 3 gputap diff --fail-above '9.9 %' before slower
	expect_grep 'time of all kernels grew by 10.0%, which is more than 9.9%' stderr

	timed traded 10 3000 1500
	expect_status 3 gputap diff --fail-above 10 --format json before traded
	expect_eq "$(grep error stderr)" \
		'gputap: error: the gate fails: the time of gather grew by 50.0%, which is more than 10%'
	expect_eq "$(jq .total_after stdout)" 7500
	expect_status 0 gputap diff --fail-above 10 --kernel reduce before traded
}

test_a_new_kernel_is_held_against_the_total_and_idle_time_against_nothing() {
	timed before 10 4000 1000
	timed after 10 1000 1000 '5 timed 3 1 0 0 1800'
	expect_status 0 gputap diff --fail-above 20 before after
	expect_status 3 gputap diff --fail-above 19 before after
	expect_grep '\[copy\] is new, and adds 20.0% to the time' stderr
}

test_the_gate_does_not_pass_for_lack_of_data() {
	timed before 10 4000 1000
	expect_status 3 gputap diff --fail-above 5 --kernel reduce --kernel nosuch before before
	expect_grep 'the gate fails for before: a filter matches nothing' stderr
	expect_status 0 gputap diff --kernel nosuch before before

	capture empty
	expect_status 3 gputap diff --fail-above 5 before empty
	expect_grep 'the gate fails for empty: it has nothing to compare' stderr
	head -c -1 before >cut.data
	expect_status 3 gputap diff --fail-above 5 before cut.data
	expect_grep 'the gate fails for cut.data: it is truncated' stderr

	capture whole "0 stalls $A 0 0 $MIX 10"
	capture lossy "0 stalls $A 3 3 $MIX 5"
	expect_status 0 gputap diff --fail-above 0 whole whole
	expect_status 3 gputap diff --fail-above 5 whole lossy
	expect_grep 'the gate fails for lossy: it lacks some samples' stderr
}

test_a_limit_that_is_no_percentage_is_refused() {
	local limit

	for limit in '' -5 5,5 five nan 5ms; do
		expect_status 2 gputap diff "--fail-above=$limit" before after
		expect_grep fail-above stderr
	done
}

# Usage: sample_lines ZEBIN LINE... Makes ZEBIN.data, with a sample at the first instruction of each.
sample_lines() {
	local addresses

	mapfile -t addresses < <(readelf -W --debug-dump=decodedline "$1" 2>/dev/null |
		awk -v lines=" ${*:2} " '$1 == "edit.cl" && index(lines, " " $2 " ") && !seen[$2]++ { print $3 }')
	import_at "$1" "${addresses[@]}"
	mv capture "$1.data"
}

# edit.sed adds two lines at the top, changes line 7, deletes line 9, and adds one after line 10.
test_lines_are_matched_through_an_edit() {
	local pairs='[.rows[] | [if .before > 0 then .line_before else 0 end, if .after > 0 then .line else 0 end]] | sort'

	unpack edit-before edit-after
	sample_lines edit-before 1 3 6 7 8 9 10 11 12
	sample_lines edit-after 3 5 8 9 10 11 12 13 14
	expect_eq "$(json "$pairs" edit-before.data edit-after.data)" \
		'[[0,12],[1,3],[3,5],[6,8],[7,9],[8,10],[9,0],[10,11],[11,13],[12,14]]'
	expect_eq "$(json "$pairs" edit-after.data edit-before.data)" \
		'[[0,9],[3,1],[5,3],[8,6],[9,7],[10,8],[11,10],[12,0],[13,11],[14,12]]'
	expect_status 0 gputap diff edit-before.data edit-after.data
	expect_grep ' edit.cl:9 in blend +line 7$' stdout
	expect_eq "$(grep -Ec ' (gone|new) ' stdout)" 2
}

test_a_line_of_a_new_kernel_was_no_line_before() {
	unpack edit-after
	sample_lines edit-after 9
	capture before "0 stalls $A 0 0 $MIX 10"
	expect_eq "$(json '[.rows[] | [.line, .line_before]]' before edit-after.data)" '[[8,8],[9,null]]'
}

run_tests
