#!/bin/bash
# SPDX-License-Identifier: MIT
# record -g on Intel's runtime: one kernel that is launched from two C functions.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly GROUP_NS=1250000
readonly ROW='.rows[] | select(.kernel == "gather")'
readonly ROUTE='(.stack | capture("^main;run_step;(?<name>prepare|solve;sweep);").name)'

# Usage: sampled INDEX. The samples that the model made in that kernel, in order of first launch.
sampled() {
	gpuctl sampled | awk -v kernel="$1" '$1 == kernel { sum += $4 } END { print sum }'
}

# Every launch has the same samples.
test_equal_launches_are_split_by_their_number() {
	local total

	record_options=(-g -D "$GPU0")
	record timeout 60 "$APP-linked" opencl start load "$PAIR" from prepare run gather 1 \
		from solve run gather 3 drain
	total=$(sampled 0)
	expect_eq "$(query "$ROW | [$ROUTE, .samples, .launches, .split] | join(\" \")" --by caller)" \
		"solve;sweep $((total * 3 / 4)) 3 estimate
prepare $((total / 4)) 1 estimate"
	gputap report --format folded 2>report.log >stacks
	expect_eq "$(awk '/^main;run_step;prepare;.*;\[estimate\] gather;(.*;)?[a-z]+\.(cl|h):[0-9]+;/ {
		sum += $NF } END { print sum }' stacks)" $((total / 4))
}

# A launch lasts as long as it has groups, and has as many samples. The model makes them all at its
# start, and they come later in a guest than on a real machine. So reduce opens and ends the slice.
test_unequal_launches_are_split_by_their_time() {
	local total

	gpuctl duration $GROUP_NS
	record_options=(-g --timing --slice 1h -D "$GPU0")
	record timeout 60 "$APP-linked" start load "$PAIR" list immediate launch reduce 1 sync drain \
		from prepare launch gather 1 launch gather 1 sync \
		from solve list regular launch gather 3 from prepare execute 2 wait \
		list immediate launch reduce 1 sync drain
	total=$(sampled 1)
	expect_eq "$(query "$ROW | [$ROUTE, .samples, .launches, .gpu_time_ns, .split] | join(\" \")" --by caller)" \
		"solve;sweep $((total * 3 / 4)) 2 $((6 * GROUP_NS)) time
prepare $((total / 4)) 2 $((2 * GROUP_NS)) time"
}

run_tests
