#!/bin/bash
# SPDX-License-Identifier: MIT
# From a launch to the names of its callers, on Intel's runtime in its simulation. That has no samples.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly APP=$O/selftests/shim/app PAIR=$TOP/selftests/data/zebin/pair-bmg.zebin
readonly SOURCES=$TOP/selftests/shim/app
readonly START=(start load "$PAIR") ONE=(list immediate append plain gather)
# The host's shell cannot run on the runtime's C library.
readonly HOST_SHELL=(unsetenv LD_LIBRARY_PATH shell)

# Usage: record [VARIABLE=VALUE]... PROGRAM [ARGUMENT]...
record() {
	mkdir -p logs
	GPUTAP_LOGS=$PWD/logs expect_status 0 timeout 120 "$O/selftests/shim/recorder_tool" gputap.data \
		"$TOP/selftests/shim/simulate.sh" "LD_PRELOAD=$O/lib/gputap/libgputap-shim.so" \
		GPUTAP_STACKS=1 "$@"
}

# Usage: callers FILTER. Prints it for each row.
callers() {
	gputap report --by caller --only stall --format json 2>report.log | jq -r ".rows[] | $1" | sort
}

# Usage: line_of FILE COMMENT
line_of() {
	grep -n "$2" "$SOURCES/$1" | cut -d: -f1
}

# A regular list and a graph keep the stack of each append.
test_each_launch_has_the_functions_from_main_on() {
	record "$APP-linked" "${START[@]}" from prepare "${ONE[@]}" from solve append plain gather \
		append plain gather list regular append plain reduce from prepare execute 3 graph reduce 1
	expect_eq "$(<stderr)" ''
	expect_eq "$(callers '"\(.stack) \(.kernel) \(.launches)"')" "\
main;run_step;prepare;append gather 1
main;run_step;prepare;run_graph;capture_two_launches reduce 1
main;run_step;prepare;run_graph;capture_two_launches reduce 1
main;run_step;solve;sweep;append gather 2
main;run_step;solve;sweep;append reduce 3"
	COLUMNS=80 gputap report --by caller --only stall 2>/dev/null | tr -s '\n ' ' ' >table
	expect_grep "> solve \(callers.c:$(line_of callers.c 'in solve')\) > sweep \(callers.c:$(line_of callers.c 'in sweep')\) > append" table
	expect_grep "> prepare \(callers.c:$(line_of callers.c 'in prepare')\) > append" table
}

test_a_program_with_no_debug_data_has_symbols_and_a_stripped_one_has_addresses() {
	local address

	record "$APP-bound" "${START[@]}" from solve "${ONE[@]}"
	expect_eq "$(callers '"\(.stack) \(.caller_file) \(.caller_line)"')" \
		"main;run_step;solve;append $(realpath "$APP-bound") null"

	strip -o stripped "$APP-linked"
	record "LD_PRELOAD=$O/lib/libgputap.so.1 $O/lib/gputap/libgputap-shim.so" ./stripped \
		"${START[@]}" from prepare "${ONE[@]}"
	expect_eq "$(for address in $(callers .stack | sed 's/stripped+//g; s/;/ /g'); do
		addr2line -f -e "$APP-linked" "$address" | sed -n 1p
	done | xargs)" 'main run_step prepare append'
}

test_a_program_that_is_overwritten_gets_no_names_of_its_successor() {
	cp "$APP-linked" program
	record "LD_PRELOAD=$O/lib/libgputap.so.1 $O/lib/gputap/libgputap-shim.so" ./program \
		"${START[@]}" "${ONE[@]}" "${HOST_SHELL[@]}" 'touch -d yesterday program'
	expect_grep 'callers in .*/program have no names, as it has changed' stderr
	expect_eq "$(callers .stack | sed 's/0x[0-9a-f]*//g')" 'program+;program+;program+'
}

test_a_stack_that_is_too_deep_keeps_its_inner_calls() {
	record "$APP-linked" "${START[@]}" from 200 "${ONE[@]}" from 300 append plain reduce
	expect_eq "$(callers 'select(.kernel == "gather").stack')" \
		"main;run_step;$(printf 'recurse;%.0s' {1..200})append"
	expect_eq "$(callers 'select(.kernel == "reduce").stack' | sed -E 's/(recurse;){200,}/.../')" \
		'[further callers];...append'
}

test_a_stack_is_logged_again_in_a_new_part_of_the_log() {
	record "$APP-linked" "${START[@]}" from solve "${ONE[@]}" mark-often 33000 append plain gather
	expect_eq "$(callers '"\(.stack) \(.launches)"')" 'main;run_step;solve;sweep;append 2'
}

# The two libraries have their call at the same address, and frames of different sizes.
test_a_library_in_the_place_of_another_is_unwound_by_its_own_rules() {
	local bytes

	for bytes in 256 4096; do
		cc -O2 -fomit-frame-pointer -shared -fPIC -o $bytes.so -x c - <<<"
			void relay(void (*run)(char **), char **arguments)
			{ volatile char frame[$bytes]; frame[0] = 0; run(arguments); frame[0] = 1; }"
	done
	record "$APP-linked" "${START[@]}" from ./256.so "${ONE[@]}" from ./4096.so append plain reduce
	expect_eq "$(callers '"\(.stack) \(.kernel)"')" "main;run_step;relay;append gather
main;run_step;relay;append reduce"
}

# To take a stack needs a lock of the dynamic linker, which a child would inherit as held.
test_a_child_can_open_a_library_while_another_thread_launches() {
	record "$APP-linked" "${START[@]}" list immediate from 200 fork-beside gather 100
}

test_without_libunwind_launches_count_and_a_warning_says_what_to_install() {
	mkdir lib
	touch lib/libunwind.so.8
	record "LD_LIBRARY_PATH=$PWD/lib:$("$TOP/selftests/intel-runtime.sh")/usr/lib/x86_64-linux-gnu" \
		"$APP-linked" "${START[@]}" "${ONE[@]}" append plain gather
	expect_eq "$(grep -c 'cannot load libunwind.so.8; install' stderr)" 1
	expect_eq "$(callers '"\(.stack) \(.launches)"')" 'null 2'
	expect_grep 'cannot load libunwind' report.log
}

test_libunwind_is_loaded_only_on_request() {
	# shellcheck disable=SC2016 # For the program's shell.
	local steps=("${START[@]}" "${ONE[@]}" "${HOST_SHELL[@]}" 'grep -c libunwind /proc/$PPID/maps || true')

	record GPUTAP_STACKS=0 "$APP-linked" "${steps[@]}"
	expect_eq "$(xargs <stdout)" '0 done'
	record "$APP-linked" "${steps[@]}"
	expect_no_grep '^0' stdout
}

# The frames of ctypes lie between those of Python and the launch.
test_python_has_its_own_frames_while_it_holds_the_gil() {
	record /usr/bin/python3 -B "$SOURCES/callers.py" "$PAIR"
	expect_eq "$(<stderr)" \
		"warning: some stacks lack Python's frames, as the program launches without holding the GIL"
	expect_eq "$(callers 'select(.stack | test(";launch;")) | "\(.stack | sub(";launch;.*"; "")) \(.launches)"')" \
		"$(sort <<<'<module>;prepare 1
<module>;Solver.step 3
<module>;<module>;made_0 1
<module>;<module>;made_1 1
Thread._bootstrap;Thread._bootstrap_inner;Thread.run;prepare 1')"
	expect_eq "$(callers 'select(.stack | test(";launch;") | not) | [(.stack | test("Py_BytesMain")), .launches] | @text')" \
		'[true,1]'
	gputap report --by caller --only stall 2>/dev/null | tr -s '\n ' ' ' >table
	expect_grep "> Solver.step \(callers.py:$(line_of callers.py 'in step')\) >" table
}

run_tests
