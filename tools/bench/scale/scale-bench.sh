#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: scale-bench.sh BUILD_FOLDER
# Times reports of jobs that grow in one way each, at a usual size and at ten times that.
# shellcheck source=tools/bench/common.sh
source "$(dirname "$0")/../common.sh"

iga=$(cd "$top" && selftests/intel-runtime.sh)/host

# Usage: write_captures JOB COUNT. See scale-bench.c.
write_captures() {
	"$build/bench/scale/scale-bench" "$1" "$2" "$top/selftests/data/zebin/pair-bmg-loaded.zebin"
}

# Usage: write_stores COUNT. One kernel of that many stores that can each be skipped, with a sample at each.
write_stores() {
	perl -e 'printf "(W&f0.0) jmpi L$_\nsend.ugm (16|M0) null r20 r30:1 0x0 0x04000584 {\$%d}\nL$_:\n",
		$_ % 16 for 1 .. shift; print "nop\n"' "$1" >stores.asm
	"$iga/iga64" -a -p=xe2 -Xforce-no-compact -o code stores.asm
	printf '.section .text.stores, "ax"\n.incbin "code"\n' | as -o binary
	printf '\xcd\0' | dd of=binary bs=1 seek=18 conv=notrunc status=none
	perl -e 'print pack "Q<Q<x48", 4 * $_ - 2, 100 << 13 for 1 .. shift' "$1" |
		"$gputap" import --from stall-raw --layout xe2 --binary binary -o stores.data -
}

# Usage: grow JOB COUNT ARGUMENT... The command finds iga64 only for the stores.
grow() {
	local count path=$folder

	for count in "$2" $((10 * $2)); do
		rm -f ./*.data
		if [[ $1 == stores ]]; then
			path=$iga:$PATH
			write_stores "$count"
		else
			write_captures "$1" "$count"
		fi
		best "$3, $count $1" env "PATH=$path" "$gputap" "${@:3}" ./*.data
	done | awk '{ ms = $(NF - 3); print $0 (NR == 1 ? "" : sprintf("  %.1f times", ms / first)); first = ms }'
}

grow ranks 100 report
grow reloads 10000 report
grow runs 100 report
grow kernels 1000 annotate '*'
grow modules 1000 report
grow modules 1000 export --to perfetto -o -
grow modules 1000 report --format html
grow stores 2500 report --by cause
