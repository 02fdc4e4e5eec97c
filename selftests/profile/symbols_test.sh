#!/bin/bash
# SPDX-License-Identifier: MIT
# From IPs to kernels and lines in report, annotate and diff.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

test_every_loaded_row_comes_out_of_the_command() {
	local case zebin

	for case in pair-pvc-loaded:pvc pair-bmg-loaded:xe2 pair-bmg-nodebug-loaded:xe2 calls-bmg-loaded:xe2; do
		zebin=${case%:*}.zebin
		awk -F, -v file="$zebin" '$1 == file { print $3 }' "$ZEBINS/expected.csv" |
			perl -ne 'print pack "Q x56", hex($_) | 1 << 29' >records
		gputap import --from stall-raw --layout "${case#*:}" --binary "$ZEBINS/$zebin" -o capture records
		gputap report --format csv capture | tail -n +2 | cut -d, -f4-8 | sed s,/src/,, | sort >ours
		grep "^$zebin," "$ZEBINS/expected.csv" | cut -d, -f3-5,7,8 | sort | diff - ours
	done
}

test_rows_sum_to_the_total_by_every_key() {
	local key

	story capture 'load 1 1 pair' "$(samples_of pair-bmg-loaded.zebin) 0x10 3 0x12 4"
	for key in ip kernel line; do
		expect_eq "$(gputap report --by $key --format json capture | jq '[.rows[].samples] | add')" \
			$(($(total_of pair-bmg-loaded.zebin) + 7))
		COLUMNS=80 expect_status 0 gputap report --by $key capture
		expect_no_grep '^.{81}' stdout
		expect_grep '^sbid +waits for a load' stdout
	done
	expect_grep ' mix.h:8 in reduce +sbid +100.0%' stdout
	expect_grep 'in no known kernel' stderr
	[[ $(rows --by kernel capture) == *'0x12,,,,,4 0x10,,,,,3' ]]
}

test_samples_go_to_the_module_that_was_loaded_at_the_time() {
	story capture "sample $MIX 1" 'load 1 1 pair' "sample $MIX 20" 'unload 1 1' 'load 1 2 swapped' \
		"sample $MIX 7" 'unload 1 2' "sample $MIX 2"
	expect_eq "$(rows --by line capture)" ",reduce,,/src/mix.h,8,20 ,gather,0x210,,,7 $MIX,,,,,3"
	expect_grep 'compile them with -g' stderr
	expect_eq "$(rows --by line capture capture)" "$(rows --by line capture)"
	story unseen 'load 1 1 pair' "sample $MIX 20" 'load 1 2 swapped' "sample $MIX 7"
	expect_eq "$(rows --by kernel unseen)" ',reduce,,,,20 ,gather,,,,7'
}

test_overlapping_code_is_ambiguous_unless_it_is_the_same_or_elsewhere() {
	story capture 'load 1 1 pair' 'load 2 2 pair' "sample $MIX 20" 'load 3 3 swapped 0000:0a:00.0' \
		"sample $MIX 10" 'load 4 4 swapped' "sample $MIX 7"
	expect_eq "$(rows --by kernel capture)" ",reduce,,,,30 $MIX,[ambiguous],,,,7"
	expect_grep '18.9% of the samples are ambiguous' stderr
}

test_filters_and_launches() {
	story capture 'load 1 1 pair' "sample $MIX 1" 'mark solve' "sample $MIX 2" 'mark' "sample $MIX 4 0x10 8" \
		'launches reduce 5' 'launches reduce 6'
	expect_eq "$(rows --by kernel --phase solve capture)" ',reduce,,,,2'
	expect_eq "$(rows --by kernel --time 300ms- --kernel 'red*' capture)" ',reduce,,,,6'
	expect_eq "$(rows --by kernel --time '-0.5 s' -D 03:00.0 capture)" ',reduce,,,,3'
	expect_eq "$(rows -D 0000:0a:00.0 capture)" ''
	expect_grep 'none is of that kernel, device, phase and time' stderr
	expect_eq "$(gputap report --by kernel --format json capture | jq -c '[.rows[].launches]')" '[null,11]'
	expect_status 2 gputap report --time 2s-1s capture
}

test_an_archive_and_a_binary_that_was_never_loaded() {
	ar rc both "$ZEBINS/pair-pvc.zebin" "$ZEBINS/mix.h" "$ZEBINS/pair-bmg-loaded.zebin"
	story capture "sample $MIX 5 0x42 1"
	expect_eq "$(rows --binary both --by line capture)" ',reduce,,/src/mix.h,8,5 0x42,,,,,1'
	expect_eq "$(rows --binary "$ZEBINS/pair-bmg.zebin" --by kernel capture)" "$MIX,,,,,5 0x42,[ambiguous],,,,1"

	# It lends its lines to the same code, loaded without any.
	rename pair .debug_ .other_ >stripped
	story capture 'load 1 1 stripped' "sample $MIX 5"
	expect_eq "$(rows --by line capture)" ',reduce,0x210,,,5'
	expect_eq "$(rows --binary "$ZEBINS/pair-bmg.zebin" --by line capture)" ',reduce,,/src/mix.h,8,5'
}

test_damage_degrades_with_a_warning() {
	rename pair .debug_abbrev .debug_abbrex >no-abbrev
	head -c 9000 pair >short
	story capture 'load 1 1 no-abbrev' "sample $MIX 5"
	expect_eq "$(rows --by line capture)" ',reduce,0x210,,,5'
	expect_grep 'warning: .*debug data is damaged' stderr
	story capture 'load 1 1 short' "sample $MIX 5"
	expect_eq "$(rows --by line capture)" "$MIX,,,,,5"
	expect_grep 'warning: .*cut' stderr
	expect_status 1 gputap report --binary /bin/true capture
	expect_grep 'not a zebin' stderr
}

test_names_are_demangled_and_stay_text() {
	rename pair reduce _ZTS1K >sycl
	story capture 'load 1 1 sycl' "sample $MIX 5"
	expect_eq "$(rows --by kernel --kernel _ZTS1K capture) $(rows --by kernel --mangled capture)" ',K,,,,5 ,_ZTS1K,,,,5'

	rename pair reduce $'=";\e\n,' >odd
	story capture 'load 1 1 odd' "sample $MIX 5"
	expect_eq "$(gputap report --format json capture | jq -c '.rows[0].kernel')" '"=\";\u001b\n,"'
	gputap report --format csv capture >out
	grep -F ",\"'=\"\";\\x1b\\x0a,\"," out
	expect_eq "$(gputap report --format folded capture)" '=",\x1b\x0a,;mix_step;mix.h:8;sbid 5'
	{ gputap report capture && gputap annotate '*' capture; } >text 2>&1
	expect_no_grep $'\e' text
}

test_annotate_puts_source_beside_instructions() {
	local opcode offset

	story capture 'load 1 1 pair' "$(samples_of pair-bmg-loaded.zebin)"
	PATH=$("$TOP/selftests/intel-runtime.sh")/host:$PATH \
		expect_status 0 gputap annotate --source-dir "$ZEBINS" reduce capture
	expect_grep '^mix.h:8, inlined at pair.cl:22:  float r = native_sqrt' stdout
	expect_grep 'waits for \$[0-9]+ of 0x[0-9a-f]+ at pair.cl:22: send.* // load\.ugm\.d32' stdout
	while IFS=, read -r offset opcode; do
		expect_grep "% +$(printf 0x%04x "$offset")  .*$opcode" stdout
	done < <(grep '^pair-bmg-loaded.*,reduce,' "$ZEBINS/expected.csv" | cut -d, -f5,6)

	expect_status 1 gputap annotate nothing capture
	expect_grep "no kernel 'nothing'" stderr
}

test_annotate_says_what_is_missing_or_changed() {
	story capture 'load 1 1 pair' "sample $MIX 5"
	mkdir src
	PATH=$O/bin expect_status 0 gputap annotate reduce capture
	expect_grep 'install iga64' stderr
	expect_grep '/src/mix.h is missing' stderr
	expect_grep '^100.0%  sbid +100.0%  0x0210$' stdout

	head -3 "$ZEBINS/pair.cl" >src/pair.cl
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$ZEBINS/mix.h"; } >src/mix.h
	touch -d tomorrow src/mix.h
	expect_status 0 gputap annotate --source-dir . reduce capture
	expect_grep 'pair.cl has changed' stderr
	expect_grep 'mix.h is newer than the capture' stderr
	expect_grep '1.0f\);$' stdout
}

# The two builds have the kernel at different addresses.
test_diff_matches_by_kernel_and_line() {
	local ip

	ip=$(awk -F, '$1 == "pair-pvc-loaded.zebin" && $4 == "reduce" && $8 == 8 { print $3; exit }' "$ZEBINS/expected.csv")
	story before 'load 1 1 pair' "sample $MIX 200 0x10 5"
	story after "load 1 1 $ZEBINS/pair-pvc-loaded.zebin" "sample $ip 50"
	expect_eq "$(gputap diff --format csv before after | xargs)" \
		"kernel,file,line,before,after,change,attribution,cycles_before,cycles_after,line_before \
reduce,/src/mix.h,8,200,50,-150,,$((200 * 1757)),$((50 * 1757)),8 ,,,5,0,-5,,$((5 * 1757)),0,"
	expect_status 0 gputap diff --by kernel before after
	expect_grep '351,400 +87,850 +-75.0%  reduce +sbid -75.0%$' stdout
	expect_eq "$(gputap diff --format json before after | jq -c '[.before, .rows[0].change]')" '[205,-150]'
}

run_tests
