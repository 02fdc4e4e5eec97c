#!/bin/bash
# SPDX-License-Identifier: MIT
# Kernels and lines of what real compilers make. selftests/data/README.md describes the binaries.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

# Usage: lines [OPTION]... Gives "kernel:file:line" for each row of the file "capture", on one line.
lines() {
	gputap report --by line --format json "$@" capture 2>stderr |
		jq -r '[.rows[] | "\(.kernel):\(.file // "" | sub(".*/"; "")):\(.line // .offset)"] | join(" ")'
}

# Usage: line_table ZEBIN SECTION... Gives "address,file,line" for each row that readelf decodes.
# The Nth line table is of the Nth SECTION, by its number. That places a table that was left at 0.
line_table() {
	local starts=() section

	for section in "${@:2}"; do
		starts+=("$(readelf -SW "$1" | sed -En "s/^ *\[ *$section\] \S+ +\S+ +(\S+) .*/\1/p")")
	done
	readelf -W --debug-dump=decodedline "$1" | STARTS=${starts[*]} perl -ane '
		BEGIN { @starts = map { hex } split " ", $ENV{STARTS} }
		next unless @F >= 3 && $F[1] =~ /^(\d+|-)$/;
		$address = hex $F[2];
		$address += $starts[0] if $address < $starts[0];
		$F[0] =~ s,.*/,,;
		$rows{$address} = $F[1] > 0 ? "$F[0],$F[1]" : undef if $F[1] ne "-";
		if ($F[1] eq "-") { delete $rows{$address}; shift @starts }
		END { $rows{$_} and printf "%#x,%s\n", $_, $rows{$_} for keys %rows }' | sort
}

# Usage: expect_readelf_lines ZEBIN SECTION..., as for line_table
expect_readelf_lines() {
	local address rest addresses

	line_table "$@" >table
	(($(wc -l <table) > 15)) || fail "too few rows in $1"
	mapfile -t addresses < <(cut -d, -f1 table)
	import_at "$1" "${addresses[@]}"
	while IFS=, read -r address rest; do
		printf '%#x,%s\n' $(((address & 0xffffffff) >> 3)) "$rest"
	done <table | sort >expected
	gputap report --innermost --format json capture 2>stderr |
		jq -r '.rows[] | "\(.ip),\(.file // "" | sub(".*/"; "")),\(.line)"' | sort | diff expected -
	expect_eq "$(<stderr)" ''
}

# Usage: hide_sections ZEBIN. Blanks the symbols that name a unit's section, as the compiler does
# for about one unit in three.
hide_sections() {
	local offset bytes

	read -r offset bytes < <(readelf -SW "$1" | sed -En 's/.* \.symtab +\S+ +\S+ (\S+) (\S+) .*/\1 \2/p')
	FROM=$((0x$offset)) BYTES=$((0x$bytes)) perl -0777 -i -pe '
		for ($at = $ENV{FROM}; $at < $ENV{FROM} + $ENV{BYTES}; $at += 24) {
			substr($_, $at, 4) = "\0" x 4 if substr($_, $at + 4, 1) eq "\1" }' "$1"
	readelf -rW "$1" >relocations
	expect_no_grep ' \.text\.\S+ \+' relocations
}

# Which unit is of which section was read from the names in "readelf --debug-dump=info".
test_every_row_of_each_line_table_comes_out() {
	local case name sections

	for case in 'esimd-loaded 2 1' 'recursion-loaded 1' 'sycl-loaded 1 2 3' 'sycl-O0-loaded 1 2 3 4' \
		'openmp-loaded 1 2 3 4'; do
		read -r name sections <<<"$case"
		unpack "$name"
		# shellcheck disable=SC2086 # A list.
		expect_readelf_lines "$name" $sections
		hide_sections "$name"
		# shellcheck disable=SC2086
		expect_readelf_lines "$name" $sections
	done
}

# The two kernels are of equal size, and their units are in the other order.
test_esimd_kernels_get_their_own_lines() {
	unpack esimd-loaded
	import_at esimd-loaded 0xffbe0140 0xffbe0440
	expect_eq "$(lines)" 'main::First:esimd.cpp:9 main::Second:esimd.cpp:14'
}

test_only_relocations_pair_units_that_names_cannot() {
	unpack esimd-loaded
	rename esimd-loaded 'typeinfo name' 'some new name' >nameless
	import_at nameless 0xffbe0140 0xffbe0440
	expect_eq "$(lines)" 'main::First:esimd.cpp:9 main::Second:esimd.cpp:14'

	hide_sections nameless
	import_at nameless 0xffbe0140 0xffbe0440
	expect_eq "$(lines)" 'main::First::0x140 main::Second::0x140'
	expect_grep 'warning: .*nothing shows which part of its debug data describes a kernel: _ZTS' stderr
	expect_grep '100.0% .* cannot be paired' stderr
	expect_no_grep ' -g' stderr

	# With one of the two known, the other is too.
	rename esimd-loaded 'name for main::First' 'name for main::Other' >half
	hide_sections half
	import_at half 0xffbe0140 0xffbe0440
	expect_eq "$(lines)" 'main::First:esimd.cpp:9 main::Second:esimd.cpp:14'
}

test_a_called_function_belongs_to_its_kernel() {
	unpack recursion-loaded
	import_at recursion-loaded 0xffbe05c0 0xffbe01f0
	expect_eq "$(lines)" 'walk:recursion.cl:5 walk:recursion.cl:10'
	expect_eq "$(<stderr)" ''
	expect_eq "$(gputap report --format folded capture | xargs)" \
		'walk;depth;recursion.cl:5;other 2 walk;recursion.cl:10;other 1'
}

test_shared_functions_have_their_own_names() {
	unpack calls-O0-nodebug-loaded sycl-O0-loaded
	import_at calls-O0-nodebug-loaded "$(address_of calls-O0-nodebug-loaded '^pick$' 0x20)"
	expect_eq "$(lines)" 'pick::0x20'
	import_at sycl-O0-loaded "$(address_of sycl-O0-loaded '^_Z21__spirv_WorkgroupId_xv$')"
	expect_eq "$(lines)" '__spirv_WorkgroupId_x():spirv_vars.hpp:145'
}

# The frames are those of llvm-symbolizer: a SYCL header's, the C++ library's, the user's own inlined
# function, and one with only the header's wrapper round the kernel.
test_all_views_show_the_users_own_line() {
	local view

	unpack sycl-loaded
	import_at sycl-loaded 0xffbe00c0 0xffbe0200 0xffbe0210 0xffbe02f0
	expect_eq "$(lines | sed s/main::Smooth://g)" 'sycl.cpp:27 sycl.cpp:31 sycl.cpp:7 kernel_launch_helper.hpp:119'
	expect_eq "$(lines --innermost | sed s/main::Smooth://g)" \
		'spirv_vars.hpp:96 stl_algobase.h:259 sycl.cpp:7 kernel_launch_helper.hpp:119'

	for view in report 'report --format folded' 'report --format html' 'diff capture' 'annotate *Smooth'; do
		read -ra view <<<"$view"
		PATH=$O/bin expect_status 0 gputap "${view[@]}" capture
		expect_grep 'sycl\.cpp:27' stdout
		expect_no_grep 'spirv_vars|stl_algobase' stdout
		PATH=$O/bin expect_status 0 gputap "${view[@]}" --innermost capture
		expect_grep 'spirv_vars\.hpp:96' stdout
	done
	PATH=$O/bin expect_status 0 gputap annotate --source-dir "$ZEBINS" '*Smooth' capture
	expect_grep '^sycl.cpp:7, inlined at sycl.cpp:31:  return sycl::sqrt' stdout
	expect_grep '^sycl.cpp:27:  size_t i = ' stdout
}

test_a_users_own_sycl_folder_counts_as_user_source() {
	printf 'static inline void step(volatile int *p)\n{ p[1] = p[2]; p[3] = p[4]; p[5] = p[6]; }\n' >step.h
	install -D step.h include/sycl/step.h
	printf '#include "include/sycl/step.h"\nvoid kernel(volatile int *p) { step(p); }\n' >kernel.c
	cc -O1 -gdwarf-4 -ffunction-sections -nostdlib -static -o binary kernel.c -Wl,--unique='.text.*',-e,kernel
	mark_as_zebin binary
	import_at binary "$(address_of binary '^kernel$' 8)"
	expect_eq "$(lines)" 'kernel:step.h:2'
}

test_a_debug_build_gives_lines_only_to_identical_code() {
	import_at swapped "$(address_of swapped '^gather$')"
	expect_eq "$(lines --binary "$ZEBINS/pair-bmg.zebin")" 'gather:pair.cl:4'
	expect_eq "$(lines --binary "$ZEBINS/pair-pvc.zebin")" 'gather::0x0'
	expect_grep 'only to a kernel with the same name and instructions' stderr

	# The runtime wrote the address of pick into first. With -g, pick has other instructions.
	unpack calls-O0 calls-O0-nodebug-loaded
	import_at calls-O0-nodebug-loaded "$(address_of calls-O0-nodebug-loaded '^first$')" \
		"$(address_of calls-O0-nodebug-loaded '^pick$')"
	expect_eq "$(lines --binary calls-O0)" 'first:calls.cl:9 pick::0x0'
}

test_source_given_as_a_string_is_labelled_as_such() {
	unpack pair-string-loaded
	import_at pair-string-loaded "$(address_of pair-string-loaded '^gather$')" \
		"$(address_of pair-string-loaded '^reduce$' 0x210)"
	expect_eq "$(lines)" 'gather:[source string]:4 reduce:mix.h:8'

	seq -f 'bait %g' 40 | tee 1 >'[source string]'
	PATH=$O/bin expect_status 0 gputap annotate --source-dir . gather capture
	expect_grep '^\[source string\]:4$' stdout
	expect_grep 'given to the compiler as a string' stderr
	expect_no_grep 'bait' stdout
}

test_a_library_with_no_kernel_gives_no_warning() {
	unpack library-loaded
	story capture 'load 1 1 library-loaded' 'load 1 2 pair' "sample $MIX 5"
	expect_eq "$(lines)" 'reduce:mix.h:8'
	expect_eq "$(sed /unwatched/d stderr)" ''
}

# In the shape of oneDNN's generated kernels: a unit and a function, whose line table has only its end.
assemble_generated_kernel() {
	as -o generated <<-'ASSEMBLY'
		.section .text.gemm_kernel, "ax"
		.fill 64, 1, 1
		.section .debug_abbrev
		.byte 1, 0x11, 1, 0x10, 0x17, 0x11, 1, 0x12, 1, 0, 0
		.byte 2, 0x2e, 0, 3, 8, 0x11, 1, 0x12, 1, 0, 0, 0
		.section .debug_info
		.long 2f - 1f
		1: .short 4; .long 0; .byte 8
		.byte 1; .long 0; .quad 0, 64
		.byte 2; .asciz "gemm_kernel"; .quad 0, 64
		.byte 0
		2: .section .debug_line
		.long 3f - 1f
		1: .short 4; .long 2f - 1f
		1: .byte 16, 1, 1, -32, 192, 5, 0, 1, 1, 1, 0
		.asciz "oneDNN"; .byte 0, 0, 0, 0
		2: .byte 2, 1, 0, 1, 1
		3:
	ASSEMBLY
}

test_generated_kernels_need_no_symbols_and_no_lines() {
	assemble_generated_kernel
	objcopy --strip-all generated bare
	expect_eq "$(readelf -S bare | grep -c 'SYMTAB\|debug' || true)" 0
	mark_as_zebin bare
	import_at bare 0x38
	expect_eq "$(lines)" 'gemm_kernel::0x38'
	expect_no_grep 'warning' stderr

	mark_as_zebin generated
	import_at generated 0x38
	expect_eq "$(lines)" 'gemm_kernel::0x38'
	expect_grep 'debug data gives no line' stderr
	expect_no_grep 'warning|damaged| -g' stderr
}

run_tests
