#!/bin/bash
# SPDX-License-Identifier: MIT
# Tables fit the terminal and keep what tells rows apart, and their hints are true.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

export LC_ALL=C.UTF-8

expect_width() {
	(($(wc -L <stdout) <= $1)) || fail "wider than $1: $(<stdout)"
}

# Usage: import_kernels NAME... Makes "capture" of kernels with those names, in falling order.
import_kernels() {
	local name number=0 addresses

	for name; do
		printf '.section ".text.%s", "ax"\n.balign 64\n.fill 64, 1, %d\n' "$name" $((++number))
	done | as -o kernels.o
	ld -o kernels kernels.o --unique='.text.*' -Ttext=0x1000 -e 0
	mark_as_zebin kernels
	mapfile -t addresses < <(readelf -SW kernels | LC_ALL=C sed -En 's/.*\] \.text\..* PROGBITS +(\S+) .*/\1/p')
	import_at kernels "${addresses[@]}"
}

# The names in the table of "report --by kernel", one a line.
shown_names() {
	sed -En 's/^ *[0-9.]+% +[0-9]+  (.*\S) +other +100.0%$/\1/p' stdout
}

# Lines 14 and 15 are from readelf, and the two names differ in "float" and "int" near their ends.
test_line_numbers_and_template_arguments_are_never_cut() {
	local columns view

	unpack names-loaded
	import_at names-loaded 0xffbe0770 0xffbe07a0 0xffbe0100 0xffbe0400
	for columns in 72 80 100 200; do
		for view in 'report --by line' 'diff capture'; do
			read -ra view <<<"$view"
			COLUMNS=$columns expect_status 0 gputap "${view[@]}" capture
			expect_width $columns
			expect_grep '\.cl:14 in advance' stdout
			expect_grep '\.cl:15 in advance' stdout
		done
		COLUMNS=$columns expect_status 0 gputap report --by kernel capture
		expect_width $columns
		expect_grep 'TiledStencil.*<float>' stdout
		expect_grep 'TiledStencil.*<int>' stdout
	done
	expect_grep ' solver::detail::TiledStencilKernel<solver::Field<float> > ' stdout
	expect_no_grep 'shortened' stdout

	import_at names-loaded 0xffbe0770 0xffbe0100 0x80
	COLUMNS=80 expect_status 0 gputap report capture
	expect_width 80
	expect_grep '\[unknown\] 0x10 ' stdout
	COLUMNS=20 expect_status 0 gputap report capture
	expect_grep ':14 in advance\+0x170 ' stdout
	expect_grep 'shortened' stdout
}

test_long_names_keep_what_tells_them_apart() {
	local pad names=() a b

	pad=$(printf 'Argument%d,' {1..12})
	for a in float double; do
		for b in 16 32; do
			names+=("space::Kernel<$pad$a,$pad$b,${pad}End>")
		done
	done
	import_kernels "${names[@]}" "left::Twin<$pad>" "right::Twin<$pad>" "$(printf '漢%.0s' {1..60})"{一,二}"$pad"
	COLUMNS=80 expect_status 0 gputap report --by kernel capture
	expect_width 80
	iconv -f UTF-8 -t UTF-8 stdout >/dev/null
	shown_names >names
	expect_eq "$(sort -u names | wc -l)" 8
	expect_eq "$(grep -Eo 'float|double|\b(16|32),|^(left|right)::|一|二' names | xargs)" \
		'float 16, float 32, double 16, double 32, left:: right:: 一 二'

	COLUMNS=40 expect_status 0 gputap report --by kernel capture
	expect_eq "$(shown_names | sort -u | wc -l)" 8
}

test_files_of_one_name_get_their_folders() {
	local side

	for side in left right; do
		mkdir -p $side/src
		echo "void $side(volatile int *p) { p[1] = p[2]; p[3] = p[4]; p[5] = p[6]; }" >$side/src/util.c
	done
	cc -O1 -gdwarf-4 -ffunction-sections -nostdlib -static -o binary {left,right}/src/util.c \
		-Wl,--unique='.text.*',-e,left
	mark_as_zebin binary
	import_at binary "$(address_of binary '^left$' 8)" "$(address_of binary '^right$' 8)"
	expect_status 0 gputap report --by line capture
	expect_grep '  left/src/util.c:1 in left ' stdout
	expect_grep '  right/src/util.c:1 in right ' stdout
}

test_the_width_is_the_terminals_also_through_a_pipe() {
	local pipe

	import_kernels "$(printf 'name%.0s' {1..100})"
	for pipe in '' '| cat'; do
		script -qec "stty cols 101; gputap report --by kernel capture $pipe" /dev/null | tr -d '\r' >stdout
		expect_eq "$(wc -L <stdout)" 101
	done
	COLUMNS=wide expect_status 0 gputap report --by kernel capture
	expect_eq "$(wc -L <stdout)" 132
}

# In Xe2's layout, the counts follow 29 bits of IP: tdr, other, control, ..., and active last.
test_active_is_shown_where_it_leads() {
	perl -e 'print pack "Q<Q<x48", hex($ARGV[0]) | 10 << 37, 30 << 101 - 64' $MIX |
		gputap import --from stall-raw --layout xe2 --binary pair -o capture -
	expect_status 0 gputap report --by line capture
	expect_grep 'mix.h:8 in reduce +active +75.0%$' stdout
	expect_grep '^active +executes' stdout
	PATH=$O/bin expect_status 0 gputap annotate reduce capture
	expect_grep '^100.0%  active +75.0%  0x0210$' stdout
}

test_g_is_advised_only_for_code_without_debug_data() {
	local view

	rename pair .debug_abbrev .debug_abbrex >damaged
	story bad 'load 1 1 damaged' "sample $MIX 5"
	story none 'load 1 1 swapped' "sample $MIX 5"
	for view in 'report --by line' 'report --format html' 'annotate *'; do
		read -ra view <<<"$view"
		gputap "${view[@]}" bad >out 2>&1
		expect_grep 'debug data is damaged' out
		expect_no_grep 'with -g' out
		gputap "${view[@]}" none >out 2>&1
		expect_grep 'compile them with -g' out
	done
	expect_status 0 gputap report --by line --kernel reduce none
	expect_no_grep 'with -g' stderr
}

test_another_process_is_never_the_only_cause() {
	import_at pair 0x80 "$(address_of pair '^reduce$')"
	expect_status 0 gputap report capture
	expect_grep '66.7% .* no known kernel: --binary did not name their code' stderr
	expect_no_grep 'process|shim' stderr

	head -c 9000 pair >short
	story capture 'load 1 1 short' "sample $MIX 5"
	expect_status 0 gputap report capture
	expect_grep 'no known kernel: perhaps the cause is in a warning above; or ' stderr

	story capture "sample $MIX 5"
	expect_status 0 gputap report --by kernel capture
	expect_grep 'no kernel is known: perhaps .*--no-shim.*; or another process' stderr
}

test_an_empty_import_is_no_idle_gpu() {
	gputap import --from stall-raw --layout xe2 -o capture - </dev/null
	expect_status 0 gputap report capture
	expect_grep 'no samples: the input of the import was empty$' stderr
}

run_tests
