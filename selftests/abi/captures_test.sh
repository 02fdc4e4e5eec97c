#!/bin/bash
# SPDX-License-Identifier: MIT
# A stored capture of each format version opens whole. selftests/data/README.md says what they hold.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly CAPTURES=$TOP/selftests/data/captures

# Usage: expect_report CAPTURE FILTER EXPECTED [OPTION]...
expect_report() {
	expect_eq "$(gputap report --format json "${@:4}" "$CAPTURES/$1" | jq -c "[.truncated, $2]")" "[false,$3]"
}

test_every_version_has_captures() {
	local version newest

	newest=$(sed -n 's/^#define CAPTURE_VERSION //p' "$TOP/lib/capture/format.h")
	((newest >= 1))
	for ((version = 1; version <= newest; version++)); do
		expect_eq "$(od -An -j8 -N4 -tu4 "$CAPTURES/$version/sums.data" | xargs)" $version
	done
}

test_version_1_sums() {
	expect_report 1/sums.data '.records, .lost_records, .hardware_overflows, .gaps[].cause' '9,5,2,"a reset"'
	expect_report 1/sums.data '(.rows[] | .ip, .other)' '"0x12",9,"0x11",6,"0x10",3'
	expect_report 1/sums.data '(.totals.rows[] | .metric, .value)' "\"Ticks\",$((29 * 192000)),\"beats\",21"
}

test_version_1_records() {
	expect_report 1/raw.data '(.rows[] | .host, .device, .tile, .tdr, .samples), .totals.rows[].value' \
		"\"node\",\"0000:03:00.0\",1,null,4,\"node\",\"0000:03:00.0\",1,null,2,$((19 * 192000))"
	expect_eq "$(gputap export --to raw --only stall -o - "$CAPTURES/1/raw.data" | wc -c)" $((4 * 64))
}

test_version_1_program() {
	expect_report 1/program.data '(.rows[0] | .kernel, .sbid)' '"reduce",9' --by kernel --phase solve
	expect_report 1/program.data '(.rows[] | select(.kernel == "reduce") | .launches)' 3 --by kernel
	expect_eq "$(gputap report --format csv "$CAPTURES/1/program.data" | head -n 2 | cut -d, -f1-19)" \
		'host,device,tile,ip,kernel,offset,file,line,samples,active,tdr,other,control,pipe,send,dist,sbid,sync,inst_fetch
node,0000:03:00.0,0,0x1ff7c042,reduce,0x210,/src/mix.h,8,9,0,0,0,0,0,0,0,9,0,0'
}

test_version_1_program_whose_heap_is_off_its_alignment() {
	expect_report 1/second-heap.data '(.rows[] | .kernel, .samples)' '"gather",10408' --by kernel
}

test_version_2_sums() {
	expect_report 2/sums.data '.records, .lost_records, .hardware_overflows, .gaps[].cause' '9,5,2,"a reset"'
	expect_report 2/sums.data '(.rows[] | .ip, .other, .cycles)' \
		"\"0x12\",9,$((9 * 1757)),\"0x11\",6,$((6 * 1757)),\"0x10\",3,$((3 * 1757))"
}

test_version_2_processes() {
	expect_report 2/processes.data '(.rows[] | .attribution, .command, .kernel, .samples, .launches)' \
		'"other","stranger",null,20,null,"certain","app","reduce",9,3,"contended","app","reduce",4,null' --by kernel
	expect_report 2/processes.data '(.rows[] | .pid, .samples, .launches)' '101,9,3' --by process --phase solve
}

test_version_2_timed() {
	expect_report 2/timed.data '(.rows[] | .kernel, .gpu_time_ns, .items), .totals.rows[-1].alone_ns' \
		'"solve",90000000,"1024x1x1","[idle]",1000000,null,"[copy]",3000,null,80000000' --by kernel
}

run_tests
