#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: page-bench.sh BUILD_FOLDER
# Times the making and the use of pages: of 100,000 IPs with and without their code, and of an hour
# with a million launches.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/../common.sh"

make_binary
make_capture 1
perl -e 'print pack "Q<x56", $_ | (1 + $_ % 255) << 37 for 1 .. 100000' |
	"$gputap" import --from stall-raw --layout xe2 -o unknown -
"$build/bench/page/hour-bench" binary >hour
best 'the page of 100,000 IPs' "$gputap" report --format html capture1
mv out ips.html
best 'the same without code' "$gputap" report --format html unknown
mv out unknown.html
best 'the page of an hour' "$gputap" report --format html hour
mv out hour.html
best 'report --by line of that hour' "$gputap" report --by line hour
/usr/bin/python3 -B "$top/tools/bench/page/page-bench.py" ips.html unknown.html hour.html
