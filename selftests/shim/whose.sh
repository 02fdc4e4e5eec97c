# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests that hold the attribution of a report against the model's ledger.
source selftests/shim/common.sh

# A small ring makes a recorder start sooner.
# shellcheck disable=SC2034 # For the tests.
readonly SMALL_RING=(--ring-size 16M)

# Usage: made GPU PROCESS. Prints its samples so far. Processes go by their first launch on the GPU.
made() {
	gpuctl -g "$1" sampled "$2" | awk '{ sum += $4 } END { print sum + 0 }'
}

# Usage: load_rows [OPTION]... CAPTURE... For the functions below; messages go to report.log.
load_rows() {
	gputap report --format csv "$@" >rows.csv 2>report.log
}

# Usage: sum COLUMN [COLUMN=REGEX]... Adds up the rows whose columns match as a whole.
sum() {
	awk -F, -v summed="$1" -v filters="${*:2}" '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
		{
			for (i = split(filters, words, /[ =]/); i > 0; i -= 2)
				if ($column[words[i - 1]] !~ "^(" words[i] ")$")
					next
			total += $column[summed]
		}
		END { print total + 0; exit !(summed in column) }' rows.csv
}

# Usage: expect_rows ARITHMETIC_CONDITION
expect_rows() {
	(($1)) || fail "line ${BASH_LINENO[0]}: not $1 in $(cat rows.csv report.log)"
}
