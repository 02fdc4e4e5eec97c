#!/bin/bash
# SPDX-License-Identifier: MIT
# The manual's example client, in a guest with two GPUs and gputap.ko.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly EXAMPLE=$O/examples/stream

# Six IPs, of which the example shows five. 1,500 records on each of 8 XeCores hold each 2,000 times.
readonly TABLE='0x10 1 0 0 0 0 0 0 0 0 0
0x20 0 0 0 0 0 200 0 0 0 55
0x30 1 1 1 1 1 1 1 1 1 1
0x40 0 0 2 0 0 0 0 0 0 0
0x50 0 0 0 0 0 0 0 40 0 0
0x1fffffff 3 0 0 0 0 0 0 0 0 0'
readonly HOTTEST='IP 0x20: 510000 samples
IP 0x50: 80000 samples
IP 0x30: 20000 samples
IP 0x1fffffff: 6000 samples
IP 0x40: 4000 samples'

teardown() {
	[[ ! -e /dev/gputap.hidden ]] || mv /dev/gputap.hidden /dev/gputap
	gpuctl -g 0 reset
	gpuctl -g 1 reset
}

is_enabled() {
	(($(gpuctl -g "$1" enabled)))
}

# Usage: sample GPU RECORDS_PER_XECORE [ARGUMENT]
sample() {
	gpuctl -g "$1" rate 0
	gpuctl -g "$1" table - <<<"$TABLE"
	"$EXAMPLE" "${@:3}" >stdout &
	wait_for is_enabled "$1"
	gpuctl -g "$1" burst "$2"
	wait $!
}

test_prints_the_hottest_ips_of_the_first_gpu() {
	sample 0 1500
	expect_eq "$(<stdout)" "12000 records from 0000:00:02.0 in ring mode
$HOTTEST"
}

test_takes_direct_mode_without_the_module() {
	mv /dev/gputap /dev/gputap.hidden
	sample 1 1500 00:03.0
	expect_eq "$(<stdout)" "12000 records from 0000:00:03.0 in direct mode
$HOTTEST"
}

test_reports_loss() {
	sample 0 9000
	expect_grep '^65536 records' stdout
	expect_grep '^loss: 0 records overwritten, [12] hardware overflows$' stdout
}

test_reports_errors() {
	expect_status 1 "$EXAMPLE" rubbish
	expect_grep "^stream: 'rubbish' is neither" stderr
	[[ ! -s stdout ]]
}

run_tests
