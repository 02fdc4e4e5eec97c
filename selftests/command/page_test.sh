#!/bin/bash
# SPDX-License-Identifier: MIT
# The page and the exports, in the programs that they are for.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

# Leaves its samples in $total.
make_capture() {
	local all

	all=$(samples_of pair-bmg-loaded.zebin)
	story capture 'load 1 1 pair' "$all" 'count 10' 'mark solve' "$all" 'lose 9' "sample $MIX 40 0x10 2" 'count 30'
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

readonly UNKNOWN_FIELD='^ *[0-9]+(:| \{)'

# Prints "TYPE|TRACK|UNIT|NAME OR VALUE" for each event of the decoded trace on standard input.
# Fails on an event that Perfetto would drop.
perfetto_events() {
	awk -v OFS='|' '
		/: / { key = $1; sub(/^[^:]*: "?/, ""); sub(/"$/, ""); field[key] = $0 }
		/^    counter \{/ { is_counter[field["uuid:"]] }
		/^}/ && "uuid:" in field {
			name[field["uuid:"]] = field["name:"]
			unit[field["uuid:"]] = field["unit_name:"]
		}
		/^}/ && "track_uuid:" in field {
			track = field["track_uuid:"]
			if (!(track in name) || !("timestamp:" in field) ||
			    !field["trusted_packet_sequence_id:"] ||
			    (field["type:"] == "TYPE_COUNTER") != (track in is_counter))
				exit 1
			print field["type:"], name[track], unit[track],
				field["name:"] field["counter_value:"] field["double_counter_value:"]
		}
		/^}/ { delete field }'
}

test_the_perfetto_trace_follows_perfettos_schema() {
	make_capture
	gputap export --to perfetto -o trace capture
	decode_perfetto trace >text
	expect_no_grep "$UNKNOWN_FIELD" text
	perfetto_events <text >events
	awk -F'[| ]' '/^TYPE_COUNTER.*\|samples\|/ { sum[$2] += $NF }
		END { print sum["kernel"], sum["stall"] }' events >sums
	expect_eq "$(<sums)" "$total $total"
	expect_grep '^TYPE_INSTANT\|.*\|solve$' events
	expect_grep '^TYPE_INSTANT\|.*\|9 records lost' events
	expect_grep '^TYPE_COUNTER\|.*\|300$' events

	# A packet whose timestamp (field 8) is a string is noticed.
	printf '\x0a\x03\x42\x01x' >>trace
	decode_perfetto trace >text
	expect_grep "$UNKNOWN_FIELD" text
}

# Perfetto holds a value until the next, so an idle time must end the busy value, and not with 0.
test_an_idle_gpu_has_no_value_in_perfetto() {
	printf '%s\n' '0 oa 0000:03:00.0 busy' '1 oa 0000:03:00.0 idle' '2 oa 0000:03:00.0 idle' |
		"$O/selftests/profile/capture_tool" 0 >capture
	gputap export --to perfetto -o trace capture
	decode_perfetto trace | perfetto_events >events
	grep '^TYPE_COUNTER|GpuBusy ' events | cut -d'|' -f4 | xargs >values
	expect_grep '^[1-9][0-9.]* nan$' values
	expect_grep '^TYPE_INSTANT\|.*\|0000:03:00.0 was idle for 200 ms$' events
}

# One start of Chromium serves all the tests in page/. $PAGE_TESTS chooses some by a part of their names.
test_the_page_in_chromium() {
	PATH=$("$TOP/selftests/intel-runtime.sh")/host:$PATH /usr/bin/python3 -B -m unittest discover \
		-s "$TOP/selftests/command/page" -k "${PAGE_TESTS:-test}"
}

run_tests
