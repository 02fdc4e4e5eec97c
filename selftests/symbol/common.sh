# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of reports that have kernels. Each runs in a folder with links to the zebins.
source selftests/common/tap.sh

readonly ZEBINS=$TOP/selftests/data/zebin
# From expected.csv, in pair-bmg-loaded.zebin: reduce+0x210, which is mix.h:8, inlined at pair.cl:22.
# shellcheck disable=SC2034 # For the tests.
readonly MIX=0x1ff7c042

unset COLUMNS

setup() {
	ln -s "$ZEBINS/pair-bmg-loaded.zebin" pair
	ln -s "$ZEBINS/pair-bmg-nodebug-loaded.zebin" swapped
}

# Usage: story FILE LINE... Writes a capture from a script; story_tool.c explains its lines.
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

# Usage: unpack NAME... Makes the file NAME of each stored NAME.zebin.xz.
unpack() {
	local name

	for name; do
		xz -dc "$ZEBINS/$name.zebin.xz" >"$name"
	done
}

# Usage: address_of ZEBIN PATTERN [OFFSET]. Of the first function whose symbol matches.
address_of() {
	local start

	start=$(readelf -sW "$1" | awk -v name="$2" '$4 == "FUNC" && $8 ~ name && !seen++ { print $2 }')
	printf '%#x\n' $((0x$start + ${3:-0}))
}

# Usage: import_at ZEBIN ADDRESS... Makes the file "capture". The first address gets a sample of
# "other" for each address that is named, the next one fewer, and so on, up to 255.
import_at() {
	perl -e '$n = @ARGV; print pack "Q<x56", (hex($_) & 0xffffffff) >> 3 | ($n-- % 256 || 1) << 37 for @ARGV' \
		"${@:2}" | gputap import --from stall-raw --layout xe2 --binary "$1" -o capture - 2>/dev/null
}

# Usage: mark_as_zebin ELF. Gives a file of the host's tools the machine number of an Intel GPU.
mark_as_zebin() {
	printf '\xcd\0' | dd of="$1" bs=1 seek=18 conv=notrunc status=none
}

# Usage: decode_perfetto TRACE. With Perfetto's own schema, protoc gives each field's name. It gives
# a number only for a field or a value that the schema lacks, or that has another type there.
decode_perfetto() {
	local schema

	schema=$("$TOP/selftests/perfetto-schema.sh")
	protoc --descriptor_set_in="$schema/trace.descriptor" --decode=perfetto.protos.Trace <"$1"
}
