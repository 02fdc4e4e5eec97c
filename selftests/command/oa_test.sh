#!/bin/bash
# SPDX-License-Identifier: MIT
# The command with OA, on xe (GPU 0) and i915 (GPU 1).
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

readonly OWN_SETS=$TOP/selftests/data/own-sets.xml

setup() {
	on_exit 'gpuctl -g 0 reset && gpuctl -g 1 reset'
}

# Usage: expect_rate CSV METRIC PER_TICK. The metric and the frequency are the model's.
expect_rate() {
	awk -F, -v metric="$2" -v rate="$3" '
		{ value[$1] = $2 }
		END {
			ticks = value["GpuTime"] * 0.0192
			exit !(ticks > 1e5 && (value[metric] / ticks - rate) ^ 2 < 1e-8 &&
			       (value["AvgGpuCoreFrequency"] - 1.95e9) ^ 2 < 1e8)
		}' "$1" || fail "$2 is not $3 a tick at 1,950 MHz: $(<"$1")"
}

has_reported() {
	(($(gpuctl -g "$1" oa-produced) > 100))
}

test_stat_prints_named_metrics_with_units() {
	expect_status 3 gputap stat -e oa:ComputeBasic -- sh -c 'sleep 0.1; exit 3'
	expect_grep "^ComputeBasic on $GPU0" stdout
	expect_grep "^ComputeBasic on $GPU1" stdout
	expect_grep ' 1,9(49|50),[0-9]{3},[0-9]{3} hz +AvgGpuCoreFrequency$' stdout
	expect_grep 'seconds elapsed' stdout
	expect_narrow stdout
	expect_eq "$(<stderr)" ''
}

# VsThreads is A1 on Tiger Lake.
test_stat_takes_single_metrics_and_intervals() {
	gpuctl -g 1 oa-rate 1 77
	gputap stat -D "$GPU1" -e oa:RenderBasic:VsThreads,GpuTime,AvgGpuCoreFrequency -d 300ms --format csv -o totals
	expect_eq "$(cut -d, -f1,3 totals | xargs)" 'metric,unit VsThreads,threads GpuTime,ns AvgGpuCoreFrequency,hz'
	expect_rate totals VsThreads 77

	stat_until GpuTime intervals -D "$GPU0" -e oa:RenderBasic:GpuTime -I 300ms --direct --format json
	# The intervals add up to all pairs of reports, which lie 16,384 ticks apart.
	jq -e '([.rows[].value] | add) as $ns | (.rows | length) >= 3 and $ns >= 6e8 and
		(($ns - (.records - 1) * 16384 / 0.0192) | fabs) < 10' intervals || fail "$(<intervals)"
}

# A total may exceed its time by a period of 0.85 ms at each end. Its stream runs 40 ms longer.
test_stats_totals_cover_the_time_that_it_prints() {
	local options stat=(gputap stat -D "$GPU0" -e oa:RenderBasic:GpuTime --format json)

	for options in '-d 100ms' '-d 100ms --direct' '-- true'; do
		# shellcheck disable=SC2086 # Several words.
		"${stat[@]}" $options >totals
		jq -e '.rows[0].value - .duration_ns | fabs < 5e6' totals || fail "$options: $(<totals)"
	done

	"${stat[@]}" -I 250ms -d 1s >totals
	jq -e '[foreach .rows[] as $row (0; . + $row.value; . - $row.time_ns | fabs < 5e6)] | all' totals ||
		fail "$(<totals)"
}

# After a delay of 1 ns, no stream can be open in time. How long the open takes is known only roughly.
test_after_a_delay_the_totals_and_a_gap_cover_the_time() {
	local delay

	for delay in 1s 1ns; do
		gputap stat -D "$GPU0" -e oa:RenderBasic:GpuTime --format json -d 1s --delay $delay >totals
		jq -e '.rows[0].value + ([.gaps[] | .to_ns - .from_ns] | add) > .duration_ns - 5e6' totals ||
			fail "$delay: $(<totals)"
	done
	expect_eq "$(jq -r '.gaps[].cause' totals)" 'it opened after the delay was over'
}

# GPGPU_THREADGROUP_COUNT is PEC0 on Lunar Lake.
test_record_puts_stalls_oa_and_counters_in_one_capture() {
	gpuctl oa-rate 0 55
	gputap record -D "$GPU0" -e stall -e oa:RenderBasic,actual-frequency -d 300ms
	GPUTAP_METRICS=/nowhere gputap report --only=totals --format csv >totals
	expect_rate totals GPGPU_THREADGROUP_COUNT 55
	expect_grep '^actual-frequency,1950(\.0*)?,MHz' totals
	expect_status 0 gputap report
	expect_grep ' 0x1000 ' stdout
	expect_grep ' GpuTime$' stdout
}

test_recordings_go_to_and_from_igt() {
	local case gpu driver metric rate cards recorder

	for case in 0:xe:GPGPU_THREADGROUP_COUNT:1 1:i915:VsThreads:2; do
		IFS=: read -r gpu driver metric rate <<<"$case"
		cards=("/sys/bus/pci/devices/$(gpuctl -g "$gpu" address)"/drm/card*)
		gputap record -D "${cards[0]##*/}" -e oa:RenderBasic --raw -d 200ms -o ours
		gputap report --format csv ours >totals
		expect_rate totals "$metric" "$rate"
		gputap export --to "$driver-perf" -o exported ours
		"$driver-perf-reader" -c AvgGpuCoreFrequency exported >values
		expect_grep 'AvgGpuCoreFrequency: 19(49|50)[0-9]{6}$' values

		env --default-signal=INT "$driver-perf-recorder" -d "${cards[0]##*card}" -m RenderBasic -p 0.001 -o theirs &
		recorder=$!
		wait_for has_begun_on "$gpu"
		kill -INT $recorder
		wait $recorder
		gputap import --from "$driver-perf" -o imported theirs
		gputap report --format csv imported >totals
		expect_rate totals "$metric" "$rate"
	done
}

has_begun_on() {
	[[ $(gpuctl -g "$1" oa-enabled) == 1 ]] && has_reported "$1"
}

test_list_shows_sets_metrics_and_streams() {
	start a -D "$GPU1" -e oa:ComputeBasic
	expect_status 0 gputap list
	stop a
	expect_words 'stream oa:ComputeBasic on tile 0' stdout
	expect_words 'group RenderBasic: .* GpuTime Time elapsed on the GPU during the measurement. \[ns\]' stdout
	expect_narrow stdout

	expect_status 0 gputap list --json --metrics "$OWN_SETS" oa
	expect_eq "$(jq -c '.devices[1].sources | map([.name, .groups[].name])' stdout)" '[["oa","Unpublished","Forbidden"]]'
	expect_grep 'warning: .*own-sets.xml:13: set Faulty: counter Ticks' stderr
}

test_an_unknown_name_fails_before_the_program() {
	expect_status 1 gputap stat -D "$GPU0" -e oa:ComputeBasics -- touch ran
	expect_grep 'did you mean ComputeBasic' stderr
	expect_status 1 gputap record -D "$GPU1" -e oa:RenderBasic:gputime -- touch ran
	expect_grep 'did you mean GpuTime' stderr
	expect_status 2 gputap stat -D "$GPU1" -e oa:RenderBasic,oa:ComputeBasic -- touch ran
	expect_grep 'one set at a time' stderr
	[[ ! -e ran && ! -e gputap.data ]]
}

test_a_long_period_is_shortened_with_a_notice() {
	start a -D "$GPU1" -e oa:RenderBasic/period=1min/
	expect_eq "$(gpuctl -g 1 oa-exponent)" 23
	expect_grep 'shortened because a counter could wrap twice' a.log
}

test_unsupported_forbidden_idle_and_lost_differ() {
	local stat=(gputap stat -D "$GPU1" -e oa:RenderBasic:GpuBusy)

	expect_status 1 gputap record -D "$GPU1" -e stall -d 10ms
	expect_grep 'has no EU stall sampler' stderr
	expect_status 1 "${stat[@]}" --metrics /nowhere -d 10ms
	expect_grep "cannot read this GPU's metric sets" stderr

	admit_nobody "$GPU1"
	expect_status 1 "${NOBODY[@]}" "${stat[@]}" -d 10ms
	expect_grep 'dev.i915.perf_stream_paranoid' stderr
	expect_eq "$(<stdout)" ''

	gpuctl -g 1 oa-idle
	expect_status 0 "${stat[@]}" -d 200ms
	expect_grep '<idle> percent +GpuBusy' stdout
	expect_grep 'the GPU was idle' stderr

	gpuctl -g 1 oa-busy
	expect_status 0 "${stat[@]}" -- sh -c 'gpuctl -g 1 oa-overflow 5; sleep 0.3'
	expect_grep ' 1 buffers that the hardware lost' stdout
	expect_grep 'lost its whole buffer 1 time' stderr
}

test_unbinding_under_a_stream_leaves_a_gap() {
	local case gpu driver address

	for case in 0:xe 1:i915; do
		gpu=${case%:*} driver=/sys/bus/pci/drivers/${case#*:} address=$(gpuctl -g "$gpu" address)
		start "$gpu" -D "$address" -e oa:RenderBasic
		wait_for has_reported "$gpu"
		unbind "$driver" "$address"
		wait_for_message "$gpu" 'is not being sampled'
		echo "$address" >"$driver/bind"
		wait_for_message "$gpu" 'is back'
		stop "$gpu"
		expect_eq "$(query '"\(.gaps | length) \(.records > 100)"' "$gpu.data")" '1 true'
	done
}

# Usage: reset_under_oa [OPTION]... Starts the recorder "a", and leaves the time after the reset in $reset_ns.
reset_under_oa() {
	start a -D "$GPU0" -e oa:RenderBasic "$@"
	wait_for has_reported 0
	echo 1 >"/sys/kernel/debug/dri/$GPU0/gt0/force_reset_sync"
	reset_ns=$(machine_time_ns)
}

expect_gap_from_the_reset() {
	expect_eq "$(query "[.gaps[].from_ns <= $reset_ns] | unique[]" a.data)" true
}

test_a_gt_reset_is_a_gap_from_the_last_report() {
	local mode

	for mode in --slice=100ms --direct; do
		reset_under_oa $mode
		wait_for_message a 'is back; the capture marks a gap'
		stop a
		expect_gap_from_the_reset
		rm a.data
	done
}

# The streamer takes a second to call the unit silent.
test_a_gt_reset_just_before_the_end_is_a_gap_too() {
	reset_under_oa
	sleep 0.3
	stop a
	expect_gap_from_the_reset
}

run_tests
