#!/bin/bash
# SPDX-License-Identifier: MIT
# What scripts rely on: time series, what JSON says of the recording, and one document in any case.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0 CPU_CLOCK=software/config=0/
readonly PROGRAM=('0 process 101 solver' '0 begin' "0 module 1 pair $A" '0 first 1'
	"0 task 1 1 $A reduce" "0 task 2 1 $A gather")

# Usage: capture FILE LINE..., with the lines that capture_tool.c describes.
capture() {
	printf '%s\n' "${PROGRAM[@]}" "${@:2}" | "$O/selftests/profile/capture_tool" 0 period=502 >"$1"
}

# Usage: json FILTER ARGUMENT...
json() {
	gputap report --format json "${@:2}" 2>stderr | jq -c "$1"
}

test_each_interval_has_its_own_times_and_its_own_first_rows() {
	capture run "0 stalls $A 0 0 $MIX 5 0x10 1" '0 timed 1 1 0 0 200 1000 400' '1 timed 1 1 0 0 100' \
		"4 stalls $A 2 0 $MIX 2 0x10 7" '4 timed 1 1 0 0 50' "4 launches 1 $A gather 9 9"
	expect_eq "$(json '[.rows[] | select(.kernel != "[idle]") | [.time_ns / 1e6, .kernel, .samples, .gpu_time_ns]]' \
		-I 200ms --by kernel run)" '[[200,"reduce",5,700],[200,null,1,null],[600,null,7,null],[600,"reduce",2,50]]'
	gputap report -I 200ms --rows 1 --format csv run 2>stderr >rows
	expect_eq "$(awk -F, '{ print $9, $NF }' rows | xargs)" 'samples time_ns 5 200000000 7 600000000'
}

# VsThreads rises by 38,400 in a ms, times the factor.
test_each_interval_has_its_own_metrics() {
	capture run "0 oa $A 1" "1 oa $A 3" "2 oa $A 5" "3 oa $A 7"
	expect_eq "$(json '[.rows[] | select(.metric == "VsThreads") | [.time_ns / 1e6, .value / 38400]]' -I 0.2s run)" \
		'[[200,400],[400,1200]]'
	gputap report -I 100ms --format csv run >rows
	expect_grep '(^|,)time_ns(,|$)' rows
}

test_an_interval_that_the_capture_cannot_give_is_refused() {
	local interval

	capture run "0 stalls $A 0 0 $MIX 5"
	for interval in 50ms 250ms; do
		expect_status 1 gputap report -I $interval --format csv run
		expect_grep 'a multiple of its slices, which have 100 ms' stderr
	done
	expect_status 2 gputap report -I 1s run
	expect_status 2 gputap report -I 1s --format folded run
	expect_status 2 gputap report -I 0s --format csv run
	import_at pair 0x80
	expect_status 1 gputap report -I 1s --format csv capture
	expect_grep 'have no times' stderr
}

test_json_describes_the_recording() {
	local release members='[.period_cycles, .duration_ns, .release]'

	release=$(gputap --version | awk '{ print $2; exit }')
	capture run "0 stalls $A 0 0 $MIX 5" '3 stop'
	expect_eq "$(json "$members" run)" "[502,300000000,\"$release\"]"
	expect_eq "$(gputap annotate --format json reduce run 2>stderr | jq -c "$members")" "[502,300000000,\"$release\"]"
	expect_eq "$(gputap diff --format json run run 2>stderr | jq -c ".recording_after | $members")" \
		"[502,300000000,\"$release\"]"
	import_at pair 0x80
	expect_eq "$(json '[.period_cycles, .period_ns, .duration_ns]' capture)" '[null,null,null]'
}

# Usage: expect_error_document STATUS PATTERN ARGUMENT...
expect_error_document() {
	expect_status "$1" gputap "${@:3}"
	expect_eq "$(jq -sc '[.[].version]' stdout)" '[1]'
	expect_grep "$2" <(jq -r .error stdout)
}

test_a_command_that_fails_prints_one_document_with_the_cause() {
	echo 'no capture' >text
	expect_error_document 1 nosuch report --format json nosuch
	expect_error_document 1 $'a"b' report --format=JSON $'a"b\xff'
	expect_error_document 1 text diff text text --form json
	expect_error_document 1 nosuch annotate --format json reduce nosuch
	expect_error_document 2 rubbish report --by rubbish --format json
	expect_error_document 2 rubbish report --rubbish --format json
	expect_error_document 2 rubbish list --json rubbish
	expect_error_document 2 rubbish stat --format json -d rubbish
	expect_error_document 1 7f:1f stat --format json -D 7f:1f.7 -d 1s
}

test_a_failure_that_leaves_the_rows_whole_is_in_the_document_too() {
	capture before "0 stalls $A 0 0 $MIX 5"
	capture after "0 stalls $A 0 0 $MIX 10"
	expect_error_document 1 "no kernel 'nosuch'" annotate --format json nosuch before
	expect_error_document 3 'grew by 100.0%' diff --format json --fail-above 5 before after
	expect_eq "$(jq .after stdout)" 10
	expect_eq "$(gputap diff --format json --fail-above 5 after before 2>stderr | jq 'has("error")')" false
}

test_the_options_of_a_program_ask_for_no_document() {
	local command

	for command in record share "stat -e $CPU_CLOCK"; do
		# shellcheck disable=SC2086 # Several words.
		gputap $command false --json >stdout 2>stderr && fail "$command succeeded"
		expect_no_grep '"version"' stdout
	done
}

# It fails at the program, or before that if this user may not count.
test_stat_prints_the_document_if_it_makes_no_file() {
	gputap stat --format json -e $CPU_CLOCK -o out nosuch --format csv >stdout 2>stderr && fail 'it succeeded'
	expect_eq "$(jq -sc 'map(has("error"))' stdout)" '[true]'
	[[ ! -e out ]]
}

test_no_part_of_a_document_for_a_file_lands_on_standard_output() {
	expect_status 1 gputap stat --format json -e $CPU_CLOCK -I 10ms -d 1s -o /dev/full
	jq . stdout
}

test_other_formats_print_no_document() {
	expect_status 1 gputap report --format json --format csv nosuch
	expect_eq "$(<stdout)" ''
	expect_status 1 gputap report -- --json
	expect_eq "$(<stdout)" ''
}

run_tests
