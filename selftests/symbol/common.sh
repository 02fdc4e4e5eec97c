# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of reports that have kernels. Each runs in a folder with links to the zebins.
source selftests/common/tap.sh

readonly ZEBINS=$TOP/selftests/data/zebin
# From expected.csv, in pair-bmg-loaded.zebin: reduce+0x210, which is mix.h:8, inlined at pair.cl:22.
# shellcheck disable=SC2034 # For the tests.
readonly MIX=0x1ff7c042

setup() {
	ln -s "$ZEBINS/pair-bmg-loaded.zebin" pair
	ln -s "$ZEBINS/pair-bmg-nodebug-loaded.zebin" swapped
}

# Usage: story FILE LINE...
story() {
	printf '%s\n' "${@:2}" | "$O/selftests/symbol/story_tool" >"$1"
}

# Usage: rows [OPTION]... Gives "ip,kernel,offset,file,line,samples" for each row, on one line.
rows() {
	gputap report --only stall --format csv "$@" 2>stderr | tail -n +2 | cut -d, -f4-9 | xargs
}

# Usage: samples_of ZEBIN. A story's line with an IP for each of its rows in expected.csv.
samples_of() {
	awk -F, -v file="$1" '$1 == file { printf " %s %d", $3, NR % 200 + 1 } BEGIN { printf "sample" }' \
		"$ZEBINS/expected.csv"
}

# Usage: total_of ZEBIN. What those add up to.
total_of() {
	awk -F, -v file="$1" '$1 == file { sum += NR % 200 + 1 } END { print sum }' "$ZEBINS/expected.csv"
}

# Usage: rename ZEBIN OLD NEW. The names must be equally long.
rename() {
	OLD=$2 NEW=$3 perl -0777 -pe 's/\Q$ENV{OLD}\E/$ENV{NEW}/g' "$1"
}
