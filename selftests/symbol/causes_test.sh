#!/bin/bash
# SPDX-License-Identifier: MIT
# What a scoreboard stall waits for, and the properties of kernels.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

IGA=$("$TOP/selftests/intel-runtime.sh")/host
PATH=$IGA:$PATH

# Usage: sample_all GPU [PLATFORM]. Makes "capture" of causes.cl; see causes.py.
sample_all() {
	unpack "causes-$1"
	/usr/bin/python3 "$TOP/selftests/symbol/causes.py" "causes-$1" "${@:2}" 2>stderr || fail "$(<stderr)"
}

# Usage: causes KERNEL. Gives "line:cause" for each kind of row by cause, but for the arguments.
causes() {
	jq -r --arg kernel "$1" '[.rows[] | select(.kernel == $kernel and .waiters and .cause != "arguments") |
		"\(.line):\(.cause)"] | unique | join(", ")' rows
}

# Usage: expect_kinds GPU. Checks the causes in "capture" against the lines of causes.cl.
expect_kinds() {
	gputap report --by cause --format json capture >rows 2>stderr
	expect_no_grep 'iga64' stderr
	expect_eq "$(causes chase)" '7:load, 9:dependent load'
	expect_eq "$(causes tickets)" '25:atomic'
	expect_grep '18:dependent load' <(causes list)
	expect_grep '36:load, .*37:fence, 38:local memory' <(causes mirror)
	expect_grep '49:dpas, 49:load' <(causes matrix)
	expect_no_grep 'dependent' <(causes branches && causes spills)
	[[ $1 == cri ]] || expect_grep ':scratch' <(causes spills)
	expect_grep '"kernel": "chase".*"cause": "arguments"' rows
}

# Usage: make_zebin [YAML]. Makes "binary", whose kernel k is the file "code".
make_zebin() {
	printf '%s' "${1-}" >info
	printf '.section .text.k, "ax"\n.incbin "code"\n.section .ze_info\n.incbin "info"\n' | as -o binary
	mark_as_zebin binary
}

# Usage: wait_at OFFSET... Makes "capture" of "binary", with 100 sbid samples at each offset.
wait_at() {
	perl -e 'print pack "Q<Q<x48", hex($_) >> 3, 100 << 13 for @ARGV' "$@" |
		gputap import --from stall-raw --layout xe2 --binary binary -o capture - 2>/dev/null
}

# Assembles standard input into "binary". Each instruction takes 0x10 bytes.
assemble() {
	sed 's/^[A-Z]*:/&\n/
	     s/LOAD\(.*\){/send.ugm (16|M0)\1 null:0 0x0 0x04100580 {/
	     s/STORE /send.ugm (16|M0) null r20 r30:1 0x0 0x04000584 /
	     s/USE /mov (16|M0) r40.0<1>:d r10.0<1;1,0>:d /' >source.asm
	iga64 -a -p=xe2 -Xforce-no-compact -o code source.asm
	make_zebin
}

# Gives "offset:cause:samples:waiters:candidates" for each row by cause, in the order of offsets.
cause_rows() {
	gputap report --by cause --format json capture 2>stderr | jq -r '[.rows[] |
		[.offset, .cause, .samples, .waiters, .candidates] | join(":")] | sort | join(", ")'
}

test_causes_in_compiled_code_equal_those_of_an_independent_walk() {
	expect_eq "$(sample_all bmg xe2)" 'dependent load, later in a loop, load, reuse of a token, several'
	expect_kinds bmg
}

# iga64's JSON of Xe3p is not well formed, so that GPU has no independent walk.
test_causes_on_other_gpus() {
	expect_eq "$(sample_all pvc xehpc)" 'dependent load, later in a loop, load, reuse of a token'
	expect_kinds pvc
	sample_all cri
	expect_kinds cri
}

test_a_wait_at_the_head_of_a_loop_is_for_the_store_at_its_end() {
	local view

	assemble <<-'E'
		LOAD r10 r20 {$1}
		USE {$1.dst}
		HEAD: mov (16|M0) r20.0<1>:d 0:d {$1.src}
		STORE {$1}
		(W&f0.0) jmpi HEAD
	E
	wait_at 0x20
	expect_eq "$(cause_rows)" '0x30:store:100:0x20:100:'
	expect_status 0 gputap report --by cause capture
	expect_grep '^100.0% +100  k\+0x30 +store +\+0x20$' stdout
	for view in report 'report --by '{line,kernel,process,cause} 'annotate k'; do
		# shellcheck disable=SC2086 # Several words.
		expect_status 0 gputap $view capture
		expect_grep '^store +waits for an earlier store' stdout
		expect_no_grep 'prefetch' stdout
	done
	expect_status 0 gputap report --format html capture
	# The fourth number of a cell is its cause, and 3 is that of a store.
	expect_grep '"cells":"0,1,0,3,' stdout
}

test_several_causes_are_all_shown_and_nothing_is_moved() {
	assemble <<-'E'
		(W&f0.0) jmpi OTHER
		LOAD r10 r20 {$1}
		(W) jmpi BOTH
		OTHER: STORE {$1}
		BOTH: USE {$1.src}
		USE {$1.src}
		LOAD r11 r20 {$2}
		LOAD r12 r11 {$3}
		sync.allwr ($2,$3)
	E
	wait_at 0x40 0x50 0x80
	expect_eq "$(cause_rows)" '0x40:several:100::0x10 0x30, 0x50::100::, 0x80:load:100::0x60 0x70'
	expect_status 0 gputap report --by cause capture
	expect_grep 'k\+0x40 +several \(1\)$' stdout
	expect_eq "$(grep -A2 '^(1) ' stdout | tail -2 | xargs)" 'load at +0x10 store at +0x30'
	expect_eq "$(grep -A2 '^(2) ' stdout | tail -2 | xargs)" 'load at +0x60 dependent load at +0x70'
	expect_status 0 gputap annotate k capture
	expect_grep ' store +or waits for [$]1 of 0x0030: send' stdout
}

# shellcheck disable=SC2016 # $1 is a token.
test_a_long_list_of_causes_is_cut_and_keeps_its_kind() {
	local label

	# A load at 0x0, and 26 stores from 0x20 to 0x340 that can each be skipped.
	{
		echo 'LOAD r10 r20 {$1}'
		for label in {A..Z}; do
			printf '(W&f0.0) jmpi SKIP%s\nSTORE {$1}\nSKIP%s:\n' "$label" "$label"
		done
		echo 'USE {$1.dst}'
	} | assemble
	wait_at 0x350
	expect_eq "$(cause_rows)" "0x350:several:100::$(printf '0x%x ' {352..832..32})..."
	expect_status 0 gputap report --by cause capture
	expect_grep '^    and more$' stdout
	expect_status 0 gputap annotate k capture
	expect_grep ' or for more$' stdout
}

test_tokens_are_followed_through_calls_and_computed_jumps() {
	assemble <<-'E'
		LOAD r10 r20 {$1}
		call (16|M0) r4.0 FUNCTION
		USE {$2.dst}
		LOAD r10 r20 {$3}
		(W) jmpi r5.0<0;1,0>:d
		FUNCTION: USE {$1.dst}
		LOAD r10 r20 {$2}
		ret (16|M0) r4.0
		USE {$3.dst}
	E
	wait_at 0x20 0x50 0x80
	expect_eq "$(cause_rows)" '0x0:load:100:0x50:100:, 0x30:load:100:0x80:100:, 0x60:load:100:0x20:100:'
}

test_an_address_that_was_overwritten_no_longer_hangs_on_a_load() {
	assemble <<-'E'
		LOAD r20 r30 {$1}
		(f0.0) mov (16|M0) r20.0<1>:d 0:d {$1.dst}
		LOAD r10 r20 {$2}
		mov (16|M0) r20.0<1>:d 0:d {$2.dst}
		LOAD r10 r20 {$3}
		USE {$3.dst}
	E
	wait_at 0x30 0x50
	expect_eq "$(cause_rows)" '0x20:dependent load:100:0x30:100:, 0x40:load:100:0x50:100:'
}

test_a_dependent_load_names_the_load_of_its_address_unless_there_are_several() {
	assemble <<-'E'
		LOAD r20 r30 {$1}
		LOAD r21 r20 {$1}
		add (16|M0) r22.0<1>:d r20.0<1;1,0>:d r21.0<1;1,0>:d {$1.dst}
		LOAD r10 r22 {$2}
		USE {$2.dst}
	E
	wait_at 0x20 0x40
	expect_status 0 gputap report --by cause capture
	expect_eq "$(grep 'its address' stdout)" 'k+0x10 has its address from the load at +0x0.'
	expect_grep 'k\+0x30 +dependent load +\+0x40$' stdout
	expect_status 0 gputap annotate k capture
	expect_eq "$(grep -o 'address comes from 0x[0-9a-f]*' stdout | sort -u)" 'address comes from 0x0000'
	expect_eq "$(gputap annotate --format json k capture 2>stderr | jq -c '[.rows[].address_from]')" \
		'[null,"0x0",null,null,null]'
}

test_math_and_other_messages_can_be_the_cause() {
	assemble <<-'E'
		math.sqt (16|M0) r10.0<1>:f r20.0<1;1,0>:f {$1}
		USE {$1.dst}
		(W) send.gtwy (1|M0) null r17 null:0 0x0 0x02000004 {$2}
		USE {$2.src}
	E
	wait_at 0x10 0x30
	expect_eq "$(cause_rows)" '0x0:math:100:0x10:100:, 0x20:message:100:0x30:100:'
}

test_annotate_opens_with_the_hot_instructions_and_has_json() {
	story capture 'load 1 1 pair' "sample $MIX 90 $((MIX - 2)) 9 $((MIX - 4)) 1 $((MIX - 6)) 20"
	expect_status 0 gputap annotate reduce capture
	expect_eq "$(sed -n '/^Hot/,/^All/s/.*%  \(0x[0-9a-f]*\) .*/\1/p' stdout | xargs)" '0x0210 0x01e0 0x0200'
	expect_status 0 gputap annotate --format json reduce capture
	expect_eq "$(jq '[.rows[].samples] | add' stdout)" 120
	expect_eq "$(jq -c '.rows[] | select(.offset == "0x210") | [.line, .sbid]' stdout)" '[8,90]'
	expect_eq "$(jq '(.rows | INDEX(.offset)) as $at | [.rows[] | select(.awaited | values | contains(" ") | not) |
		.cause == $at[.awaited].kind and ($at[.awaited].instruction | contains("send"))] | unique' -c stdout)" '[true]'
	expect_status 1 gputap annotate --format json nothing capture
	expect_eq "$(jq -c .rows stdout)" '[]'
}

test_each_interval_has_its_own_waiters() {
	local waiter ip

	story capture 'load 1 1 pair' "sample $MIX 1"
	waiter=$(gputap annotate --format json reduce capture 2>stderr |
		jq -r 'first(.rows[] | select(.cause == "load" and (.awaited | contains(" ") | not))).offset')
	ip=$((MIX + (waiter - 0x210) / 8))
	printf '%s\n' '0 load pair' "0 stalls 0000:03:00.0 0 0 $ip 5" "2 stalls 0000:03:00.0 1 0 $ip 7" |
		"$O/selftests/profile/capture_tool" 0 >capture
	expect_eq "$(gputap report -I 100ms --by cause --format json capture 2>stderr |
		jq -r '.rows[] | [.time_ns / 1e6, .cause, .waiters] | join(" ")' | xargs)" \
		"100 load $waiter:5 300 load $waiter:7"
}

# Makes bin/iga64, which also adds a line to "runs".
count_runs() {
	mkdir bin
	printf '#!/bin/sh\necho run >>runs\nexec %s/iga64 "$@"\n' "$IGA" >bin/iga64
	chmod +x bin/iga64
}

test_only_sampled_kernels_are_disassembled_and_only_once() {
	local view

	count_runs
	story capture 'load 1 1 pair' "sample $MIX 5 $((MIX - 2)) 9" 'unload 1 1' 'load 1 2 swapped' \
		"sample $(($(address_of swapped '^reduce$' 0x210) >> 3 & 0x1fffffff)) 5"
	for view in report 'report --by cause' 'report --format html' 'annotate *'; do
		read -ra view <<<"$view"
		: >runs
		PATH=$PWD/bin:$PATH expect_status 0 gputap "${view[@]}" capture
		expect_eq "$(<runs)" run
	done
	: >runs
	PATH=$PWD/bin:$PATH expect_status 0 gputap report --format csv capture
	expect_eq "$(<runs)" ''
}

# shellcheck disable=SC2016 # $1 is a token.
test_a_cold_kernel_is_not_disassembled_if_a_hot_one_decides_the_cause() {
	local kernel hot

	count_runs
	printf 'LOAD r10 r20 {$1}\nUSE {$1.dst}\n' | assemble
	# Three kernels of different lengths, at 0x1000, 0x2000 and 0x3000. Each first waits at 0x10.
	for kernel in 1 2 3; do
		printf '.section .text.k%d, "ax"\n.rept %d\n.incbin "code"\n.endr\n' "$kernel" "$kernel"
	done | as -o kernels.o
	echo "SECTIONS { $(printf '.text.k%d 0x%d000 : {} ' 1 1 2 2 3 3) }" >layout.ld
	ld -T layout.ld -o binary kernels.o
	mark_as_zebin binary
	for hot in 1 2 3; do
		perl -e 'print pack "Q<Q<x48", $_ << 9 | 2, ($_ == $ARGV[0] ? 100 : 1) << 13 for 1 .. 3' "$hot" |
			gputap import --from stall-raw --layout xe2 --binary binary -o "capture$hot" - 2>stderr
		: >runs
		PATH=$PWD/bin:$PATH expect_status 0 gputap report --by process "capture$hot"
		expect_grep ' 102 .* sbid .* load$' stdout
		expect_eq "$(<runs)" run
	done
}

# shellcheck disable=SC2016 # $1 is a token.
test_the_leading_cause_of_a_tie_does_not_depend_on_the_order_of_the_code() {
	local load='LOAD r10 r20 {$1}\nUSE {$1.dst}\n' store='STORE {$2}\nUSE {$2.src}\n' code

	for code in "$load$store" "$store$load"; do
		printf '%b' "$code" | assemble
		wait_at 0x10 0x30
		expect_status 0 gputap report --by kernel capture
		expect_grep ' 200 .* sbid .* load$' stdout
	done
}

test_without_a_working_disassembler_samples_stay_and_the_view_says_why() {
	local script

	story capture 'load 1 1 pair' "sample $MIX 5"
	PATH=$O/bin expect_status 0 gputap report --by cause capture
	expect_grep 'mix.h:8 in reduce\+0x210 +sbid +100.0%$' stdout
	expect_grep 'install iga64' stderr
	expect_no_grep 'prefetch' stdout

	mkdir bin
	for script in 'exit 1' 'exit 0' 'kill -9 $$' 'printf "// d:{r999:9,r1[70-],\n// s0:{\n/* [\n"'; do
		printf '#!/bin/sh\n%s\n' "$script" >bin/iga64
		chmod +x bin/iga64
		expect_eq "$(PATH=$PWD/bin:$PATH cause_rows)" '0x210::5::'
		expect_grep 'warning: the instructions of reduce are unknown: .*iga64' stderr
	done
}

# Gives "kernel:SIMD:registers:spills:local memory" for each row by kernel.
properties() {
	gputap report --by kernel --format json capture 2>stderr | jq -r '.rows[] |
		[.kernel, .simd_width, .registers, .spill_bytes, .local_memory_bytes] | join(":")' | sort
}

# The source sets the SIMD widths and the local memory. readelf shows the size of the spill.
test_properties_come_from_the_binary_and_a_spill_is_pointed_out() {
	local spill view

	sample_all bmg
	spill=$(readelf -p .ze_info causes-bmg | sed -n 's/.*spill_size: *\([0-9]*\).*/\1/p')
	expect_eq "$(properties | grep -E '^(mirror|spills):' | xargs)" "mirror:16:128:0:1024 spills:32:128:$spill:0"
	PATH=$O/bin expect_status 0 gputap report --by kernel capture
	expect_grep '^ +16 +128 +none +1,024 B  mirror$' stdout
	for view in 'report --by '{kernel,line} 'annotate spills'; do
		# shellcheck disable=SC2086 # Several words.
		PATH=$O/bin expect_status 0 gputap $view capture
		expect_eq "$(tr -d , <stdout | grep -o '^Spill: .* bytes')" "Spill: spills spills $spill bytes"
	done
	PATH=$O/bin expect_status 0 gputap annotate mirror capture
	expect_grep '^SIMD width 16, 128 registers, 1,024 bytes of local memory$' stdout
	expect_no_grep 'Spill' stdout
}

test_old_and_damaged_descriptions_of_kernels() {
	local kernel='kernels: [{name: k, execution_env: {simd_size: 8, grf_count: 256},
		per_thread_memory_buffers: [{type: scratch, usage: spill_fill_space, size: 64},
			{type: scratch, usage: private_space, slot: 1, size: 4096}]}]' text

	kernel=${kernel//$'\t'/ }
	head -c 64 /dev/zero >code
	make_zebin "version: '1.38'"$'\n'"$kernel" && wait_at 0
	expect_eq "$(properties)" 'k:8:256:64:0'
	make_zebin "version: '1.39'"$'\n'"$kernel" && wait_at 0
	expect_eq "$(properties)" 'k:8:256:0:0'
	make_zebin '' && wait_at 0
	expect_eq "$(properties)" 'k::::'
	expect_no_grep 'warning' stderr
	for text in "${kernel:0:50}" "$(printf '[%.0s' {1..5000})" $'\xff'; do
		make_zebin "$text" && wait_at 0
		expect_eq "$(properties)" 'k::::'
		expect_grep 'warning: .*properties of its kernels cannot be read' stderr
	done
}

only_in_full_run causes_on_other_gpus
run_tests
