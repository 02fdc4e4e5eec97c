#!/bin/bash
# SPDX-License-Identifier: MIT
# The programs of Documentation/examples. All are built, and those that need no GPU run here, on the
# data that selftests/data/README.md describes.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly EXAMPLES=$O/examples
readonly DATA=$TOP/selftests/data

# Usage: xe2_record IP OTHER. A record has the IP in bits 0 to 28, and the count `other` from bit 37.
xe2_record() {
	perl -e 'print pack("Q<x56", $ARGV[0] | $ARGV[1] << 37)' "$(($1))" "$2"
}

setup() {
	{ xe2_record 0x10 1 && xe2_record 0x20 5 && xe2_record 0x10 2; } >records
}

test_each_example_is_built_and_shown() {
	local source name

	for source in "$TOP"/Documentation/examples/*.c; do
		name=${source##*/}
		[[ -x $EXAMPLES/${name%.c} ]] || fail "$name is not built"
		grep -qF "(examples/$name)" "$TOP/Documentation/library.md" || fail "library.md lacks $name"
		grep -qF " EXAMPLE $name" "$TOP"/Documentation/man/*.3 || fail "no man page shows $name"
	done
}

test_sums_adds_the_records_of_an_ip() {
	expect_status 0 "$EXAMPLES/sums" xe2 <records
	expect_eq "$(<stdout)" $'IP 0x10: other 3\nIP 0x20: other 5'
}

test_imported_and_written_captures_hold_the_records() {
	local capture

	"$EXAMPLES/import" xe2 <records >imported.data
	"$EXAMPLES/write-capture" <records >written.data
	for capture in imported.data written.data; do
		expect_status 0 "$EXAMPLES/profile" "$capture"
		expect_eq "$(<stdout)" $'8 samples, 0 lost records\n5 IP 0x20\n3 IP 0x10'
	done
}

test_read_capture_counts_a_stored_capture() {
	expect_status 0 "$EXAMPLES/read-capture" "$DATA/captures/1/sums.data"
	expect_eq "$(<stdout)" $'stall records: 9\nOA reports: 30\nlost records: 5\ngaps: 1'
}

test_profile_names_a_kernel() {
	expect_status 0 "$EXAMPLES/profile" "$DATA/captures/1/program.data"
	expect_grep '^9 reduce\+0x210$' stdout
}

test_breakdown_gives_the_lines_of_the_chosen_kernels() {
	expect_status 0 "$EXAMPLES/breakdown" 'red*' "$DATA/captures/1/program.data"
	expect_eq "$(<stdout)" '9 reduce /src/mix.h:8'
	expect_status 0 "$EXAMPLES/breakdown" nosuch "$DATA/captures/1/program.data"
	expect_eq "$(<stdout)" ''
	expect_grep "matches 'nosuch'; choose from reduce" stderr
}

test_compare_gives_each_kernel_in_the_best_measure() {
	expect_status 0 "$EXAMPLES/compare" "$DATA"/captures/2/timed.data{,}
	expect_grep '^solve: 90000000 -> 90000000 ns$' stdout
}

test_timeline_puts_samples_and_values_at_their_time() {
	printf '%s\n' '1 stalls 0000:03:00.0 0 0 0x10 4 0x20 5' '3 count 0000:03:00.0 7' |
		"$O/selftests/profile/capture_tool" 0 >capture
	expect_status 0 "$EXAMPLES/timeline" capture
	expect_eq "$(<stdout)" $'0.1 s: [unknown] 9\n0.3 s: beats 7'
}

# The example allows 50 bins, so 120 steps of 100 ms need bins of 400 ms.
test_timeline_widens_its_bins() {
	local step

	for step in {0..119}; do
		printf '%s\n' "$step stalls 0000:03:00.0 $step 0 0x10 $step" "$step count 0000:03:00.0 1"
	done | "$O/selftests/profile/capture_tool" 0 >capture
	expect_status 0 "$EXAMPLES/timeline" capture
	expect_eq "$(grep -c 'beats 4$' stdout) $(wc -l <stdout)" '30 60'
	expect_grep "^11.6 s: \[unknown\] $((116 + 117 + 118 + 119))$" stdout
}

test_totals_evaluates_a_stored_capture() {
	expect_status 0 "$EXAMPLES/totals" "$DATA/captures/1/sums.data"
	expect_eq "$(<stdout)" "Ticks $((29 * 192000))"$'\nbeats 21'
}

# The lines are those of zebin/expected.csv.
test_binary_finds_an_inlined_line() {
	expect_status 0 "$EXAMPLES/binary" "$DATA/zebin/pair-bmg-loaded.zebin" reduce 0x210
	expect_eq "$(<stdout)" $'/src/mix.h:8 in mix_step\n/src/pair.cl:22 in reduce'
}

test_list_and_mark_need_neither_gpu_nor_recorder() {
	expect_status 0 "$EXAMPLES/list"
	expect_grep '^GPUs: [0-9]+$' stdout
	expect_status 0 "$EXAMPLES/mark"
	expect_grep '^solving$' stdout
}

test_oa_and_counter_print_the_librarys_error() {
	expect_status 1 "$EXAMPLES/oa" rubbish RenderBasic GpuBusy
	expect_grep "^oa: 'rubbish' is neither" stderr
	expect_status 1 "$EXAMPLES/counter" rubbish rcs0-busy
	expect_grep "^counter: 'rubbish' is neither" stderr
}

run_tests
