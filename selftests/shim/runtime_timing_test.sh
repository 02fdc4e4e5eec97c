#!/bin/bash
# SPDX-License-Identifier: MIT
# record --timing on Intel's runtime. The model makes a launch last 1.25 ms, which is 24,000 ticks, for
# each of its groups. One program runs many cases, each as a phase.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly GROUP_NS=1250000
record_options=(--timing -D "$GPU0")

setup() {
	forget_samples
	gpuctl duration $GROUP_NS
}

# Usage: expect_times EXPECTED OPTION... Each row is "NAME LAUNCHES TIMED TOTAL SHORTEST LONGEST", with
# the times in groups. OpenCL rounds a time down to whole ns.
expect_times() {
	query "def groups: if . then (. / $GROUP_NS * 1e5 | round) / 1e5 else 0 end;"'
		.rows[] | select(.kernel != "[idle]" and (.launches or .timed)) |
		[.phase // .kernel, .launches // 0, .timed // 0, (.gpu_time_ns, .min_ns, .max_ns | groups)] |
		join(" ")' "${@:2}" | sort >reported
	sort <<<"$1" | diff - reported || fail "$(<report.log)"
}

test_level_zero_has_exact_times_and_its_own_timestamps() {
	record timeout 120 "$APP-linked" start load "$PAIR" \
		mark immediate list immediate launch gather 1 launch reduce 3 sync \
		mark in-order list in-order launch gather 2 launch gather 4 sync \
		mark plain list immediate event plain gate launch gather 2 status open-gate sync \
		reset-event launch gather 3 sync destroy-event \
		mark timestamps event plain-timestamps launch gather 2 sync reset-event \
		launch gather 5 sync destroy-event \
		mark counter list in-order event counter gate launch gather 1 status launch gather 2 \
		open-gate sync event older-counter launch gather 3 destroy-event sync \
		mark counter-timestamps event counter-timestamps launch gather 3 sync launch gather 1 sync \
		event older-counter-timestamps launch gather 4 sync \
		mark fill event none list regular launch gather 1 launch reduce 2 \
		mark replay execute 5 wait \
		mark refill reset launch gather 7 execute 1 wait destroy \
		mark regular-in-order list regular-in-order launch gather 1 event plain launch gather 2 \
		execute 2 wait status \
		mark regular-timestamps list regular event plain-timestamps launch gather 6 execute 1 sync \
		wait reset-event execute 1 sync wait \
		mark copies copy-and-fill
	expect_eq "$(xargs <stdout)" "not signalled ticks: 48000 ticks: 120000 not signalled ticks: 72000 \
ticks: 24000 ticks: 96000 signalled ticks: 144000 ticks: 144000 done"
	expect_times 'immediate 2 2 4 1 3
in-order 2 2 6 2 4
plain 2 2 5 2 3
timestamps 2 2 7 2 5
counter 3 3 6 1 3
counter-timestamps 3 3 8 1 4
replay 10 10 15 1 2
refill 1 1 7 7 7
regular-in-order 4 4 6 1 2
regular-timestamps 2 2 12 6 6
copies 0 2 32 16 16' --by phase
	expect_no_grep warning report.log
	expect_eq "$(query '[.rows[] | select(.timed) | .kernel] | sort | join(" ")' --by kernel)" \
		'[copy] [fill] [idle] gather reduce'
	expect_eq "$(query '.rows[] | select(.kernel == "reduce") | "\(.items) \(.group_items) \(.shape_launches)"' \
		--by kernel)" '128x1x1 64x1x1 5'
}

# The gate holds each launch back until its event has been taken away.
test_an_event_that_is_taken_back_gives_the_right_time_or_none() {
	expect_status 137 gputap record "${record_options[@]}" -- timeout 120 "$APP-linked" start load "$PAIR" \
		mark reused list in-order event counter-timestamps gate launch gather 2 launch gather 3 \
		open-gate sync \
		mark destroyed gate launch gather 2 destroy-event open-gate sync \
		mark stale list immediate event plain-timestamps launch gather 2 sync gate launch gather 3 \
		sync-other open-gate \
		mark twice event plain-timestamps list regular launch gather 2 append-reset launch gather 3 \
		execute 1 wait \
		mark overrun event none list regular gate launch gather 2 execute 2 open-gate wait \
		mark mutable list mutable launch gather 1 execute 1 wait \
		mark killed list immediate gate launch gather 1 die
	expect_times 'reused 2 1 3 3 3
destroyed 1 0 0 0 0
stale 2 2 5 2 3
twice 2 0 0 0 0
overrun 2 0 0 0 0
mutable 1 0 0 0 0
killed 1 0 0 0 0' --by phase
	expect_grep 'no time, as the program reset, reused or destroyed their events' report.log
	expect_grep 'no time, as their command list was executed again while it ran' report.log
	expect_grep 'no time, as they are in a mutable' report.log
}

test_opencl_has_exact_times_and_shows_no_profiling() {
	local program=("$APP-linked" opencl start load "$PAIR" run gather 3 run-with-event reduce 2
		copy-and-fill queue 0 run-with-event reduce 3 queue 2 run-with-event reduce 4)

	"${program[@]}" >alone
	expect_grep '^profiling: 0, 5000 us' alone
	record "${program[@]}"
	diff alone stdout
	expect_times 'gather 3 3 3 1 1
reduce 3 3 9 2 4
[copy] 0 1 16 16 16
[fill] 0 1 16 16 16' --by kernel
	expect_eq "$(query '.rows[] | select(.kernel == "gather") | "\(.items) \(.group_items)"' --by kernel)" \
		'64x1x1 64x1x1'
}

# A callback that ran within a launch or a wait could need a lock that the program holds there.
# The second context, of both GPUs, ends with the shim's event.
test_opencl_runs_callbacks_and_frees_a_context_as_it_does_alone() {
	local program=("$APP-linked" opencl start load "$PAIR" run-and-release-all reduce ended getenv NONE
		start load "$PAIR" run-and-release-all reduce running
		start load "$PAIR" run gather 1 run-with-callbacks gather)

	gpuctl duration $((200 * GROUP_NS))
	timeout 120 "${program[@]}" >alone
	expect_eq "$(<alone)" "the context has ended
unset
the context has ended
callback
done"
	record timeout 120 "${program[@]}"
	diff alone stdout
	expect_times 'gather 5 5 1000 200 200
reduce 2 2 400 200 200' --by kernel
}

# While a launch runs, the model multiplies its OA rates by the launch's groups. ICACHE_HIT then rises by
# 3 in a tick for each. The clocks of a guest agree less well than those of a real machine.
test_two_kernels_have_their_own_oa_rates() {
	gpuctl duration 100000000
	record_options+=(-e 'oa:ComputeBasic:GpuTime,ICACHE_HIT' --period 5ms)
	record "$APP-linked" start load "$PAIR" list in-order launch gather 3 launch reduce 6 \
		launch gather 3 sync
	# shellcheck disable=SC2016 # For jq.
	expect_eq "$(query '[.rows[] | select(.kernel)] | group_by(.kernel)[] |
		(map({(.metric): .value}) | add) as $value | .[0] |
		"\(.kernel) \(.gpu_time_ns) \($value.ICACHE_HIT / $value.GpuTime / 0.0192 / 3 | round)"' \
		--by kernel --only totals | xargs)" 'gather 600000000 3 reduce 600000000 6'
}

run_tests
