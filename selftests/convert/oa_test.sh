#!/bin/bash
# SPDX-License-Identifier: MIT
# OA and counters in captures, and IGT's files and readers.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

PATH=$O/selftests/capture:$PATH

# IGT takes an EU to have 7 threads, and the number of EUs for that of compute engines.
readonly IGT_DIFFERS='^(XVE_THREADS_OCCUPANCY_ALL|COMMAND_PARSER_COMPUTE_ENGINE_BUSY),'

# Usage: value NAME CAPTURE...
value() {
	gputap report --format csv "${@:2}" 2>warnings | sed -n "s/^$1,\([^,]*\),.*/\1/p"
}

# Usage: import [KEY=VALUE]... Makes the files "recording" and "capture".
import() {
	recording_tool "$@" >recording
	gputap import --from xe-perf -o capture recording
}

# Usage: expect_igt_agrees xe|i915 RECORDING CAPTURE
expect_igt_agrees() {
	"$TOP/selftests/vm/enter.sh" "$1-perf-reader" -c all "$2" |
		sed -n 's/^   \([A-Za-z0-9_]*\): /\1,/p' | grep -Ev "$IGT_DIFFERS" | sort >theirs
	gputap report --format csv "$3" | tail -n +2 | cut -d, -f1,2 | grep -Ev "$IGT_DIFFERS" | sort >ours
	(($(wc -l <theirs) >= 30))
	# IGT prints six decimals.
	join -t, -a1 -a2 ours theirs | awk -F, 'NF < 3 || $2 == "" || ($2 - $3) ^ 2 > 1e-12' >differences
	expect_eq "$(<differences)" ''
}

# Every counter wraps after 2.5 ms, and so within the recording.
test_values_match_igt_and_igt_opens_our_exports() {
	local case gpu driver set keys

	for case in tgl:xe:RenderBasic tgl:i915:RenderBasic tgl:i915:ComputeBasic acm:xe:RenderBasic \
		acm:i915:RenderBasic lnl:xe:RenderBasic lnl:xe:ComputeBasic bmg:xe:RenderBasic bmg:xe:ComputeBasic; do
		IFS=: read -r gpu driver set <<<"$case"
		keys=("gpu=$gpu" "set=$set")
		[[ $driver == xe ]] || keys+=(i915=1)
		[[ $gpu != acm ]] || keys+=(halved=1)
		echo "$case"
		recording_tool "${keys[@]}" >recording
		gputap import --from "$driver-perf" --raw -o capture recording
		expect_eq "$(value GpuTime capture)" 10000000
		expect_igt_agrees "$driver" recording capture
		gputap export --to "$driver-perf" -o exported capture
		expect_igt_agrees "$driver" exported capture
	done
}

test_alchemist_times_are_true_whichever_frequency_is_stated() {
	import gpu=acm samples=1501
	expect_eq "$(value GpuTime capture)" 1500000000
	import gpu=acm samples=1501 halved=1
	expect_eq "$(value GpuTime capture)" 1500000000
}

test_a_capture_opens_with_no_xml() {
	import
	expect_eq "$(GPUTAP_METRICS=/nowhere value VsThreads capture)" $((2 * 192000))
	GPUTAP_METRICS=/nowhere expect_status 1 gputap import --from xe-perf -o other recording
	expect_grep 'oa-tglgt2.xml.*make metrics' stderr
	[[ ! -e other ]]
}

test_repeated_samples_and_a_timestamp_wrap_are_ordinary() {
	import copies=3 ticks=$((2 ** 32 - 50000))
	expect_eq "$(value GpuTime capture) $(value VsThreads capture)" '10000000 384000'
	expect_eq "$(<warnings)" ''
}

test_no_delta_spans_a_lost_buffer() {
	import lose_buffer=5
	expect_eq "$(value GpuTime capture) $(value VsThreads capture)" '9000000 345600'
	expect_grep 'lost its whole buffer 1 time' warnings
	import lose_report=5
	expect_eq "$(value GpuTime capture) $(value VsThreads capture)" '10000000 384000'
	expect_grep 'dropped a report 1 time' warnings
}

test_idle_lost_and_too_short_are_told_apart_from_zero() {
	local case

	for case in 'idle=1:<idle>' 'samples=1:<not measured>' 'samples=2 lose_buffer=1:<lost>'; do
		# shellcheck disable=SC2086 # Several keys.
		import ${case%:*}
		expect_status 0 gputap report capture
		expect_grep "${case#*:} .* GpuBusy" stdout
		expect_grep warning stderr
		expect_eq "$(value GpuBusy capture)" ''
		expect_eq "$(gputap report --format json capture | jq '.rows[] | select(.metric == "GpuBusy").value')" null
	done
}

# The header takes 480 bytes, and a sample 264.
test_damage_leaves_what_precedes_it() {
	recording_tool >whole
	head -c $((480 + 4 * 264 + 100)) whole >short
	cp whole zero
	printf '\0\0' | dd of=zero bs=1 seek=$((480 + 4 * 264 + 6)) conv=notrunc
	cp whole long
	printf '\x10\x02' | dd of=long bs=1 seek=$((480 + 4 * 264 + 6)) conv=notrunc
	for file in short zero long; do
		expect_status 0 gputap import --from xe-perf -o capture "$file"
		expect_grep "warning: $file: .*byte 1,?536" stderr
		expect_eq "$(value GpuTime capture)" 3000000
		expect_eq "$(gputap report --format json capture | jq .truncated)" true
	done
}

test_a_file_that_is_not_an_igt_recording_is_refused() {
	recording_tool >recording
	expect_status 1 gputap import --from i915-perf -o capture recording
	expect_grep 'xe-perf' stderr
	head -c 100 recording >short
	expect_status 1 gputap import --from xe-perf -o capture short
	recording_tool set=RenderBasis >recording
	expect_status 1 gputap import --from xe-perf -o capture recording
	expect_grep 'did you mean RenderBasic' stderr
	[[ ! -e capture ]]
}

test_overlapping_captures_count_once() {
	write_tool oa=RenderBasic counter=beats batches=6 >early
	write_tool oa=RenderBasic counter=beats first=3 batches=7 >late
	write_tool oa=RenderBasic counter=beats batches=10 >whole
	expect_eq "$(value GpuTime --only totals whole)" 990000000
	expect_eq "$(value GpuTime --only totals early late)" 990000000
	expect_eq "$(value beats --only totals whole late)" 70
}

test_counters_are_converted_marked_or_empty() {
	write_tool stalls=0 counter='a,"b' unit=B/s conversion=2 scale=32 value=1000 running=50 >capture
	expect_status 0 gputap report --format csv capture
	expect_grep '^"a,""b",640000(\.0*)?,B/s' stdout
	expect_status 0 gputap report capture
	expect_grep '640,000.00 B/s .*\(50.00%\)' stdout
	write_tool stalls=0 counter=never running=0 value=0 >capture
	expect_status 0 gputap report --format csv capture
	expect_grep '^never,,' stdout
}

test_memory_does_not_grow_with_the_recording() {
	local samples peaks=()

	for samples in 20000 200000; do
		recording_tool "samples=$samples" |
			command time -f %M -o import.peak "$PLAIN_GPUTAP" import --from xe-perf --raw -o capture -
		command time -f %M -o report.peak "$PLAIN_GPUTAP" report --format csv capture >totals
		expect_grep "^GpuTime,$(((samples - 1) * 1000000))," totals
		peaks+=("$(<import.peak)" "$(<report.peak)")
	done
	echo "peaks in KiB: ${peaks[*]}"
	((peaks[2] < peaks[0] + 1024 && peaks[3] < peaks[1] + 1024))
}

run_tests
