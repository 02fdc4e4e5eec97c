#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make demo` runs in the guest: load the module, record the modelled GPU, and report.
set -euo pipefail

# Usage: instruction IP WEIGHT COUNTS. The model cycles through its table, so a repeated line is hot.
instruction() {
	local i

	for ((i = 0; i < $2; i++)); do
		echo "$1 ${*:3}"
	done
}

# A loop that waits for two loads, then for arithmetic, then at a barrier.
kernel() {
	#           IP  weight active tdr other control pipe send dist sbid sync inst_fetch
	instruction 0x2000 1 6 0 0 0 0 0 0 0 0 21
	instruction 0x2014 2 19 0 0 0 3 0 4 0 0 1
	instruction 0x2020 7 9 0 0 0 1 38 2 3 0 0
	instruction 0x2022 5 8 0 1 0 0 35 1 2 0 0
	instruction 0x2028 31 4 0 0 0 1 0 2 55 0 0
	instruction 0x202c 14 6 0 0 0 2 0 5 47 0 0
	instruction 0x2030 9 17 0 0 0 6 0 29 0 0 0
	instruction 0x2032 6 15 0 0 0 31 0 7 0 0 0
	instruction 0x2036 4 34 0 1 0 5 0 6 0 0 0
	instruction 0x203e 3 11 0 0 24 0 0 2 0 0 3
	instruction 0x2046 8 2 0 1 0 0 0 0 0 52 0
	instruction 0x2050 2 7 0 0 0 0 18 0 9 0 0
}

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

kernel | gpuctl table -
cd "$O/selftests/kmod-$(uname -r)"
show insmod gputap.ko
cd "$(mktemp -d)"
show gputap list stall
show gputap record -d 2s
show gputap report
