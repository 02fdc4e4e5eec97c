#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: timing-bench.sh BUILD_FOLDER
# What timing adds to a launch that the shim already counts. Intel's runtime runs on this machine's own
# CPU, in its simulation of a Battlemage.
top=$PWD
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

# Usage: run 0|1
run() {
	"$top/selftests/shim/simulate.sh" "LD_PRELOAD=$build/lib/gputap/libgputap-shim.so" \
		"GPUTAP_LOGS=$folder" "GPUTAP_TIMING=$1" "$build/bench/shim-bench" \
		"$top/selftests/data/zebin/pair-bmg.zebin" gather timing
}

# Usage: least COLUMN FILE
least() {
	cut -d' ' -f"$1" "$2" | sort -n | sed -n 1p
}

for _ in 1 2 3 4 5; do
	run 0 >>counted
	run 1 >>timed
done
if grep -aho 'some launches have no time[ -~]*' gputap-*/*.log; then
	exit 1
fi

column=1
for way in 'no event' 'an event that has no timestamps'; do
	printf 'A launch with %s: %d ns counted, %d ns timed: %+d ns\n' "$way" \
		"$(least $column counted)" "$(least $column timed)" \
		$(($(least $column timed) - $(least $column counted)))
	column=$((column + 1))
done
echo "Growth in the last 100,000 launches: $(least 3 counted) KiB counted, $(least 3 timed) KiB timed"
