#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: stacks-bench.sh BUILD_FOLDER
# What its CPU stack adds to a launch that the shim already counts. Intel's runtime runs on this
# machine's own CPU, in its simulation of a Battlemage.
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

# Usage: run_python VARIABLE=VALUE
run_python() {
	simulate "$1" "PYTHONPATH=$top/selftests/shim/app" /usr/bin/python3 -B \
		"$top/tools/bench/python-launches.py" "$pair"
}

# Usage: compare LABEL COUNTED STACKED
compare() {
	printf 'A launch from %s: %d ns counted, %d ns with its stack: %+d ns\n' "$1" \
		"$(least 1 "$2")" "$(least 1 "$3")" $(($(least 1 "$3") - $(least 1 "$2")))
}

for _ in 1 2 3 4 5; do
	run_shim_bench GPUTAP_STACKS=0 stacks >>counted
	run_shim_bench GPUTAP_STACKS=1 stacks >>stacked
	run_python GPUTAP_STACKS=0 >>python-counted
	run_python GPUTAP_STACKS=1 >>python-stacked
done
if grep -aho 'some launches have no caller[ -~]*' gputap-*/*.log; then
	exit 1
fi

compare '20 frames of C' counted stacked
compare '20 frames of Python' python-counted python-stacked
echo "Growth in the last 100,000 launches: $(least 2 counted) KiB counted, $(least 2 stacked) KiB with stacks"
