#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs that know only the drivers share OA streams. GPU 0 has xe, and GPU 1 i915.
source selftests/common/guest.sh

readonly TOOL=$O/selftests/shim/oa_tool
readonly ADDRESSES=("$GPU0" "$GPU1") DRIVERS=(xe i915)

# Usage: has_readers GPU COUNT
has_readers() {
	[[ $(gputap list stall --json -D "${ADDRESSES[$1]}" |
		jq '[.devices[].streams[].readers[]] | length') == "$2" ]]
}

# Usage: has_reports GPU COUNT. The unit has made at least so many.
has_reports() {
	(($(gpuctl -g "$1" oa-produced) >= $2))
}

# Usage: expect_valid_file GPU FILE. Both IGT and gputap read it, and find the model's clock in it.
# IGT's total is wrong once a counter has wrapped, so its value for each report is taken.
expect_valid_file() {
	"${DRIVERS[$1]}-perf-reader" --reports -c AvgGpuCoreFrequency "$2" >values
	expect_grep 'AvgGpuCoreFrequency: 19(49|50)[0-9]{6}$' values
	gputap import --from "${DRIVERS[$1]}-perf" -o "$2.data" "$2"
	gputap report --format csv "$2.data" >totals
	expect_grep 'AvgGpuCoreFrequency,19(49|50)[0-9]{6}' totals
}

# Usage: start_igt GPU FILE. Sets $igt.
start_igt() {
	local cards=("/sys/bus/pci/devices/${ADDRESSES[$1]}"/drm/card*)

	# IGT's recorders all want this FIFO for commands, which these tests do not send.
	rm -f "/tmp/.${DRIVERS[$1]}-perf-record"
	env --default-signal=INT gputap share "${DRIVERS[$1]}-perf-recorder" -d "${cards[0]##*card}" \
		-m RenderBasic -p 0.004 -o "$2" &
	igt=$!
}

test_igts_recorders_write_valid_files_before_and_after_record() {
	local gpu first igt

	for gpu in 0 1; do
		# IGT's readers can abort if the timestamp's low half wraps, as it does every 223 s.
		gpuctl -g $gpu timestamp $((5 << 32))
		start_igt $gpu "first$gpu"
		first=$igt
		wait_for has_readers $gpu 1
		start "ours$gpu" -D "${ADDRESSES[gpu]}" -e oa:RenderBasic
		wait_for_message "ours$gpu" 'joined the stream'
		start_igt $gpu "last$gpu"
		wait_for has_readers $gpu 3
		wait_for has_reports $gpu $(($(gpuctl -g $gpu oa-produced) + 200))
		kill -INT "$first" "$igt"
		wait "$first"
		wait "$igt"
		stop "ours$gpu"

		expect_valid_file $gpu "first$gpu"
		expect_valid_file $gpu "last$gpu"
		gputap report --format csv "ours$gpu.data" >totals
		expect_grep 'AvgGpuCoreFrequency,19(49|50)[0-9]{6}' totals
	done
}

# The children of a shared program share too. A period is 2 << EXPONENT ticks.
test_a_longer_period_gets_every_nth_report_and_a_shorter_one_is_refused() {
	local gpu

	for gpu in 0 1; do
		expect_status 0 gputap share "$TOOL" $gpu 14 period "$TOOL $gpu 16 period" \
			"! $TOOL $gpu 13" period
		expect_eq "$(xargs <stdout)" 'period 32768 period 131072 period 32768'
		expect_grep '^gputap: .* it asks for a shorter period' stderr
		expect_grep 'open: Operation not supported' stderr
	done
}

test_loss_is_told_in_the_drivers_way_and_the_set_cannot_change() {
	local gpu

	for gpu in 0 1; do
		expect_status 0 gputap share "$TOOL" $gpu 14 period "gpuctl -g $gpu oa-drop 3" loss \
			"gpuctl -g $gpu oa-overflow 3" loss period config
		expect_eq "$(xargs <stdout)" \
			'period 32768 report lost buffer lost period 32768 Operation not supported'
		expect_grep '^gputap: this program cannot change the metric set' stderr
	done
}

test_random_calls_of_a_client_with_a_longer_period_harm_nobody() {
	local gpu

	for gpu in 0 1; do
		expect_status 0 gputap share "$TOOL" $gpu 12 "timeout 60 $TOOL $gpu 13 fuzz" period
		expect_eq "$(<stdout)" 'period 8192'
	done
}

test_a_stream_that_ends_gives_one_loss_and_then_silence() {
	expect_status 0 gputap share "$TOOL" 0 14 period \
		"echo 1 >/sys/kernel/debug/dri/$GPU0/gt0/force_reset_sync" loss silence
	expect_eq "$(xargs <stdout)" 'period 32768 buffer lost silent'
}

test_another_metric_set_is_refused() {
	expect_status 1 gputap record -D "$GPU0" -e oa:RenderBasic -- "$TOOL" 0 16
	expect_grep '^gputap: .* it asks for another metric set' stderr
	expect_grep 'open: Operation not supported' stderr
}

# Intel's Metrics Library opens such a stream for its queries, and then maps the driver's buffer.
test_a_stream_with_a_period_of_seconds_stays_the_drivers_own() {
	# shellcheck disable=SC2016 # For the inner shell.
	expect_status 0 gputap share "$TOOL" 0 25 'ls -l /proc/$PPID/fd'
	expect_grep 'anon_inode:\[xe_oa\]' stdout
	expect_no_grep gputap stderr
}

run_tests
