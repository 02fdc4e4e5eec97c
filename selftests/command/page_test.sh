#!/bin/bash
# SPDX-License-Identifier: MIT
# The page and the exports, in the programs that they are for.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

# Leaves its samples in $total.
make_capture() {
	local all

	all=$(samples_of pair-bmg-loaded.zebin)
	story capture "load 1 1 ${1:-pair}" "$all" 'count 10' 'mark solve' "$all" 'lose 9' "sample $MIX 40 0x10 2" 'count 30'
	total=$((2 * $(total_of pair-bmg-loaded.zebin) + 42))
}

test_flamegraph_reads_the_folded_stacks() {
	make_capture
	gputap report --format folded capture >stacks
	perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl stacks >flame.svg
	expect_grep "all \($(LC_ALL=C printf %d $total | sed -E 's/([0-9]{3})$/,\1/') samples" flame.svg
	expect_grep '^reduce;mix_step;mix.h:8;sbid ' stacks
}

# Go's toolchain has pprof built.
test_pprof_gives_the_same_totals() {
	local line

	make_capture
	gputap export --to pprof -o profile capture
	HOME=$PWD go tool pprof -top -lines -nodefraction 0 profile >top
	expect_grep "100% of $total total" top
	line=$(rows --by line capture | grep -o ',reduce,,/src/mix.h,8,[0-9]*')
	line=$((${line##*,} + $(rows --by line capture | grep -o ',gather,,/src/mix.h,8,[0-9]*' | cut -d, -f6)))
	expect_grep "^ +$line .* mix_step /src/mix.h:8" top
	HOME=$PWD go tool pprof -top -sample_index sbid profile >top
	expect_grep "of $total total" top
}

# Debian has neither Perfetto nor its schema. The numbers are those of perfetto_trace.proto: a
# packet has a track_descriptor (60) with uuid (1) and name (2), or a track_event (11) with
# track_uuid (11), name (23), and counter_value (30) or double_counter_value (44).
test_protoc_decodes_the_perfetto_trace() {
	make_capture
	gputap export --to perfetto -o trace capture
	protoc --decode_raw <trace >text
	awk '/^    [0-9]+: / { field[$1 + 0] = $2 }
		/^}/ { if (1 in field) kind[field[1]] = field[2]; else sum[kind[field[11]]] += field[30]
			delete field }
		END { print sum["\"kernel"], sum["\"stall"] }' text >sums
	expect_eq "$(<sums)" "$total $total"
	expect_grep '^    23: "solve"' text
	expect_grep '^    23: "9 records lost' text
	expect_grep '^    44: 0x4072c00000000000$' text # 300.0
}

test_chromium_zooms_and_filters_the_page() {
	rename pair gather '<!--<i' | rename - pair.cl '</p>"&;' >odd
	make_capture odd
	gputap report --format html --source-dir "$ZEBINS" capture >page.html
	/usr/bin/python3 "$TOP/selftests/command/page.py" "$PWD/page.html" $total
}

run_tests
