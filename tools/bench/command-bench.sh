#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: command-bench.sh BUILD_FOLDER
# Times import and report at 30,000 IPs. It needs 2 GiB in $TMPDIR.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"

"$build/bench/capture-bench"
best 'cat of 1 GiB' sh -c 'exec cat records >/dev/null'
best 'import of 1 GiB' "$gputap" import --from stall-raw --layout xe2 -o imported.data records
best 'report of 6 minutes' "$gputap" report 6-minutes.data
best 'report of 60 minutes' "$gputap" report 60-minutes.data
best 'report of 100 captures' "$gputap" report --sum all rank-0*.data
best 'report of 1,000 captures' "$gputap" report --sum all rank-*.data
best 'the same on one core' taskset -c "$(taskset -pc $$ | grep -o '[0-9]*$')" "$gputap" report --sum all rank-*.data
"$build/bench/launches-bench" launches.data
best 'report of a million launches' "$gputap" report --by kernel launches.data
best 'their export to Perfetto' "$gputap" export --to perfetto -o - launches.data
