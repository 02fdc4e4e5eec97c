# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For benchmarks of the command. They take the build folder, and run in a folder of their own.
set -euo pipefail

top=$PWD
build=$(realpath "$1")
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

# Makes "binary": 200 kernels of calls that are inlined 9 deep. The host's compiler makes the code
# and its DWARF; only the machine number is a GPU's.
make_binary() {
	local i inline='static inline __attribute__((always_inline))'

	{
		echo "$inline void f0(volatile int *p) { p[40] += p[50]; }"
		for i in {1..8}; do
			printf '%s void f%d(volatile int *p) {\nf%d(p);\nf%d(p + 1); }\n' "$inline" "$i" $((i - 1)) $((i - 1))
		done
		for i in {1..200}; do
			echo "void kernel$i(volatile int *p) { f8(p + $i); }"
		done
	} >kernels.c
	cc -O1 -gdwarf-4 -ffunction-sections -nostdlib -static -o binary kernels.c \
		-Wl,--unique='.text.*',-e,kernel1
	printf '\xcd\0' | dd of=binary bs=1 seek=18 conv=notrunc status=none
}

# Usage: make_capture STEP. One sample at each STEPth of the kernels' first 100,000 IPs.
make_capture() {
	nm -nS binary | STEP=$1 perl -ane 'next unless $F[3] =~ /^kernel/;
		for ($ip = (hex($F[0]) + 7) >> 3; $ip < (hex($F[0]) + hex($F[1])) >> 3 && $n < 100000; $ip++) {
			print pack "Q<x56", $ip | 1 << 29 unless $n++ % $ENV{STEP} }' |
		"$gputap" import --from stall-raw --layout xe2 --binary binary -o "capture$1" -
}
