# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of programs on Intel's runtime, in a guest with two GPUs. app/main.c explains the steps.
source selftests/common/guest.sh

# shellcheck disable=SC2034 # For the tests.
readonly APP=$O/selftests/shim/app PAIR=$TOP/selftests/data/zebin/pair-lnl.zebin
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

# Usage: line_table ZEBIN. Prints "KERNEL OFFSET FILE LINE" for each row that readelf finds, in its
# order. Each kernel's rows start at 0, and its last row, with "-" for a line, is at its size.
line_table() {
	local -A kernel_of_size
	local size type name file line offset rows=()

	while read -r _ _ size type _ _ _ name; do
		[[ $type != FUNC ]] || kernel_of_size[$size]=$name
	done < <(readelf -sW "$1")
	while read -r file line offset _; do
		if [[ $line =~ ^[0-9]+$ ]]; then
			rows+=("$((offset)) ${file##*/} $line")
		elif [[ $line == - ]]; then
			printf '%s\n' "${rows[@]/#/${kernel_of_size[$((offset))]} }"
			rows=()
		fi
	done < <(readelf -W --debug-dump=decodedline "$1" 2>/dev/null)
}

LINE_TABLE=$(line_table "$PAIR")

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
	expected_lines "$@" >expected
	reported_lines -D "$(gpuctl -g "$1" address)" >reported
	[[ -s expected ]] || fail "the model took no samples"
	diff expected reported || fail "$(<report.log)"
	expect_no_grep 'warning|no known kernel' report.log
}

# Usage: record COMMAND... It succeeds, and gputap warns of nothing.
record() {
	expect_status 0 gputap record "${record_options[@]}" -- "$@"
	expect_no_grep warning stderr
}
