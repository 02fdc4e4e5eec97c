#!/bin/bash
# SPDX-License-Identifier: MIT
# The product keeps to the table of folders in Documentation/architecture.md: no include that it
# does not allow, no cycle of includes, and no crowded folder.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# The aim is 25 files in a folder. The rest is room for a header and its C file.
readonly MAX_FILES=27

# Each test has a copy of the product, which it may damage.
setup() {
	cp -R "$TOP"/{include,kmod,lib,tools} .
	install -Dt Documentation "$TOP/Documentation/architecture.md"
}

# Writes a line for each fault to the file "faults".
find_faults() {
	local files edges

	find include kmod lib tools -type f -not -name build.mk | sort >files
	mapfile -t files <files
	awk -v max_files=$MAX_FILES -v file_edges=file_edges -v folder_edges=folder_edges \
		-f "$TOP/selftests/lint/layers.awk" Documentation/architecture.md "${files[@]}" >faults
	for edges in file_edges folder_edges; do
		sort -u $edges | LC_ALL=C tsort >/dev/null 2>cycles ||
			sed "s/^tsort: -: .*/a cycle of ${edges%_*}s:/; s/^tsort: /  /" cycles >>faults
	done
}

test_the_product_keeps_to_its_table() {
	find_faults
	[[ ! -s faults ]] || fail "$(<faults)"
	expect_grep '^lib/metric/ lib/decode/$' folder_edges
}

test_a_forbidden_include_is_found_however_it_is_spelt() {
	touch lib/metric/private.h
	printf '#include %s\n' '"metric/private.h"' '<metric/private.h>' \
		'"../../../lib/metric/private.h"' '"../../../selftests/common/heap.h"' \
		>tools/gputap/cmd/new.c
	find_faults
	expect_eq "$(grep -c '^tools/gputap/cmd/new.c:[123]: .* may not use lib/metric/' faults)" 3
	expect_grep '^tools/gputap/cmd/new.c:4: .* is not a file of the product' faults
}

test_what_is_allowed_comes_from_the_table() {
	# shellcheck disable=SC2016 # The backticks are Markdown's.
	sed -i '/^| `lib\/metric\/`/s/`lib\/decode\/`//' Documentation/architecture.md
	find_faults
	expect_grep ' lib/metric/ may not use lib/decode/' faults
}

test_a_folder_without_a_row_is_found() {
	mkdir lib/base/new
	touch lib/base/new/new.c
	find_faults
	expect_grep '^lib/base/new/new.c: its folder has no row' faults
}

test_a_cycle_of_files_is_found() {
	touch lib/base/{first,second}.h
	echo '#include "second.h"' >lib/base/first.c
	echo '#include "base/first.h"' >lib/base/second.c
	find_faults
	expect_grep '^a cycle of files:' faults
	expect_grep '^  lib/base/first$' faults
}

test_a_cycle_of_folders_is_found_even_if_the_table_allows_it() {
	# shellcheck disable=SC2016 # The backticks are Markdown's.
	sed -i '/^| `lib\/decode\/`/s/|$/, `lib\/metric\/` |/' Documentation/architecture.md
	touch lib/metric/leaf.h
	echo '#include "metric/leaf.h"' >lib/decode/new.c
	find_faults
	expect_no_grep '^lib/decode/new.c' faults
	expect_grep '^a cycle of folders:' faults
	expect_grep '^  lib/decode/$' faults
}

test_a_crowded_folder_is_found() {
	local i

	mkdir lib/base/crowd
	for ((i = 0; i <= MAX_FILES; i++)); do
		touch lib/base/crowd/$i.c
	done
	find_faults
	expect_grep "^lib/base/crowd/ has $((MAX_FILES + 1)) files" faults
}

run_tests
