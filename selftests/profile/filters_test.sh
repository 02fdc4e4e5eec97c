#!/bin/bash
# SPDX-License-Identifier: MIT
# What the filters choose and refuse, and the words that must mean the same in every view.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0 B=0000:83:00.0 C=0000:0a:00.0
GATHER=$(awk -F, '$1 == "pair-bmg-loaded.zebin" && $4 == "gather" { print $3; exit }' "$ZEBINS/expected.csv")

# Usage: capture FILE LINE..., with the lines that capture_tool.c describes
capture() {
	printf '%s\n' "${@:2}" | "$O/selftests/profile/capture_tool" 0 >"$1"
}

# Usage: json FILTER ARGUMENT...
json() {
	gputap report --format json "${@:2}" 2>stderr | jq -c "$1"
}

three_gpus() {
	capture gpus "0 stalls $A 0 0 0x10 1" "0 stalls $B 7 7 0x10 2" "0 stalls $C 0 0 0x10 4"
}

two_phases() {
	capture phases '0 load pair' '0 mark setup' "0 stalls $A 0 0 $GATHER 80" \
		'1 mark solve' "1 stalls $A 1 0 $MIX 20" '2 mark' "2 stalls $A 5 3 $GATHER 1"
}

test_a_device_is_matched_by_its_whole_address() {
	three_gpus
	expect_eq "$(json '[.rows[].device]' -D 3:00.0 gpus)" "[\"$A\"]"
	expect_eq "$(json '[.rows[].device]' -D 0A:00.0 gpus)" "[\"$C\"]"
	expect_status 2 gputap report -D 00.0 gpus
	expect_grep "'00.0' is not a PCI address" stderr
}

test_repeated_and_listed_devices_add_up() {
	three_gpus
	expect_eq "$(json '[.rows[].samples]' -D $A -D $C gpus)" '[4,1]'
	expect_eq "$(json '[.rows[].samples]' -D $A,$C gpus)" '[4,1]'
	expect_eq "$(json '[.rows[].samples]' -D $A -D all gpus)" '[4,2,1]'
}

test_export_of_records_takes_the_devices_that_report_takes() {
	local case

	"$O/selftests/capture/write_tool" raw=1 ips=2 second=2 >raw
	for case in '2 -D 3:00.0' '1 -D a:00.0' '3 -D 3:00.0 -D a:00.0' '3 -D 3:00.0,a:00.0'; do
		# shellcheck disable=SC2086 # Split on purpose.
		expect_eq "$(gputap export --to raw ${case#* } -o - raw | wc -c)" $((64 * ${case%% *}))
	done
	expect_status 1 gputap export --to raw -D $B -o out raw
	expect_grep "it has $A tile 0, $C tile 0" stderr
	expect_status 0 gputap export --to raw -D $A,$B -o out raw
	expect_grep "no GPU matches '$B'; it has $A tile 0, $C tile 0" stderr
}

test_the_loss_of_another_gpu_is_not_shown() {
	three_gpus
	expect_eq "$(json .lost_records -D $B gpus)" 7
	expect_grep '7 records were lost' stderr
	expect_eq "$(json .lost_records -D $A gpus)" 0
	expect_no_grep lost stderr

	"$O/selftests/capture/write_tool" second=2 gap=reset >gap
	expect_eq "$(json '.gaps | length' -D $A gap) $(json '.gaps | length' -D $C gap)" '1 0'
}

test_repeated_phases_kernels_and_times_add_up() {
	two_phases
	expect_eq "$(json '[.rows[].samples]' --phase setup --phase solve phases)" '[80,20]'
	expect_eq "$(json '[.rows[].samples]' --kernel gather --kernel reduce phases)" '[81,20]'
	expect_eq "$(json '[.rows[].samples]' --time -0.1s --time 0.2s- phases)" '[81]'
}

test_the_same_samples_have_the_same_share_under_each_filter() {
	local filter

	two_phases
	for filter in --phase=solve --kernel=reduce --time=0.1s-0.2s; do
		expect_status 0 gputap report $filter phases
		expect_grep '^Samples: +20$' stdout
		expect_grep '^100.0% +20 ' stdout
	done
}

test_a_kernel_has_no_part_of_the_totals() {
	local view

	capture both '0 load pair' "0 stalls $A 0 0 $MIX 20" "0 oa $A busy" "0 count $A 5"
	expect_eq "$(json '[.totals.records, .rows[0].samples]' both)" '[10,20]'
	expect_eq "$(json '[.totals, .rows[0].samples]' --kernel reduce both)" '[null,20]'
	expect_grep '--kernel cannot apply to OA metrics and counters.*left out' stderr
	expect_status 2 gputap report --only totals --kernel reduce both

	capture totals "0 oa $A busy"
	for view in report 'report --format html' 'export --to perfetto -o out'; do
		# shellcheck disable=SC2086 # Split on purpose.
		expect_status 1 gputap $view --kernel nosuch totals
		expect_grep 'error: --kernel cannot apply' stderr
		[[ ! -s stdout && ! -e out ]]
	done
}

test_a_filter_that_cannot_apply_is_refused() {
	"$O/selftests/capture/write_tool" bare=1 |
		gputap import --from stall-raw --layout xe2 --raw -o imported -
	expect_status 1 gputap report --time 1s-2s imported
	expect_grep 'have no times' stderr
	expect_status 2 gputap export --to raw --phase solve -o out imported
	expect_status 2 gputap export --to pprof --tile 0 -o out imported
	expect_status 2 gputap report --format html --only stall imported
	expect_grep 'html always shows both' stderr
}

test_a_filter_that_matches_nothing_says_what_there_is() {
	two_phases
	expect_status 0 gputap report --phase sovle --phase setup -D $A,$B --time 5s- --time -1s phases
	expect_grep "phases: no phase matches 'sovle'; choose from setup, solve$" stderr
	expect_grep "no GPU matches '$B'; choose from $A$" stderr
	expect_grep 'nothing was recorded from 5.000 s on; the end is at 0.300 s' stderr
	expect_eq "$(grep -c warning stderr)" 3
	expect_status 0 gputap report --kernel nosuch phases
	expect_grep "no kernel with samples matches 'nosuch'; choose from (gather, reduce|reduce, gather)$" stderr
}

test_a_comma_in_a_time_is_refused_as_such() {
	local time

	two_phases
	for time in 1,5s 0,5s 1,5s-2s 1s-2,5s 1,500ms-; do
		expect_status 2 gputap report --time $time phases
		expect_grep 'has a comma; write a fraction with a point' stderr
	done
	expect_status 2 gputap report --time 1s,2s phases
	expect_grep "takes FROM-TO, such as 1s-2.5s, not '1s,2s'" stderr
}

# The GPU is opened after the options are read, so an error about it shows that they were accepted.
test_cycles_are_read_as_gputap_prints_them() {
	local period

	expect_status 1 gputap record --period '1,757 cycles' -D rubbish
	expect_grep "'rubbish' is neither" stderr
	expect_status 2 gputap record --period '9,223,372,036,854,775,808 cycles'
	expect_grep "'9223372036854775808 cycles' is too large" stderr
	for period in '1,75 cycles' '1,7570 cycles' '0,757 cycles' '1,757 ns'; do
		expect_status 2 gputap record --period "$period"
		expect_grep "'$period' has a comma" stderr
	done
}

test_duration_is_the_time_that_was_recorded() {
	capture short "3 stalls $A 0 0 0x10 1" '22 stop'
	expect_status 0 gputap report short
	expect_grep '^Duration: 2.2 s$' stdout
	expect_status 0 gputap report --time 2s- short
	expect_grep '^Duration: 200 ms$' stdout
}

# The recording begins 5 s after its machine booted, and has a report each ms.
test_the_time_of_an_imported_recording_counts_from_its_start() {
	"$O/selftests/capture/recording_tool" samples=2000 | gputap import --from xe-perf -o imported -
	expect_eq "$(json .records --time -3s imported)" 2000
	expect_eq "$(json .records --time 3s- imported)" 0
}

# The unit's counters ran on across a report that it dropped, so no time is lost.
test_lost_means_that_the_totals_leave_out_time() {
	local tool=$O/selftests/capture/recording_tool

	"$tool" samples=2 lose_report=1 | gputap import --from xe-perf -o dropped -
	expect_eq "$(json '[.lost_reports, .rows[0].state]' dropped)" '[1,"not measured"]'
	"$tool" samples=2 lose_buffer=1 | gputap import --from xe-perf -o lost -
	expect_eq "$(json '[.lost_buffers, .rows[0].state]' lost)" '[1,"lost"]'
}

# Usage: page_data FILTER CAPTURE
page_data() {
	gputap report --format html "$2" | sed -n 's/.*id="data">\(.*\)<\/script>$/\1/p' | jq -c "$1"
}

test_an_idle_gpu_has_no_value_on_the_page() {
	local busy='.series[] | select(.name == "GpuBusy")'

	capture partly "0 oa $A busy" "1 oa $A idle" "2 oa $A idle" "3 oa $A busy"
	expect_eq "$(page_data "$busy | [.state, (.values[] | type)]" partly)" \
		'["measured","number","null","null","number"]'
	expect_eq "$(page_data '[.idle[] | .from, .to]' partly)" '[100000000,300000000]'
	capture idle "0 oa $A idle" "1 oa $A idle"
	expect_eq "$(page_data "$busy | [.state, .values]" idle)" '["idle",[null,null]]'
	expect_eq "$(json '.rows[] | select(.metric == "GpuBusy") | .state' idle)" '"idle"'
}

# Both files are called mix.h, and the second build lies in another folder.
test_diff_keys_lines_by_path_as_report_does() {
	local ip

	ip=$(awk -F, '$1 == "pair-bmg-loaded.zebin" && $4 == "reduce" && $7 == "pair.cl" && $8 == 22 { print $3; exit }' \
		"$ZEBINS/expected.csv")
	rename pair pair.cl a/mix.h >alike
	capture before '0 load alike' "0 stalls $A 0 0 $MIX 20 $ip 3"
	rename alike /src /new >moved
	capture after '0 load moved' "0 stalls $A 0 0 $MIX 10 $ip 5"
	expect_eq "$(gputap diff --format csv before after | tail -n +2 | cut -d, -f1-6 | xargs)" \
		'reduce,/new/mix.h,8,20,10,-10 reduce,/new/a/mix.h,22,3,5,2'
	expect_eq "$(json '[.rows[].file]' --by line after)" '["/new/mix.h","/new/a/mix.h"]'
}

test_the_launches_of_the_whole_run_are_not_shown_for_a_part_of_it() {
	local filter

	story run 'load 1 1 pair' 'mark solve' "sample $MIX 5" 'launches reduce 7'
	expect_eq "$(json '[.rows[] | .samples, .launches]' --by kernel --kernel reduce run)" '[5,7]'
	for filter in --phase=solve --time=0-; do
		expect_eq "$(json '[.rows[] | .samples, .launches]' --by kernel $filter run)" '[5,null]'
		expect_status 0 gputap report --by kernel $filter run
		expect_no_grep Launches stdout
	done
}

test_an_empty_result_is_blamed_on_its_true_cause() {
	capture totals "0 oa $A busy" '9 stop'
	expect_status 0 gputap report --time 0.5s-0.6s totals
	expect_grep 'needs two reports and fewer are of that phase and time$' stderr
	expect_status 0 gputap report --format folded --kernel reduce totals
	expect_grep 'no samples: stalls were not recorded' stderr

	two_phases
	expect_status 0 gputap report --time 10ms-50ms phases
	expect_grep 'no samples: .* takes only the slices that end within it$' stderr
}

test_every_view_of_totals_warns_once_of_what_they_lack() {
	local view

	"$O/selftests/capture/recording_tool" samples=20 lose_buffer=5 |
		gputap import --from xe-perf -o lost -
	capture beats "0 count $A 5"
	for view in report 'report --format html' 'export --to perfetto -o -'; do
		# shellcheck disable=SC2086 # Split on purpose.
		expect_status 0 gputap $view lost beats beats
		expect_eq "$(grep -c 'the OA unit lost its whole buffer 1 time' stderr)" 1
		expect_eq "$(grep -c '1 reading of a counter is left out' stderr)" 1
	done
}

test_diff_says_which_capture_lacks_samples_and_blames_no_period() {
	three_gpus
	two_phases
	expect_status 0 gputap diff -D $B gpus phases
	expect_grep 'warning: gpus: 7 records were lost' stderr
	expect_grep 'warning: phases: there are no samples' stderr
	expect_no_grep 'different periods' stderr

	"$O/selftests/capture/write_tool" period=251 >faster
	expect_status 0 gputap diff gpus faster
	expect_grep 'different periods' stderr
}

run_tests
