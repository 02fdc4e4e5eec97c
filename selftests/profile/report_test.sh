#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap report, on captures of known contents.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

write() {
	"$O/selftests/capture/write_tool" "$@"
}

# Usage: json FILTER ARGUMENT...
json() {
	gputap report --format json "${@:2}" | jq -c "$1"
}

expect_80_columns() {
	(($(LC_ALL=C.UTF-8 wc -L <stdout) <= 80)) || fail "too wide: $(<stdout)"
}

test_csv_of_the_default_file() {
	write batches=3 >gputap.data
	expect_status 0 gputap report --by IP --format CSV
	expect_eq "$(sed /unwatched/d stderr)" ''
	expect_eq "$(<stdout)" "host,device,tile,ip,kernel,offset,file,line,samples,\
active,tdr,other,control,pipe,send,dist,sbid,sync,inst_fetch,attribution,pid,command,module,launches,cycles,phase,\
gpu_time_ns,timed,mean_ns,stddev_ns,min_ns,max_ns,items,group_items,shape_launches,\
simd_width,registers,spill_bytes,local_memory_bytes,cause,waiters,waiter_file,waiter_line,candidates,address_from
node,0000:03:00.0,0,0x11,,,,,6,0,0,6,0,0,0,0,0,0,0,,,,,,$((6 * 1757)),,,,,,,,,,,,,,,,,,,,
node,0000:03:00.0,0,0x10,,,,,3,0,0,3,0,0,0,0,0,0,0,,,,,,$((3 * 1757)),,,,,,,,,,,,,,,,,,,,"
}

test_table() {
	write batches=10 ips=24 >a
	expect_status 0 gputap report a
	expect_grep '^Device: +0000:03:00.0 on node, xe2, period 1,757 cycles' stdout
	expect_grep '^Duration: 1 s' stdout
	expect_grep '^Samples: +3,000$' stdout
	expect_grep '^  8.0% +240  0x27  other +100.0%$' stdout
	expect_grep 'and 4 more' stdout
	expect_eq "$(grep -c 0x stdout) $(gputap report --rows all a | grep -c 0x)" "20 24"
}

test_table_fits_80_columns() {
	local i

	export COLUMNS=80
	for i in {1..6}; do
		write uuid="$i" host="$(printf 'node%060d' "$i")" device="0000:0$i:00.0" \
			tile=$((i % 2)) layout=3 base=0x1fffffffffffff00 ips=255 batches=9 >"$i.data"
	done
	expect_status 0 gputap report ./*.data
	expect_80_columns
	expect_grep '\[6\] +0x1ffffffffffffffe' stdout
	expect_grep '^\[6\] +node0+6' stdout
	expect_status 0 gputap report --sum host ./*.data
	expect_80_columns
	expect_grep '0000:06:00.0 tile 0 +0x1ffffffffffffffe' stdout
	for i in report import export; do
		expect_status 0 gputap "$i" --help
		expect_80_columns
	done
}

test_rows_name_their_place_unless_summed() {
	local filter='[.rows[] | [.host, .device, .tile, .samples, .tdr]]'

	write ips=1 uuid=1 host=b layout=1 tile=1 >b
	write ips=1 uuid=2 host=a >a
	expect_eq "$(json "$filter" b a)" \
		'[["a","0000:03:00.0",0,1,0],["b","0000:03:00.0",1,1,null]]'
	expect_eq "$(json "$filter" --sum Host,tile b a)" '[[null,"0000:03:00.0",null,2,0]]'
	expect_eq "$(json "$filter" --sum all b a)" '[[null,null,null,2,0]]'
}

test_overlapping_captures_equal_one_that_spans_them() {
	write batches=20 ips=20000 >whole
	write batches=8 ips=20000 >a
	write first=5 batches=3 ips=20000 raw=1 >b
	write first=6 batches=10 ips=20000 >c
	write first=15 batches=5 ips=20000 raw=1 >d
	cmp <(gputap report --format json a b c d a) <(gputap report --format json whole)
}

test_a_thousand_captures_with_few_descriptors() {
	local i

	for i in {0..999}; do
		write first="$i" batches=2 >"$i.data"
	done
	expect_eq "$(ulimit -n 16 && json '[.records, .lost_records]' ./*.data)" '[2002,0]'
}

test_each_format_warns() {
	local format

	write lost=1234 overflows=2 gap='GT reset' | head -c -1 >a
	for format in table csv json; do
		expect_status 0 gputap report --format "$format" a
		expect_grep '1,234 records were lost.*--ring-size' stderr
		expect_grep '2 hardware overflows.*--period' stderr
		expect_grep 'unsampled for 200 ms \(GT reset\)' stderr
		expect_grep 'a is truncated.*byte [0-9]+' stderr
	done
	expect_eq "$(json '[.lost_records, .hardware_overflows, .truncated, .gaps[].cause]' a a)" \
		'[1234,2,true,"GT reset"]'
}

test_no_samples_is_explained() {
	write batches=0 >a
	expect_status 0 gputap report --format json a
	expect_grep 'no samples: the GPU gave none; perhaps no kernel ran' stderr
	expect_eq "$(jq -c 'del(.release)' stdout)" '{"version":1,"records":0,"lost_records":0,'\
'"hardware_overflows":0,"truncated":false,'\
'"contended_samples":0,"other_samples":0,"unwatched_samples":0,'\
'"period_cycles":1757,"period_ns":878.5,"duration_ns":null,"command_line":null,"gaps":[],"rows":[]}'
}

test_hostile_names_stay_text() {
	local name=$'=a,"b"\n\e[2J\xff\xc2\x9b' format

	write host="$name" gap="$name" >a
	write uuid=1 host="$(printf '\xc3\xa9%.0s' {1..127})" >b
	for format in table csv json; do
		expect_status 0 gputap report --format "$format" a b
		! LC_ALL=C grep -q $'[\e\xff\x9b]' stdout stderr || fail "raw bytes in $format"
		iconv -f UTF-8 -t UTF-8 stdout >/dev/null
	done
	jq -e '.rows[0].host == "=a,\"b\"\n\u001b[2J\ufffd\u009b"' stdout
	gputap report --format csv a | grep -F "\"'"'=a,""b""\x0a\x1b[2J\xff\xc2\x9b",0000:03'
	expect_status 0 gputap report a b
	expect_80_columns
}

test_pipe() {
	write >a
	expect_eq "$(write batches=4 | json .records -)" 8
	expect_status 1 gputap report a <(write)
	expect_grep 'only regular files' stderr
}

test_bad_input() {
	local arguments

	write >a
	write tile=1 >other-tile
	echo text >text
	: >empty
	for arguments in '--by function' '--format xml' '--sum rank' '--rows 0' '--rows -1' -x --rows; do
		# shellcheck disable=SC2086 # Split on purpose.
		expect_status 2 gputap report a $arguments
		expect_grep 'report --help' stderr
	done
	for arguments in ':gputap.data: cannot open' 'text:not a gputap capture' 'empty:is empty' \
		'.:Is a directory' 'a text:text: it is not' 'a other-tile:disagree on its tile'; do
		# shellcheck disable=SC2086 # Split on purpose.
		expect_status 1 gputap report ${arguments%%:*}
		expect_grep "${arguments#*:}" stderr
		expect_eq "$(<stdout)" ""
	done
}

test_failed_write() {
	local format

	write ips=1000 >a
	for format in table csv json; do
		expect_status 1 sh -c "gputap report --format $format a >/dev/full"
		expect_grep 'cannot write standard output: No space' stderr
	done
}

# Usage: peak_kib CMD...
peak_kib() {
	command time -f %M -o peak "$@" >/dev/null
	cat peak
}

test_memory_does_not_follow_the_run() {
	local batches peaks=() i

	for batches in 20000 200000; do
		write batches="$batches" ips=10 >a
		write uuid=1 >b
		peaks+=("$(peak_kib "$PLAIN_GPUTAP" report a)" "$(peak_kib "$PLAIN_GPUTAP" report a b)")
		peaks+=("$(write bare=1 batches=$((batches / 100)) ips=1000 |
			peak_kib "$PLAIN_GPUTAP" import --from stall-raw --layout xe2 --raw -o c -)")
		peaks+=("$(peak_kib "$PLAIN_GPUTAP" export --to raw -o - c)")
	done
	for i in {0..3}; do
		((peaks[i + 4] < peaks[i] + 1024)) || fail "peaks in KiB: ${peaks[*]}"
	done
}

run_tests
