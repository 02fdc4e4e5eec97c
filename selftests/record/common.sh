# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the command's tests, which run as root in a guest with two GPUs and gputap.ko.
source selftests/common/guest.sh

# shellcheck disable=SC2034 # For the tests.
readonly NUMBERING=$O/selftests/record/numbering_tool

# Lines for `gpuctl table`: no two counts are alike, and one IP has the full width.
readonly TABLE='0x10 1 2 3 4 5 6 7 8 9 10
0x12 255 0 13 14 15 16 17 18 19 20
0x2040 0 22 23 24 25 26 27 128 29 30
0x1fffffff 31 32 33 34 35 36 37 38 39 254'

# Both GPUs begin idle, so that a test knows of every record.
setup() {
	gpuctl -g 0 rate 0
	gpuctl -g 1 rate 0
	on_exit 'gpuctl -g 0 reset && gpuctl -g 1 reset'
}

# Usage: expect_table_sums CAPTURE ADDRESS TIMES [TABLE]. Each line was sampled so many times.
expect_table_sums() {
	local -a line
	local count expected

	expected=$(while read -ra line; do
		printf '%s' "${line[0]}"
		for count in "${line[@]:1}"; do
			printf ' %d' $((count * $3))
		done
		echo
	done <<<"${4-$TABLE}" | sort)
	expect_eq "$(query ".rows[] | select(.device == \"$2\") | [.ip, .active, .tdr, .other,
		.control, .pipe, .send, .dist, .sbid, .sync, .inst_fetch] | join(\" \")" "$1" |
		sort)" "$expected"
}

has_produced() {
	(($(gpuctl produced) >= $1))
}

# Usage: let_produce RECORDS. Waits for so many more from GPU 0.
let_produce() {
	wait_for has_produced $(($(gpuctl produced) + $1))
}
