#!/bin/bash
# SPDX-License-Identifier: MIT
# Recorders that are given one file name. convert/convert_test.sh has the ranks, which need no GPU.
source selftests/record/common.sh

readonly RECORD=(gputap record -D "$GPU0" --no-shim --ring-size 8M -o run/job.data)

# The file that the last message in a log names.
written() {
	sed -n 's/^gputap: wrote .* to \(.*\) (.*)$/\1/p' "$1"
}

# Usage: begin NAME. A recorder whose program runs until `end NAME`.
begin() {
	mkfifo "$1.fifo"
	"${RECORD[@]}" -- cat "$1.fifo" 2>"$1.log" &
	recorders[$1]=$!
	on_exit "kill ${recorders[$1]} 2>/dev/null || true"
}

end() {
	: >"$1.fifo"
	wait "${recorders[$1]}"
}

# The first has ended when the third begins, but the second is still running.
test_recorders_that_overlap_each_keep_their_capture() {
	local name

	mkdir run
	echo earlier >run/job.data
	begin a
	wait_for test -e run/job.data.old
	gpuctl burst 1
	begin b
	wait_for_message b 'job.data is taken by another gputap'
	gpuctl burst 2
	end a
	"${RECORD[@]}" -- gpuctl burst 4 2>c.log
	end b
	expect_eq "$(written a.log)" run/job.data
	expect_eq "$(written b.log)" "$PWD/run/job.$HOSTNAME.${recorders[b]}.data"
	expect_eq "$(for name in a b c; do query .records "$(written $name.log)"; done | xargs)" '24 48 32'
	expect_eq "$(<run/job.data.old) $(find run -type f | wc -l)" 'earlier 4'

	"${RECORD[@]}" -- true
	expect_totals run/job.data.old 24
}

test_a_capture_that_is_removed_is_not_called_written() {
	mkdir run
	begin a
	wait_for test -e run/job.data
	rm run/job.data
	expect_status 1 end a
	expect_grep 'was removed or replaced while it was being written' a.log
	expect_no_grep 'wrote|can be read' a.log
}

run_tests
