#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap merge, and what reads its files. views.py holds every view of a merged capture to its run.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly A=0000:03:00.0 CAPTURES=$TOP/selftests/data/captures

# Usage: rank FILE HOST SAMPLES
rank() {
	printf '%s\n' '0 process 101 solver' '0 begin' "0 module 1 pair $A" '0 first 1' "0 stalls $A 0 0 $MIX $3" |
		"$O/selftests/profile/capture_tool" 0 "host=$2" "boot=$3" "run=$3" >"$1"
}

hosts() {
	gputap report --by line --format json "$@" 2>stderr | jq -c '[.rows[] | [.host, .line, .samples]]'
}

test_a_merged_capture_has_each_host_and_can_be_merged_again() {
	rank one north 1
	rank two south 2
	rank three west 3
	gputap merge -o both one two
	expect_eq "$(hosts both)" '[["south",8,2],["north",8,1]]'
	gputap merge -o all both three one
	rm one two three
	expect_eq "$(hosts all)" '[["west",8,3],["south",8,2],["north",8,1]]'
	expect_eq "$(gputap merge -o - all both | hosts -)" "$(hosts all)"
	expect_no_grep warning stderr
	expect_eq "$(gputap diff --format json both all 2>stderr | jq -c '[.before, .after]')" '[3,6]'
}

test_captures_of_every_version_report_as_before_their_merge() {
	local files=("$CAPTURES"/1/{program,sums}.data "$CAPTURES"/2/{processes,timed}.data)

	gputap merge -o all "${files[@]}" 2>stderr
	expect_eq "$(gputap report --by kernel --format json all 2>stderr)" \
		"$(gputap report --by kernel --format json "${files[@]}" 2>stderr)"
}

test_the_stored_merged_capture_opens() {
	expect_eq "$(hosts "$CAPTURES/2/merged.data")" '[["south",8,2],["north",8,1]]'
}

test_damage_costs_only_its_part_and_is_named() {
	local size

	rank one north 1
	rank two south 2
	head -c -1 two >cut.data
	expect_status 0 gputap merge -o all cut.data one
	expect_grep 'cut.data is truncated' stderr
	expect_eq "$(hosts all)" '[["south",8,2],["north",8,1]]'
	expect_grep 'all is truncated or damaged: cut.data: ' stderr

	# By the manual, the file header has 32 bytes and that of a part 288.
	gputap merge -o all one two
	for size in 0 100 288 292 300; do
		head -c $((32 + 288 + $(stat -c %s one) + size)) all >cut.data
		expect_eq "$(hosts cut.data)" '[["north",8,1]]'
		expect_grep 'truncated' stderr
	done
}

# Usage: zero FILE OFFSET BYTES
zero() {
	dd if=/dev/zero of="$1" bs=1 seek="$2" count="$3" conv=notrunc status=none
}

test_the_parts_after_a_damaged_place_are_found() {
	local second place

	rank one north 1
	rank two south 2
	rank three west 3
	gputap merge -o all one two three
	second=$((32 + 288 + $(stat -c %s one)))
	for place in "$((second + 24)) 2" "$second 4096" "$((second + 288)) 4096"; do
		cp all damaged
		# shellcheck disable=SC2086 # Two words.
		zero damaged $place
		expect_eq "$(hosts damaged)" '[["west",8,3],["north",8,1]]'
		expect_grep "damaged is truncated or damaged: (the part at byte $second|two): " stderr
	done
	zero all 0 32
	expect_eq "$(hosts all)" '[["west",8,3],["south",8,2],["north",8,1]]'
	expect_grep 'truncated' stderr
}

test_what_follows_the_last_part_is_not_dropped_in_silence() {
	rank one north 1
	rank two south 2
	gputap merge -o first one
	gputap merge -o second two
	cat first second >both
	expect_eq "$(hosts both)" '[["north",8,1]]'
	expect_grep "the part at byte $(stat -c %s first): it is left out" stderr
}

test_bad_input_changes_no_file() {
	rank one north 1
	cp one copy
	echo old >out
	echo 'no capture' >text
	expect_status 1 gputap merge -o out one text
	expect_grep 'text' stderr
	expect_status 1 gputap merge -o out one nosuch
	expect_status 1 gputap merge -o out <(cat one)
	expect_grep 'only regular files' stderr
	expect_status 2 gputap merge -o out - <one
	expect_status 2 gputap merge -o out
	expect_status 2 gputap merge one
	expect_eq "$(<out)" old
	expect_status 1 gputap merge -o one copy one
	cmp one copy
}

test_records_are_not_exported_from_a_merged_capture() {
	gputap merge -o all "$CAPTURES/1/raw.data" 2>stderr
	expect_status 1 gputap export --to raw -o out all
	expect_grep 'merged' stderr
	[[ ! -e out ]]
}

run_tests
