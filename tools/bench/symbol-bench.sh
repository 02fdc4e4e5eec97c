#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: symbol-bench.sh BUILD_FOLDER
# Times the report by line, and the opening of the page, for 200 kernels of calls that are inlined
# 9 deep. The host's compiler makes the code and its DWARF; only the machine number is a GPU's.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/common.sh"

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

make_binary
make_capture 1
make_capture 10
best 'report --by line, 10,000 IPs' "$gputap" report --by line capture10
best 'report --by line, 100,000 IPs' "$gputap" report --by line capture1
best 'report --format html' "$gputap" report --format html capture1
mv out page.html
# Chromium's sandbox does not start for root.
browser=(chromium --headless --no-sandbox --user-data-dir=browser --dump-dom)
best 'Chromium, an empty page' "${browser[@]}" about:blank
best 'Chromium, that report' "${browser[@]}" "file://$PWD/page.html"
grep -q '100,000 samples' out
