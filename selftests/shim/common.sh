# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of programs on Intel's runtime, in a guest with two GPUs. app/main.c explains the steps.
source selftests/common/guest.sh

# shellcheck disable=SC2034 # For the tests.
readonly APP=$O/selftests/shim/app PAIR=$TOP/selftests/data/zebin/pair-lnl.zebin
# The same code with addresses, which readelf needs.
readonly PLACED_PAIR=$TOP/selftests/data/zebin/pair-bmg-loaded.zebin
# A launch starts this far into a kernel: offset_to_skip_per_thread_data_load, in the zebin.
readonly PROLOGUE_BYTES=128

record_options=()

setup() {
	forget_samples
}

forget_samples() {
	gpuctl -g 0 reset
	gpuctl -g 1 reset
}

# Usage: line_table. Prints "KERNEL OFFSET FILE LINE" for each row that readelf finds, in its order.
line_table() {
	local -A starts sizes
	local value size type name file line address

	while read -r _ value size type _ _ _ name; do
		if [[ $type == FUNC && $name != _entry ]]; then
			starts[$name]=$((0x${value: -8})) sizes[$name]=$size
		fi
	done < <(readelf -sW "$PLACED_PAIR")
	while read -r file line address _; do
		[[ $line =~ ^[0-9]+$ && $address == 0x* ]] || continue
		for name in "${!starts[@]}"; do
			value=$((0x${address: -8} - starts[$name]))
			((value < 0 || value >= sizes[$name])) || echo "$name $value ${file##*/} $line"
		done
	done < <(readelf -W --debug-dump=decodedline "$PLACED_PAIR" 2>/dev/null)
}

LINE_TABLE=$(line_table)

# Usage: expected_lines GPU KERNEL...
# Puts the samples that the model made on the lines that readelf gives. The kernels are named in the
# order of their first launch, and "-" is one of the runtime's.
expected_lines() {
	gpuctl -g "$1" sampled | awk -v table="$LINE_TABLE" -v names="${*:2}" -v skip=$PROLOGUE_BYTES '
		BEGIN { rows = split(table, words, /[ \n]/) / 4; split(names, name, " ") }
		{
			kernel = name[$1 + 1]
			place = kernel == "-" ? "[runtime copy/fill]" : "no line for kernel " $1
			for (i = 0; i < rows; i++)
				if (words[4 * i + 1] == kernel && words[4 * i + 2] <= $3 + skip)
					place = kernel " " words[4 * i + 3] ":" words[4 * i + 4]
			samples[place] += $4
		}
		END { for (place in samples) print place, samples[place] }' | sort
}

# Usage: reported_lines [OPTION]...
reported_lines() {
	query '.rows[] | [.kernel, (select(.file) | "\(.file | sub(".*/"; "")):\(.line)"), .samples] |
		join(" ")' --by line "$@" | sort
}

# Usage: expect_lines GPU KERNEL... The capture has each sample of that GPU on its line.
expect_lines() {
	local addresses=("$GPU0" "$GPU1")

	expected_lines "$@" >expected
	reported_lines -D "${addresses[$1]}" >reported
	[[ -s expected ]] || fail "the model took no samples"
	diff expected reported || fail "$(<report.log)"
	expect_no_grep 'warning|no known kernel' report.log
}

# Usage: record COMMAND... It succeeds, and gputap warns of nothing.
record() {
	expect_status 0 gputap record "${record_options[@]}" -- "$@"
	expect_no_grep warning stderr
}
