#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: timing-bench.sh BUILD_FOLDER
# What timing adds to a launch that the shim already counts. Intel's runtime runs on this machine's own
# CPU, in its simulation of a Battlemage.
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

for _ in 1 2 3 4 5; do
	run_shim_bench GPUTAP_TIMING=0 timing >>counted
	run_shim_bench GPUTAP_TIMING=1 timing >>timed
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
