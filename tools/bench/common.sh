# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For benchmarks of the command. They take the build folder, and run in a folder of their own.
set -euo pipefail

top=$PWD
build=$(realpath "$1")
# shellcheck disable=SC2034 # For the benchmarks.
gputap=$build/bin/gputap
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# Usage: best LABEL COMMAND... Prints the time and peak memory of the fastest of three runs.
best() {
	local begin

	for _ in 1 2 3; do
		begin=$(date +%s%N)
		/usr/bin/time -f %M -o memory "${@:2}" >out 2>err || { cat err >&2 && return 1; }
		printf '%-32s %6d ms %5d MiB\n' "$1" $((($(date +%s%N) - begin) / 1000000)) $(($(<memory) >> 10))
	done | sort -n -k1.33 | sed -n 1p
}

pair=$top/selftests/data/zebin/pair-bmg.zebin

# Usage: simulate [VARIABLE=VALUE]... COMMAND... With the shim, on Intel's runtime in its simulation.
simulate() {
	"$top/selftests/shim/simulate.sh" "LD_PRELOAD=$build/lib/gputap/libgputap-shim.so" \
		"GPUTAP_LOGS=$folder" "$@"
}

# Usage: run_shim_bench VARIABLE=VALUE MODE
run_shim_bench() {
	simulate "$1" "$build/bench/shim-bench" "$pair" gather "$2"
}

# Usage: least COLUMN FILE
least() {
	cut -d' ' -f"$1" "$2" | sort -n | sed -n 1p
}
