#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: shim-bench.sh BUILD_FOLDER
# What the shim adds to a launch, and to the start of a program with no GPU. Intel's runtime runs on
# this machine's own CPU, in its simulation of a Battlemage.
top=$PWD
# shellcheck source=tools/bench/common.sh
source tools/bench/common.sh

shim=$build/lib/gputap/libgputap-shim.so

# Usage: run [VARIABLE=VALUE]...
run() {
	"$top/selftests/shim/simulate.sh" "$@" "$build/bench/shim-bench" \
		"$top/selftests/data/zebin/pair-bmg.zebin" gather
}

for _ in 1 2 3 4 5; do
	run >>alone
	run "LD_PRELOAD=$shim" "GPUTAP_LOGS=$folder" >>traced
done

column=1
for way in 'an immediate list' 'a regular list, filled and executed once' \
	'a regular list, executed again' OpenCL; do
	alone=$(cut -d' ' -f$column alone | sort -n | sed -n 1p)
	traced=$(cut -d' ' -f$column traced | sort -n | sed -n 1p)
	printf 'A launch through %s: %d ns alone, %d ns with the shim: %+d ns, %d%%\n' \
		"$way" "$alone" "$traced" $((traced - alone)) $((100 * traced / alone))
	column=$((column + 1))
done

cc -shared -o empty.so -x c /dev/null
"$build/bench/start-bench" "$PWD/empty.so" "$shim" /bin/true
"$build/bench/start-bench" "$PWD/empty.so" "$shim" /bin/bash -c :
