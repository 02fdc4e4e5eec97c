#!/bin/bash
# SPDX-License-Identifier: MIT
# The options of gputap record that need a GPU, and its output file.
source selftests/record/common.sh

# Usage: expect_period CYCLES [OPTION]... The model knows what the driver programmed.
expect_period() {
	expect_status 0 gputap record -D "$GPU0" "${@:2}" -- gpuctl period
	expect_eq "$(<stdout)" "$1"
}

test_period_reaches_the_hardware() {
	local mhz

	expect_period 1757
	expect_period 1004 --period '1004 Cycles'
	expect_no_grep nearest stderr
	expect_period 502 -e EuStallSampling/period=510cycles/ --period 1004cycles
	expect_grep 'period is 502 cycles.*nearest' stderr
	expect_period 1757 --period 1ms
	expect_grep 'period is 1,757 cycles.*nearest' stderr
	mhz=$(<"$XE/$GPU0/tile0/gt0/freq0/rp0_freq")
	expect_period 753 -e "stall/period=$((753000 / mhz))ns/"
}

test_joiner_is_told_of_other_settings_and_list_shows_all() {
	start a -D "$GPU1" --period 1004cycles --ring-size 9M
	start b -D "$GPU1" --period 251cycles --ring-size 32M
	expect_grep 'ring has 16 MiB, the next size' a.log
	expect_grep 'period is 1,004 cycles.*running stream' b.log
	expect_grep 'ring has 16 MiB.*running stream' b.log
	gpuctl -g 1 burst 10

	expect_status 0 gputap list
	expect_narrow stdout
	expect_grep "^$GPU0 +Lunar Lake .*driver xe, $(gpuctl node)" stdout
	expect_grep 'periods +251 502 753 1004 1255 1506 1757 cycles' stdout
	expect_grep 'stream +stall on tile 0, every 1,004 cycles, ring of 16 MiB' stdout
	expect_grep "reader +${recorders[a]} gputap" stdout
	expect_grep "reader +${recorders[b]} gputap" stdout

	wait_for has_records b.data 80
	expect_status 0 gputap list --json
	expect_eq "$(jq -c '[.version, .module.loaded, (.module.total_bytes / 1048576 | floor),
		(.devices[] | .address, (.streams | length))]' stdout)" \
		"[1,true,16,\"$GPU0\",0,\"$GPU1\",1]"
	expect_eq "$(jq -c '.devices[1].streams[0] | [.period_cycles, .records,
		([.readers[].pid] | sort)]' stdout)" \
		"$(jq -nc "[1004, 80, ([${recorders[a]}, ${recorders[b]}] | sort)]")"
	expect_eq "$(jq '.devices[0].sources[0].groups[0].metrics | length' stdout)" 11
}

test_ring_past_the_limit_is_refused() {
	expect_status 1 gputap record -D "$GPU0" --ring-size 1T -- touch ran
	expect_grep 'error: .*ring' stderr
	[[ ! -e ran && ! -e gputap.data ]]
}

# Usage: expect_devices 'ADDRESS...' [OPTION]...
expect_devices() {
	expect_status 0 gputap record -d 1ms "${@:2}"
	expect_eq "$(awk '$2 == "recording" { print $3 }' stderr | xargs)" "$1"
}

test_devices_are_chosen_by_address_or_node() {
	expect_devices "$GPU1" -D "$(gpuctl -g 1 node)" -D 00:03.0
	expect_devices "$GPU1 $GPU0" -D "$GPU1, $GPU0"
	expect_devices "$GPU1 $GPU0" -D 0:3.0 -D "$GPU0"
	expect_devices "$GPU0 $GPU1" -D ALL
}

# Usage: listed [OPTION]... Prints the addresses that gputap list shows.
listed() {
	gputap list stall --json "$@" | jq -r '[.devices[].address] | join(" ")'
}

test_list_and_stat_take_the_union_of_devices() {
	expect_eq "$(listed -D 0:3.0)" "$GPU1"
	expect_eq "$(listed -D "$GPU1" -D "$GPU0")" "$GPU1 $GPU0"
	expect_eq "$(listed -D "$GPU1,$GPU0,$GPU1")" "$GPU1 $GPU0"
	expect_status 1 gputap list -D 80:03.0
	expect_grep 'error: .*0000:80:03.0' stderr

	expect_status 0 gputap stat -d 10ms --format json -D 0:3.0 -D "$GPU0"
	expect_eq "$(jq -r '[.rows[].device] | unique | join(" ")' stdout)" "$GPU0 $GPU1"
}

test_busy_gpu_is_skipped_aloud_unless_it_is_named() {
	start a -D "$GPU0" --direct
	expect_devices "$GPU1"
	expect_grep "warning: skipping $GPU0" stderr
	expect_status 1 gputap record -d 1ms -D "$GPU1,$GPU0"
	expect_grep "error: cannot sample $GPU0" stderr
}

test_delay_leaves_the_unit_alone_until_it_is_over() {
	expect_status 0 gputap record -D "$GPU0" --delay 1h -- gpuctl enabled
	expect_eq "$(<stdout)" 0
	expect_grep 'warning: no samples.*--delay' stderr

	start a -D "$GPU0" --delay 300ms
	wait_for_message a 'in ring mode'
	gpuctl burst 5
	stop a
	expect_totals a.data 40
}

test_output_patterns() {
	mkdir out
	RANK=7 expect_status 0 gputap record -D "$GPU0" -o 'out/%h.%q{RANK}.%p.%%' \
		-- sh -c "echo \$PPID"
	expect_totals "out/$HOSTNAME.7.$(<stdout).%" 0
	RANK=../x expect_status 0 gputap record -D "$GPU0" -d 1ms -o 'out/%q{RANK}'
	[[ -f out/.._x && ! -e x ]]
	RANK=.. expect_status 1 gputap record -D "$GPU0" -d 1ms -o 'out/%q{RANK}/x'
	[[ ! -e x ]]
}

test_old_capture_is_kept_once_recording_begins() {
	mkdir out
	echo new >out/a
	echo old >out/a.old
	expect_status 127 gputap record -o out/a -- ./absent
	expect_grep "cannot run './absent'" stderr
	expect_status 126 gputap record -o out/a -- out/a
	expect_eq "$(cat out/a out/a.old) $(ls -A out)" $'new\nold a\na.old'

	expect_status 0 gputap record -D "$GPU0" -o out/a -d 1ms
	expect_eq "$(cat out/a.old) $(ls -A out)" $'new a\na.old'
	expect_totals out/a 0
}

test_standard_output_and_fifos_are_written_in_place() {
	gputap record -D "$GPU0" -d 1ms -o - | cat >piped
	expect_totals piped 0
	mkfifo fifo
	cat fifo >copy &
	gputap record -D "$GPU0" -o fifo -- gpuctl burst 2
	wait $!
	[[ -p fifo && ! -e fifo.old ]]
	expect_totals copy 16
	expect_status 1 script -qec 'gputap record -d 1ms -o -' /dev/null
	expect_grep 'is a terminal' stdout
}

run_tests
