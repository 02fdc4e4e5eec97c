#!/bin/bash
# SPDX-License-Identifier: MIT
# Options, units and exit statuses. Nothing here samples a GPU, so any machine will do.
source selftests/common/tap.sh

# No machine has this GPU, so a command line that is right fails only when it comes to the device.
readonly ABSENT=ffff:ff:1f.7

# Usage: accepts [OPTION]...
accepts() {
	expect_status 1 gputap record -D $ABSENT "$@"
	expect_grep "error: .*$ABSENT" stderr
}

# Usage: refuses PATTERN [OPTION]...
refuses() {
	expect_status 2 gputap record -D $ABSENT "${@:2}"
	expect_grep "^gputap: error: .*$1" stderr
	expect_grep "^Try 'gputap record --help'" stderr
	[[ ! -s stdout ]]
}

test_help_goes_to_standard_output_and_fits() {
	expect_status 0 gputap --help
	mv stdout overview
	expect_no_grep '^.{81}' overview
	for name in list record report annotate diff stat top serve share import export doctor validate; do
		expect_grep "^  $name " overview
		expect_status 0 gputap $name --help
		expect_grep "^[Uu]sage: gputap $name" stdout
		expect_no_grep '^.{81}' stdout
		expect_eq "$(gputap help $name)" "$(<stdout)"
	done
}

test_version() {
	expect_eq "$(gputap --version)" "gputap $(sed -n 's/^RELEASE := //p' "$TOP/lib/build.mk")"
	expect_eq "$(gputap --version)" "$(sed -n '1s/(\(.*\)).*/\1/p' "$TOP/packaging/debian/changelog")"
}

test_wrong_usage_gives_status_2() {
	expect_status 2 gputap
	expect_grep '^usage: ' stderr
	expect_status 2 gputap recrod
	expect_grep "unknown command 'recrod'" stderr
	for name in '' list record doctor validate; do
		expect_status 2 gputap ${name:+"$name"} --bogus
		expect_grep "unknown option '--bogus'" stderr
	done
	expect_status 2 gputap list extra
	expect_status 2 gputap import --from xe-perf --metrics '' -o out in
	expect_status 2 gputap doctor card0
	expect_grep 'name a GPU with -D' stderr
	expect_status 2 gputap validate -D $ABSENT sample
	expect_grep "there is no check 'sample'" stderr
	expect_status 2 gputap validate -D $ABSENT -o -
	expect_grep '-o needs a file name' stderr
	refuses "unknown option '-x'" --raw -xy
	refuses "option '-d' needs a value" -d
	refuses "option '--slice' needs a value" --slice
	refuses "option '--raw' takes no value" --raw=yes
	refuses '-D needs' -D ,
	refuses "-p: '0' is not a PID" -p 0
	refuses '-p takes one process' -p 1 -p 2
	refuses '-p records a running process' -p 1 -- true
	refuses '--direct uses no ring' --direct --ring-size 64M
	refuses "the command's output" -o - -- true
}

test_times() {
	for time in 10ms '10 ms' ' 10 MS ' 1.5S .5s 2min 1h 250us 250µs 1ns '3 seconds'; do
		accepts -d "$time"
	done
	accepts --delay 0 --slice 1s
	refuses "'10' has no unit" -d 10
	refuses 'unknown unit' -d 10parsecs
	refuses 'unknown unit' -d '10 m s'
	refuses 'has a comma' -d 1,5s
	refuses 'unknown unit' -d 1e3s
	refuses 'not a number' -d ms
	refuses 'not a number' -d ''
	refuses 'negative' --delay -1s
	refuses 'more than zero' -d 0s
	refuses 'more than zero' --slice 0.0
	refuses 'too small' -d 0.4ns
	refuses 'too large' -d 18446744074s
	refuses 'too large' -d 99999999999999999999999ns
}

# The limit is 2^62, which pins the value of each unit.
test_units_have_their_values() {
	local option largest step

	while read -r option largest step; do
		accepts "$option" "$largest"
		refuses 'too large' "$option" "$step"
	done <<-'TABLE'
		-d 4611686018427387904ns 4611686018427387905ns
		-d 4611686018427387us 4611686018427388us
		-d 4611686018427ms 4611686018428ms
		-d 4611686018.427387904s 4611686018.427387905s
		-d 76861433min 76861434min
		-d 1281023h 1281024h
		--ring-size 4503599627370496K 4503599627370497K
		--ring-size 4398046511104M 4398046511105M
		--ring-size 4294967296G 4294967296.5G
	TABLE
}

test_sizes() {
	for size in 64M 64MiB '64 mb' 1.5g 65536K 8388608B; do
		accepts --ring-size "$size"
	done
	refuses 'no unit' --ring-size 64
	refuses 'unknown unit' --ring-size 64ms
	refuses 'more than zero' --ring-size 0M
}

test_events_and_periods() {
	accepts -e stall -e STALL -e EuStallSampling -e stall// --period '1004 cycles'
	accepts -e stall/period=1004cycles/ -e stall/period=1004cycles --period 500ns
	accepts -e 'stall,oa:RenderBasic:GpuTime,GpuBusy/period=2ms/,rcs0-busy'
	refuses "'oa' needs a metric set" -e oa -- touch ran
	[[ ! -e ran ]]
	refuses "unknown term 'freq=1'" -e stall/freq=1/
	refuses 'after its closing' -e stall/period=1us/u
	refuses 'two were given' -e stall/period=1us/ -e stall/period=2us/
	refuses 'no unit.*cycles' -e stall/period=1004/
	refuses 'more than zero' --period 0cycles
}

test_last_takes_only_what_has_a_history() {
	accepts --last 5s -e stall,oa
	refuses 'no unit' --last 5
	refuses '--direct has no history' --last 5s --direct
	refuses 'cannot go with --delay' --last 5s --delay 1s
	refuses 'counters have no history' --last 5s -e rcs0-busy
}

test_serve_and_top_refuse_what_they_cannot_use() {
	local address

	for address in '' x 65536 localhost localhost: ::1:80 '[::1' '[::1]' '[::1]x:80' -1; do
		expect_status 2 gputap serve -D $ABSENT --listen "$address"
		expect_grep '--listen takes PORT' stderr
	done
	for address in 0 127.0.0.1:0 localhost:0; do
		expect_status 1 gputap serve -D $ABSENT --listen $address
		expect_grep "error: .*$ABSENT" stderr
	done
	expect_status 2 gputap serve -o file
	expect_status 2 gputap top -- true
	expect_grep "unexpected argument 'true'" stderr
	expect_status 1 gputap top
	expect_grep 'top needs a terminal' stderr
}

test_output_patterns() {
	RANK=3 accepts -o '%h-%p-%q{RANK}-%%'
	refuses 'variable NO_SUCH_RANK is not set' -o '%q{NO_SUCH_RANK}'
	RANK='' refuses 'variable RANK is empty' -o '%q{RANK}/x'
	refuses 'in braces' -o '%q{RANK'
	refuses 'in braces' -o '%qRANK'
	refuses "unknown pattern '%z'" -o '%z'
	refuses "unknown pattern '%'" -o '100%'
	refuses 'needs a file name' -o ''
}

test_failed_recording_disturbs_nothing() {
	echo new >gputap.data
	echo old >gputap.data.old
	accepts -- touch ran
	expect_eq "$(cat gputap.data gputap.data.old)" $'new\nold'
	expect_eq "$(find . -type f | wc -l)" 4
}

test_messages_keep_text_harmless() {
	expect_status 2 gputap $'a\e[2J\n\xff\xc2\x9b\xe2\x80\xaeé'
	expect_eq "$(head -n 1 stderr)" \
		"gputap: error: unknown command 'a\\x1b[2J\\x0a\\xff\\xc2\\x9b\\xe2\\x80\\xaeé'"
}

test_list_gives_one_json_object() {
	expect_status 0 gputap list --json
	expect_eq "$(jq -sc 'map([.version, (.devices | type)])' stdout)" '[[1,"array"]]'
}

test_failed_standard_output_is_an_error() {
	expect_status 1 sh -c 'gputap --help >/dev/full'
	expect_grep 'cannot write standard output: No space left on device; ' stderr
	expect_status 1 sh -c 'gputap --version >&-'
}

test_a_gpu_that_is_named_counts_for_an_event_in_perfs_spelling() {
	expect_status 1 gputap stat -D $ABSENT -e software/config=0/ -d 10ms
	expect_grep "no Intel GPU at .*$ABSENT" stderr
}

run_tests
