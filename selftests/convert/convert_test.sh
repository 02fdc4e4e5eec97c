#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap import and export.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

write() {
	"$O/selftests/capture/write_tool" "$@"
}

import() {
	gputap import --from stall-raw --layout xe2 "$@"
}

import_chunks() {
	gputap import --from level-zero --layout xe2 "$@"
}

# Usage: le BYTES VALUE
le() {
	local i byte

	for ((i = 0; i < $1; i++)); do
		printf -v byte '\\x%02x' $(($2 >> 8 * i & 255))
		printf %b "$byte"
	done
}

# Usage: chunk TILE FILE [BYTES]
chunk() {
	le 4 0xfeedbcba
	le 4 "${3:-$(wc -c <"$2")}"
	le 4 "$1"
	le 4 0
	cat "$2"
}

# Usage: stall_record FIRST_24_BYTES SUBSLICE FLAGS
stall_record() {
	basenc -d --base16 <<<"${1^^}"
	head -c 24 /dev/zero
	le 2 "$2"
	le 2 "$3"
	head -c 12 /dev/zero
}

# Usage: vector NAME,LAYOUT KIND
vector() {
	grep "^$1,$2," "$TOP/selftests/data/stall-vectors.csv"
}

test_stall_vectors() {
	local cases name raw subslice flags hex ip counts

	mapfile -t cases < <(vector '.*' sum | cut -d, -f1,2 | uniq)
	expect_eq "${#cases[@]}" 8
	for name in "${cases[@]}"; do
		vector "$name" record | cut -d, -f15,16,18 | while IFS=, read -r subslice flags hex; do
			stall_record "$hex" "$subslice" "$flags"
		done >records
		vector "$name" sum | cut -d, -f4-14 | while IFS=, read -r ip counts; do
			printf ',,,0x%x,,,,,%d,%s\n' "$ip" $((${counts//,/+0+})) "$counts"
		done | sort -s -t, -k9,9nr >expected
		for raw in '' --raw; do
			gputap import --from stall-raw --layout "${name#*,}" $raw -o a records
			gputap report --format csv a | tail -n +2 | cut -d, -f1-19 | diff expected -
			expect_eq "$(gputap report --format json a | jq .hardware_overflows)" \
				"$(vector "$name" sum | cut -d, -f17 | uniq)"
		done
	done
}

test_a_run_of_loss_flags_is_one_overflow_however_it_is_cut() {
	local raw

	stall_record "$(printf %048d 0)" 7 256 >run
	for _ in {1..14}; do
		cat run run >longer
		mv longer run
	done
	cat <(chunk 0 run) <(chunk 1 run) <(chunk 0 run) >chunks
	for raw in '' --raw; do
		gputap import --from stall-raw --layout PVC $raw -o a run
		gputap import --from level-zero --layout pvc $raw -o b chunks
		expect_eq "$(gputap report --format json a | jq .hardware_overflows)" 1
		expect_eq "$(gputap report --format json b | jq .hardware_overflows)" 2
	done
}

test_raw_round_trip() {
	# Digits fill the unused bits too.
	seq -f %07g 100000 >records
	dd if=records bs=1000 status=none | import --raw -o - - | gputap export --to RAW -o out -
	cmp records out

	write raw=1 ips=40000 batches=2 >gputap.data
	gputap export --to raw -o out
	write bare=1 ips=40000 batches=2 | cmp - out
	cmp records out.old
}

test_level_zero_chunks_are_imported_by_tile() {
	write bare=1 ips=1 >one
	write bare=1 ips=1 base=32 batches=5 >five
	cat <(chunk 1 one) <(chunk 0 /dev/null) <(chunk 0 five) <(chunk 1 one) >chunks
	import_chunks --raw -o a chunks
	expect_eq "$(gputap report --format csv a | tail -n +2 | cut -d, -f1-4,9 | xargs)" \
		',,0,0x20,5 ,,1,0x10,2'
	gputap export --to raw --tile 1 -o - a | cmp - <(cat one one)
	expect_status 0 gputap export --to raw -o - a
	expect_grep 'tiles are mixed' stderr
	cat one five one | cmp - stdout
}

# Usage: expect_refusal PATTERN CMD... CMD must fail, and leave the folder `kept` as it is.
expect_refusal() {
	mkdir -p kept
	echo new >kept/out
	echo old >kept/out.old
	expect_status 1 "${@:2}" -o kept/out
	expect_grep "$1" stderr
	expect_eq "$(wc -l <stderr) $(find kept -type f | sort | xargs cat | xargs)" '1 new old'
	expect_eq "$(find kept -type f | wc -l)" 2
}

test_malformed_chunks_are_refused() {
	write bare=1 >records
	expect_refusal 'use the format stall-raw' import_chunks records
	expect_refusal 'try the format level-zero' import <(chunk 0 records)
	expect_refusal 'at byte 144, a chunk begins' import_chunks <(chunk 0 records && cat records)
	expect_refusal 'ends inside the chunk at byte 0' import_chunks <(chunk 0 records 192)
	expect_refusal 'inside the chunk at byte 144' import_chunks <(chunk 0 records && le 2 0)
	expect_refusal 'not whole records' import_chunks <(chunk 0 records 100)
	expect_refusal 'tile 16' import_chunks <(chunk 16 records)
}

test_a_failed_conversion_changes_no_file() {
	write >summed
	write raw=1 >raw
	expect_refusal '100 bytes are not whole records' import <(head -c 100 /dev/zero)
	expect_refusal 'missing: cannot open' import missing
	expect_refusal 'Is a directory' import .
	expect_refusal 'with --raw' gputap export --to raw summed
	expect_refusal 'not a gputap capture' gputap export --to raw kept/out
	expect_refusal 'no such device or tile' gputap export --to raw -D 04:00.0 raw
	expect_refusal 'would replace the input' import kept/./out
	expect_refusal 'would replace the input' import kept/out.old
	expect_status 1 gputap export --to raw -o raw raw
	expect_grep 'would replace the input' stderr
	expect_status 1 gputap export --to raw -D 03:00.0 -o /dev/full raw
	expect_grep 'cannot write /dev/full' stderr
	expect_status 1 import -o /dev/full /dev/null
	expect_grep 'cannot write /dev/full' stderr
}

test_export_refuses_mixed_layouts() {
	write raw=1 second=1 >a
	expect_refusal 'different layouts.*--device' gputap export --to raw a
	gputap export --to raw -D 0A:00.0 -o - a | cmp - <(write bare=1 ips=1)
}

test_export_warns() {
	write raw=1 lost=3 gap=suspend | head -c -1 >a
	expect_status 0 gputap export --to raw -o out a
	expect_grep '3 records were lost' stderr
	expect_grep truncated stderr
	expect_grep suspend stderr
	write bare=1 | cmp - out
}

test_empty_input() {
	expect_status 0 import -o a /dev/null
	expect_grep 'no records' stderr
	expect_eq "$(gputap report --format json a | jq -c '[.records, .truncated]')" '[0,false]'
}

test_wrong_usage() {
	local arguments

	for arguments in 'import --layout xe2 -o a b' 'import --from stall-raw -o a b' \
		'import --from stall-raw --layout xe2 b' 'import --from stall-raw --layout xe2 -o a' \
		'import --from perf' 'import --layout xe9' 'import -x' 'export -o a b' \
		'export --to pprof' 'export --to raw b' 'export --to raw -o a b c' 'export --tile x'; do
		# shellcheck disable=SC2086 # Split on purpose.
		expect_status 2 gputap $arguments
		expect_grep "${arguments%% *} --help" stderr
	done
}

# Each has ended before the next begins. The last two are a second run of the job.
test_ranks_that_are_given_one_name_each_keep_their_file() {
	local rank

	mkdir run
	for rank in 1 2 3 2 1; do
		head -c $((rank * 64)) /dev/zero |
			PMI_RANK=$rank gputap import --from stall-raw --layout xe2 -o run/job.data - 2>>log
	done
	expect_eq "$(LC_ALL=C ls -A run)" \
		"$(printf '%s\n' job.data job.data.old job.rank2.data job.rank2.data.old job.rank3.data)"
	expect_grep 'job.data is taken by another gputap, so this one writes .*/job.rank3.data$' log
	expect_eq "$(gputap report --format json run/job.rank3.data | jq .records)" 3
}

run_tests
