#!/bin/bash
# SPDX-License-Identifier: MIT
# The command on a GPU with tiles.
source selftests/common/standin.sh

readonly IPS=64 SMALL_RING=--ring-size=8M

# Usage: burst TILE RECORDS. Emits so many on each XeCore, and waits until the driver has none left.
burst() {
	echo "$2" >"$STANDIN/tile$1/burst"
	wait_for grep -qx 0 "$STANDIN/tile$1/unread"
}

# Usage: expected_rows DEVICE TILE TIMES. The default table, sampled so many times on each XeCore.
expected_rows() {
	local n=$(($3 * XECORES)) ip

	for ((ip = 0; ip < IPS; ip++)); do
		printf '%s,%s,%#x,,,,,%d,%d,,%d,%d,%d,%d,%d,%d,%d,%d\n' "$1" "$2" \
			$((0x1000 + 2 * ip)) $((54 * n)) $((10 * n)) $((2 * n)) $((3 * n)) \
			$((4 * n)) $((5 * n)) $((6 * n)) $((7 * n)) $((8 * n)) $((9 * n))
	done
}

# Usage: expect_rows CAPTURE DEVICE TIMES... With a number for each tile; the host is left out.
expect_rows() {
	local times tile=0

	for times in "${@:3}"; do
		expected_rows "$2" $((tile++)) "$times"
	done | sort >expected
	gputap report --format csv "$1" | tail -n +2 | cut -d, -f2-19 | sort | diff expected -
}

# Usage: check_recording MODE [OPTION]...
check_recording() {
	start a -D "$PVC" --period 502cycles "${@:2}"
	expect_eq "$(cat "$STANDIN"/tile?/period)" $'502\n502'
	burst 0 $((3 * IPS))
	burst 1 $((5 * IPS))
	stop a
	expect_grep "in $1 mode" a.log
	expect_totals a.data $((8 * IPS * XECORES))
	expect_rows a.data "$PVC" 3 5
}

# In the second lap of its buffer, the driver answers an engine reset with a replay of the first.
test_an_engine_reset_adds_no_records() {
	local mode

	for mode in "$SMALL_RING" --direct; do
		start a -D "$PVC" --tile 1 "$mode"
		burst 1 $((100 * IPS))
		burst 1 $((100 * IPS))
		echo 1 >"$STANDIN/tile1/reset_engine"
		wait_for_message a 'is back; the capture marks a gap'
		burst 1 "$IPS"
		stop a
		expect_totals a.data $((201 * IPS * XECORES))
		rm a.data
	done
}

test_recording_has_rows_for_each_tile() {
	check_recording ring
}

test_direct_recording_has_the_same_rows() {
	check_recording direct --direct
}

test_card_with_one_tile() {
	pose tiles=1
	start a -D "$PVC" "$SMALL_RING"
	burst 0 $((2 * IPS))
	stop a
	expect_rows a.data "$PVC" 2
}

test_one_tile_is_sampled_alone() {
	start a -D "$PVC" "$SMALL_RING" --tile 1
	expect_eq "$(cat "$STANDIN"/tile?/enabled)" $'0\n1'
	burst 1 $((2 * IPS))
	stop a
	expected_rows "$PVC" 1 2 | sort >expected
	gputap report --format csv a.data | tail -n +2 | cut -d, -f2-4,9 | sort >rows
	cut -d, -f1-3,8 expected | diff - rows
}

test_a_tile_that_the_gpu_lacks_is_refused() {
	expect_status 1 gputap record -D "$PVC" --tile 0 --tile 2 -- touch ran
	expect_grep "cannot sample $PVC .*: it has no tile 2, only tiles 0 to 1" stderr
	[[ ! -e ran && ! -e gputap.data ]]
	# top takes whatever each GPU has, but must not pass over this.
	TERM=xterm expect_status 1 script -qec 'gputap top --tile 2 -d 1ms' /dev/null
	expect_grep 'it has no tile 2' stdout
}

test_flagged_loss_is_told_and_its_records_are_kept() {
	start a -D "$PVC" "$SMALL_RING"
	echo 1 >"$STANDIN/tile1/overflow"
	burst 0 "$IPS"
	burst 1 "$IPS"
	stop a
	expect_grep "$XECORES hardware overflows" a.log
	expect_eq "$(query .hardware_overflows a.data)" "$XECORES"
	expect_rows a.data "$PVC" 1 1
}

all_tiles_sample() {
	[[ $(cat "$STANDIN"/tile?/enabled) == $'1\n1' ]]
}

has_reopened() {
	(($(<"$STANDIN/tile1/calls/enable/count") > $1)) && all_tiles_sample
}

# Usage: check_gap FAULT [OPTION]... The recorder must find the fault by itself, while all is idle.
check_gap() {
	local enables

	start a -D "$PVC" "${@:2}"
	burst 0 "$IPS"
	burst 1 "$IPS"
	enables=$(<"$STANDIN/tile1/calls/enable/count")
	"$1"
	wait_for has_reopened "$enables"
	burst 0 "$IPS"
	burst 1 $((2 * IPS))
	stop a
	expect_eq "$(query '[.gaps[].device] | join(" ")' a.data)" "$PVC"
	expect_rows a.data "$PVC" 2 3
}

fail_one_read() {
	echo 1 >"$STANDIN/tile1/calls/read/nth"
	echo 5 >"$STANDIN/tile1/calls/read/errno"
}

rebind() {
	unbind "$I915" "$PVC"
	echo "$PVC" >"$I915/bind"
}

test_failed_tile_leaves_a_gap_and_recording_goes_on() {
	check_gap fail_one_read "$SMALL_RING"
}

test_rebind_leaves_a_gap_and_recording_goes_on() {
	check_gap rebind "$SMALL_RING"
}

test_direct_rebind_leaves_a_gap_and_recording_goes_on() {
	check_gap rebind --direct
}

test_streamer_bytes_import_as_level_zero() {
	"$O/selftests/stream/read_tool" $((2 * IPS)) $((7 * IPS)) >chunks
	gputap import --from level-zero --layout pvc -o imported.data chunks
	expect_totals imported.data $((9 * IPS * XECORES))
	expect_rows imported.data '' 2 7
}

test_list_shows_tiles_and_their_streams() {
	expect_status 0 gputap record -D "$PVC" "$SMALL_RING" -- gputap list --json
	jq -c ".devices[] | select(.address == \"$PVC\")" stdout >device
	expect_eq "$(jq -c '[.name, .driver, .tiles, ([.streams[].tile] | sort)]' device)" \
		'["Ponte Vecchio","i915",2,[0,1]]'
	expect_eq "$(jq -c '.sources[0] | [.layout, .clock_hz, .period_cycles]' device)" \
		'["pvc",1600000000,[251,502,753,1004,1255,1506,1757]]'
	expect_grep '"SbidStall"' device
	expect_no_grep PSDepStall device
}

run_tests
