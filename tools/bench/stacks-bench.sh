#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: stacks-bench.sh BUILD_FOLDER
# What its CPU stack adds to a launch that the shim already counts. Intel's runtime runs on this
# machine's own CPU, in its simulation of a Battlemage.
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

for _ in 1 2 3 4 5; do
	run_shim_bench GPUTAP_STACKS=0 stacks >>counted
	run_shim_bench GPUTAP_STACKS=1 stacks >>stacked
done
if grep -aho 'some launches have no caller[ -~]*' gputap-*/*.log; then
	exit 1
fi

printf 'A launch from 20 frames: %d ns counted, %d ns with its stack: %+d ns\n' \
	"$(least 1 counted)" "$(least 1 stacked)" $(($(least 1 stacked) - $(least 1 counted)))
echo "Growth in the last 100,000 launches: $(least 2 counted) KiB counted, $(least 2 stacked) KiB with stacks"
