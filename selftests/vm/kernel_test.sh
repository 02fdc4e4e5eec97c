#!/bin/bash
# SPDX-License-Identifier: MIT
# The model finds the instructions, stall reasons and loops that Intel's disassembler shows.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

setup() {
	iga64=$("$TOP/selftests/intel-runtime.sh")/host/iga64
}

# Turns iga64's listing into the form of list-kernel. What follows the end of a thread, a return or
# a jump is padding, up to the next label that a branch names.
read_listing() {
	awk '
		FNR == NR {
			if (/^\/\* /)
				for (i = 4; i <= NF; i++)
					named[$i ":"] = 1
			next
		}
		/^L[0-9]+:/ {
			label[substr($1, 1, length($1) - 1)] = count + 1
			if ($1 in named)
				padding = 0
			next
		}
		padding || !/^\/\* / { next }
		{
			sub(/\/\/.*/, "")
			offset[++count] = substr($2, 2, length($2) - 2)
			branch = / (jmpi|goto|join|while|if|else|endif|break|calla?|ret)[ .]/
			if (/\$[0-9]+\.(dst|src)| sync\.all/)
				reason[count] = "sbid"
			else if (/ sendc?\./)
				reason[count] = "send"
			else if (/ sync\.bar/)
				reason[count] = "sync"
			else
				reason[count] = branch ? "control" : /@[1-7]/ ? "dist" : "active"
			for (i = 4; i <= NF && !/ call /; i++)
				if ($i in label)
					for (j = label[$i]; j <= count; j++)
						loop[j] = " loop"
			padding = /EOT/ || (/ (ret |jmpi +L)/ && !/f[0-9]\.[0-9]/)
		}
		END {
			for (i = 1; i <= count; i++)
				print offset[i], reason[i] loop[i]
		}' "$1" "$1"
}

# Usage: compare CODE_FILE. Adds what was compared to the file `all`.
compare() {
	"$iga64" -d -p=xe2 -Xprint-pc "$1" >listing
	read_listing listing >expected
	"$O/selftests/vm/list-kernel" <"$1" | diff expected -
	cat expected >>all
}

# Usage: compare_zebin NAME
compare_zebin() {
	local zebin=$TOP/selftests/data/zebin/$1.zebin offset bytes

	readelf -SW "$zebin" | sed -n 's/.* \.text\.[^ ]* *PROGBITS *[0-9a-f]* //p' >sections
	while read -r offset bytes _; do
		dd if="$zebin" of=code bs=1 skip=$((0x$offset)) count=$((0x$bytes)) status=none
		compare code
	done <sections
}

expect_every_reason() {
	local reason

	for reason in active dist send sbid sync control loop; do
		expect_grep " $reason" all
	done
}

test_compiled_kernels() {
	compare_zebin pair-lnl
	compare_zebin pair-bmg
	expect_every_reason
}

test_a_function_after_the_end_of_the_thread_is_found() {
	compare_zebin calls-bmg-loaded
	expect_grep '^0268 sbid$' all
}

# Prints instructions with each form of the scoreboard field, and each kind of branch.
print_assembly() {
	local wait

	for wait in '' {F,I,L,M,A}@{1,7} \${0,31}.{dst,src} {A,}@2,\$17.dst @2,\$17.src; do
		echo "add (16|M0) r10:f r11:f r12:f {$wait}"
	done
	for wait in {'@1,',}\$3{,.dst,.src}; do
		echo "dpas.8x8 (16|M0) r10:f r10:f r20:hf r30.0:hf {$wait}"
	done
	for wait in {,{A,F,I}@1\,}\$3; do
		echo "send.ugm (1|M0) r4 r5 null:0 0x0 0x02108580 {$wait}"
	done
	printf 'sync.%s\n' {nop,allrd,allwr,bar,host}' null' "allwr (\$1,\$20)"
	cat <<-'ASSEMBLY'
		WHILE:
		nop
		(f0.0) while (16|M0) WHILE
		nop
		GOTO:
		nop
		(f0.0) goto.b (16|M0) JOIN GOTO
		JOIN:
		join (16|M0) CALL
		CALL:
		call (16|M0) r4.0 r6.0
		call (16|M0) r4.0 SECOND
		(W) jmpi END
		nop
		END:
		send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT}
		nop
		FIRST:
		(f0.0) ret (16|M0) r5.0
		ret (16|M0) r5.0
		nop
		SECOND:
		call (16|M0) r5.0 FIRST
		ret (16|M0) r4.0
		nop
	ASSEMBLY
}

test_every_kind_of_wait_and_branch() {
	local form

	print_assembly >source.asm
	for form in -Xautocompact -Xno-autocompact; do
		"$iga64" -a -p=xe2 "$form" -o code source.asm
		compare code
	done
	expect_every_reason
}

run_tests
