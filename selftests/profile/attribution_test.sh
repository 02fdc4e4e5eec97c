#!/bin/bash
# SPDX-License-Identifier: MIT
# Whose a sample is: processes, their code, phases and launches, in one capture and in merges.
# shellcheck source=selftests/symbol/common.sh
source selftests/symbol/common.sh

readonly GPU=0000:03:00.0 SECOND_GPU=0000:04:00.0
# From expected.csv. At $MIX, "pair" has reduce and "swapped" has gather. This is gather in "pair".
readonly GATHER=0x1ff7c140

# Usage: capture FILE [KEY=VALUE]... <SCRIPT. See capture_tool.c; ';' ends a line too.
capture() {
	sed 's/; */\n/g' | "$O/selftests/profile/capture_tool" "${FIRST_STEP:-0}" "${@:2}" >"$1"
}

# Usage: start STEP PID ZEBIN [GPU [TILE_MASK]]. A process with a log launches its one module.
start() {
	echo "$1 process $2 app$2; $1 begin; $1 module $2 ${*:3}; $1 first $2"
}

# Usage: busy STEP [PID=MICROSECONDS]... The PID 0 stands for clients with no name.
busy() {
	local client unnamed=0

	for client in "${@:2}"; do
		[[ $client == 0=* ]] && unnamed=${client#*=} && continue
		echo "$1 process ${client%=*} app${client%=*}; $1 busy ${ON:-$GPU} ${client#*=}"
	done
	echo "$1 watch ${ON:-$GPU} $unnamed"
}

# Usage: columns NAMES [OPTION]... Gives those members of each row, such as "reduce,9 gather,4".
columns() {
	gputap report --only stall --format json "${@:2}" 2>stderr |
		jq -r --arg names "$1" '[.rows[] | [.[$names | split(",")[]] | . // "" | tostring] | join(",")] | join(" ")'
}

# Usage: whose ZEBIN IP [PID=MICROSECONDS]... Process 1 has "pair", 2 has ZEBIN, and 3 has no log.
whose() {
	{ start 0 1 pair && start 0 2 "$1" && echo "0 stalls $GPU 0 0 $2 9" && busy 0 "${@:3}"; } | capture data
	columns attribution,kernel,pid --by kernel data
}

test_the_table_of_attributions() {
	expect_eq "$(whose swapped $MIX 1=90000)" certain,reduce,1
	expect_eq "$(<stderr)" ''
	expect_eq "$(whose swapped $MIX 2=90000)" certain,gather,2
	expect_eq "$(whose swapped 0x10 2=90000)" certain,,2
	expect_eq "$(whose pair $MIX 1=40000 2=40000)" address,reduce,
	expect_eq "$(whose swapped $MIX 1=40000 2=40000)" 'contended,[ambiguous],'
	expect_eq "$(whose swapped $MIX 1=40000 3=40000)" contended,reduce,1
	expect_eq "$(whose swapped $MIX 1=40000 0=40000)" contended,reduce,1
	expect_grep 'clients that the recorder could not name' stderr
	expect_eq "$(whose swapped $MIX 3=40000)" other,,3
	expect_grep 'app3 \(3\) has no log; .*LD_PRELOAD=.*libgputap-shim.so' stderr
	expect_eq "$(whose swapped $MIX 0=40000)" other,,
}

# Loaded code is found by pages of 0x2000 IPs, and those that are 0x2000000 apart share a list.
test_a_kernel_across_two_pages_has_all_its_ips_and_no_others() {
	printf '.section .text.k, "ax"\n.fill 0x20, 1, 1\n' | as -o k.o
	echo 'SECTIONS { .text.k 0xfff0 : { *(.text.k) } }' >layout
	ld -n -T layout -o across k.o
	mark_as_zebin across
	echo "0 load across; 0 stalls $GPU 0 0 0x1fff 5 0x2000 4 0x2001 3 0x2002 2 0x2002000 1" | capture data
	expect_eq "$(columns kernel,offset data)" 'k,0x8 k,0x10 k,0x18 , ,'
}

test_the_launched_code_of_one_process_lies_at_the_address() {
	{ start 0 1 pair && echo "0 process 2 b; 0 begin; 0 module 2 swapped; 0 stalls $GPU 0 0 $MIX 9" &&
		busy 0 1=40000 2=40000; } | capture data
	expect_eq "$(columns attribution,kernel,pid data)" address,reduce,1
}

test_samples_that_come_late_belong_to_whoever_was_busy_last() {
	{ start 0 1 pair && busy 0 1=90000 && busy 1 && busy 2 && echo "2 stalls $GPU 0 0 $MIX 9"; } |
		capture data
	expect_eq "$(columns attribution,kernel,pid data)" certain,reduce,1
}

test_launched_code_whose_binary_is_unknown_may_lie_at_any_address() {
	local busy

	for busy in '1=40000 2=40000:contended' '1=1000 2=99000:contended' '1=99000 2=1000:address' 1=9:certain; do
		# shellcheck disable=SC2086 # A word for each process.
		{ start 0 1 pair && echo "0 process 2 b; 0 begin; 0 first 2; 0 stalls $GPU 0 0 $MIX 9" &&
			busy 0 ${busy%:*}; } | capture data
		expect_eq "$(columns attribution,kernel --kernel reduce data)" "${busy#*:},reduce"
	done
}

test_a_process_that_outlives_its_capture_contends_at_once() {
	{ start 0 1 pair && busy 0 1=40000 2=40000 && busy 1 1=40000 2=40000 &&
		echo "1 stalls $GPU 0 0 $MIX 9"; } | capture long
	{ start 0 2 swapped && echo '1 stop'; } | capture short
	expect_eq "$(columns attribution,kernel long short)" contended,reduce
}

test_a_compositor_below_2_percent_does_not_contend() {
	expect_eq "$(whose swapped $MIX 1=98100 3=1900)" address,reduce,1
	expect_eq "$(whose swapped $MIX 1=98100 0=1900)" address,reduce,1
	expect_eq "$(whose swapped $MIX 1=98100 2=1900)" address,reduce,1
	expect_eq "$(whose swapped $MIX 1=97900 3=2100)" contended,reduce,1
	# The share is of the busy time: on a GPU that is nearly idle, 1 ms can be half the samples.
	expect_eq "$(whose swapped $MIX 1=1000 3=1000)" contended,reduce,1
}

test_an_unrelated_programs_samples_stay_off_the_users_lines() {
	{ start 0 1 pair && busy 0 1=90000 && busy 1 && busy 2 3=90000 &&
		echo "0 stalls $GPU 0 0 $MIX 1; 2 stalls $GPU 1 0 $MIX 99"; } | capture data
	expect_eq "$(columns attribution,command,line,samples --by line data)" 'other,app3,,99 certain,app1,8,1'
	expect_eq "$(columns pid,samples --by process data)" '3,99 1,1'
	expect_eq "$(columns samples --pid 1 data) $(columns samples --pid 3 --pid 1 data)" '1 99 1'
	expect_eq "$(columns samples --pid 7 data)" ''
	expect_grep "no PID matches '7'; choose from 1, 3" stderr
	expect_status 2 gputap report --pid me data
	expect_status 2 gputap report --pid 1 --only totals data
	expect_status 2 gputap diff --by process data data

	# The user may say what code a process with no log has. Nothing then vouches for the name.
	expect_eq "$(columns attribution,kernel,pid --pid 3 --binary swapped data)" ,gather,3
}

test_a_sample_can_be_older_than_its_slice() {
	{ start 0 1 pair && busy 0 3=90000 && busy 1 1=90000 && busy 2 1=90000 &&
		echo "1 stalls $GPU 0 0 $MIX 5; 2 stalls $GPU 1 0 $MIX 2"; } | capture data
	expect_eq "$(columns attribution,samples data)" 'contended,5 certain,2'
}

test_contended_samples_are_marked_and_give_no_advice() {
	local view

	whose swapped $MIX 1=40000 3=40000 >/dev/null
	for view in report 'report --by line' 'report --by process' 'report --by phase' 'annotate reduce' \
		'report --format folded' 'diff data'; do
		# shellcheck disable=SC2086 # The words are options.
		expect_status 0 gputap $view data
		expect_grep '\[contended\] ' stdout
		expect_no_grep 'prefetch|waits for' stdout
		expect_grep '100.0% of the samples are contended' stderr
	done
	gputap export --to pprof -o - data 2>stderr | grep -aqF '[contended] reduce'
	gputap export --to perfetto -o - data 2>stderr | grep -aqF 'kernel [contended] reduce'
}

test_a_table_of_sure_samples_has_no_marks_and_no_row_twice() {
	{ start 0 1 pair && busy 0 1=90000 && busy 1 1=90000 3=10 &&
		echo "0 stalls $GPU 0 0 $MIX 5; 1 stalls $GPU 1 0 $MIX 2"; } | capture data
	expect_eq "$(columns attribution,samples --by line data)" 'certain,5 address,2'
	expect_status 0 gputap report --by line data
	expect_grep '^100.0% +7  mix.h:8 in reduce  sbid' stdout
	expect_grep 'waits for a load' stdout
	expect_no_grep 'doubt|\[' stdout
	expect_eq "$(<stderr)" ''
}

test_every_view_says_when_the_recorder_had_no_sight() {
	local view

	{ start 0 1 pair && echo "0 stalls $GPU 0 0 $MIX 5"; } | capture data
	expect_eq "$(columns attribution,kernel,pid data)" ,reduce,1
	for view in report 'report --format '{csv,json,folded} 'annotate reduce' 'diff data'; do
		# shellcheck disable=SC2086 # The words are options.
		expect_status 0 gputap $view data
		expect_grep '100.0% of the samples are unwatched' stderr
	done
	for view in 'report --format html' 'export -o - --to '{pprof,perfetto}; do
		# shellcheck disable=SC2086
		gputap $view data >out 2>stderr
		grep -aq '100.0% of the samples are unwatched' out
	done
	# A watch that saw nobody has missed whoever made the samples.
	expect_eq "$(whose pair $MIX)" ,reduce,
	expect_grep unwatched stderr

	expect_status 0 gputap report "$TOP/selftests/data/captures/1/program.data"
	expect_no_grep unwatched stderr
}

test_a_kernel_that_was_never_launched_gets_no_samples() {
	local samples="0 stalls $GPU 0 0 $MIX 9 $GATHER 4"

	echo "0 process 1 a; 0 begin; 0 module 1 pair; $samples" | capture data
	expect_eq "$(columns kernel,samples --by kernel data)" ',9 ,4'
	{ start 0 1 pair && echo "$samples; 1 launches 1 $GPU gather 2 2"; } | capture data
	expect_eq "$(columns kernel,samples,launches --by kernel data)" ',9, gather,4,2'
	# Its count may have been in the part that is missing.
	head -c -1 data >short
	expect_eq "$(columns kernel --by kernel short)" 'reduce gather'
}

test_events_may_follow_their_slices_even_in_a_pipe() {
	echo "0 stalls $GPU 0 0 $MIX 9; 0 process 1 a; 0 busy $GPU 9; 0 watch $GPU 0; 0 first 1; 0 module 1 pair; 0 begin" |
		capture data
	mkdir temporary
	expect_eq "$(TMPDIR=temporary columns attribution,kernel - < <(cat data))" certain,reduce
	expect_eq "$(ls -A temporary)" ''
	TMPDIR=missing expect_status 1 gputap report <(cat data)
	expect_grep 'set TMPDIR' stderr
}

test_kernels_of_one_name_are_kept_apart_by_their_code() {
	rename swapped gather gathex | rename - reduce gather | rename - gathex reduce >namesake
	{ start 0 1 pair && echo "0 stalls $GPU 0 0 $MIX 90; 1 launches 1 $GPU reduce 3 3; 1 unload 1" &&
		echo "1 module 2 namesake; 1 first 2; 1 stalls $GPU 1 0 $MIX 10; 2 launches 2 $GPU reduce 5 5"; } |
		capture data
	expect_eq "$(columns kernel,samples,launches --by kernel data)" 'reduce,90,3 reduce,10,5'
	expect_eq "$(columns module --by kernel data | xargs -n1 | sort -u | grep -c '^[0-9a-f]\{8\}$')" 2
	expect_eq "$(gputap report --by kernel data 2>stderr | grep -Ec ' reduce \[[0-9a-f]{8}\] ')" 2
	expect_eq "$(gputap report --format folded data 2>stderr | cut -d';' -f1 | sort -u | wc -l)" 2
	expect_eq "$(gputap diff --by kernel --format csv data data 2>stderr | tail -n +2 | cut -d, -f1,4)" reduce,100
}

test_equal_code_in_many_ranks_is_one_row() {
	local rank

	for rank in {1..40}; do
		{ start 0 "$rank" pair && busy 0 "$rank=90000" &&
			echo "0 stalls $GPU 0 0 $MIX $rank; 1 launches $rank $GPU reduce 2 2"; } |
			capture "rank$rank" "run=$rank" "boot=$rank" "host=node$rank"
	done
	expect_eq "$(columns kernel,attribution,pid,samples,launches --by kernel --sum all rank*)" reduce,certain,,820,80
	expect_eq "$(columns pid --by line --sum all rank7)" 7
	expect_eq "$(columns host,pid,samples,launches --by process -n 2 rank*)" 'node40,40,40,2 node39,39,39,2'
	expect_eq "$(gputap annotate reduce rank* 2>stderr | grep -c '^reduce: 820 samples')" 1
}

test_a_mapping_has_a_tile() {
	local tile

	for tile in 0 1; do
		{ start 0 1 pair $GPU 1 && start 0 2 swapped $GPU 2 && busy 0 1=50000 2=50000 &&
			echo "0 stalls $GPU 0 0 $MIX 9; 1 launches 2 $GPU gather 3 3"; } | capture tile$tile tile=$tile
	done
	expect_eq "$(columns tile,attribution,kernel,pid,launches --by kernel tile0 tile1)" \
		'0,address,reduce,1, 1,address,gather,2,3'
}

test_loads_and_phases_end_with_their_process() {
	{ start 0 1 pair && echo "0 mark solve; 0 stalls $GPU 0 0 $MIX 8; 1 end" && start 1 2 swapped &&
		echo "1 stalls $GPU 1 0 $MIX 40; 2 end; 2 stalls $GPU 2 0 $MIX 1"; } | capture data
	expect_eq "$(columns kernel,samples --by kernel data)" 'gather,40 reduce,8 ,1'
	expect_eq "$(columns samples --phase solve data)" 8
}

# These captures introduce no processes, as those of format 1.
test_loads_and_phases_end_with_their_capture() {
	echo "0 load pair; 0 mark solve; 0 stalls $GPU 0 0 $MIX 8" | capture first
	echo "5 load swapped; 5 stalls $GPU 0 0 $MIX 40" | FIRST_STEP=5 capture second run=2
	expect_eq "$(columns kernel,samples --by kernel first second)" 'gather,40 reduce,8'
	expect_eq "$(columns samples --phase solve second first)" 8
}

test_code_and_phases_last_for_the_slices_that_are_read_after_the_end() {
	{ start 0 1 pair && echo "0 mark solve; 1 stop; 2 stalls $GPU 0 0 $MIX 8"; } | capture data
	expect_eq "$(columns kernel,samples --phase solve data)" reduce,8
}

test_one_ranks_marks_do_not_cut_anothers_phase() {
	local step

	{ start 0 1 pair $GPU && echo '0 mark solve' && for step in {0..9}; do
		echo "$step stalls $GPU $step 0 $MIX 80; $step count $GPU 1"
	done; } | capture rank0
	{ start 0 2 pair $SECOND_GPU && echo "1 mark write; 1 stalls $SECOND_GPU 0 0 $MIX 7; 1 count $SECOND_GPU 50; 10 stop"; } |
		capture rank1
	expect_eq "$(columns samples --phase solve rank0 rank1)" 800
	expect_eq "$(columns phase,samples --by phase rank0 rank1)" 'solve,800 write,7'
	expect_eq "$(gputap report --only totals --phase solve --format json rank0 rank1 | jq '[.rows[].value] | add')" 10
}

test_samples_of_several_processes_pass_the_phase_of_each() {
	{ start 0 1 pair && echo '0 mark solve' && start 0 2 pair && echo "0 mark write; 0 stalls $GPU 0 0 $MIX 9" &&
		busy 0 1=40000 2=40000; } | capture data
	expect_eq "$(columns phase,samples --by phase --phase write data)" '[several],9'
	expect_grep 'were in different phases' stderr
	expect_eq "$(columns samples --pid 1 data)" ''
	expect_grep 'leaves out 9 samples' stderr
}

test_counters_pass_a_phase_that_any_one_of_many_processes_is_in() {
	local pid

	{ for pid in {1..40}; do
		echo "0 process $pid app; 0 begin; 1 mark setup; $((pid == 17 ? 2 : 3)) mark solve; 4 mark"
	done && echo "0 count $GPU 1; 1 count $GPU 2; 2 count $GPU 4; 3 count $GPU 8; 4 count $GPU 16"; } | capture data
	expect_eq "$(for phase in setup solve ''; do
		gputap report --only totals --phase "$phase" --format json data | jq '.rows[0].value'
	done | xargs)" '6 12 17'
}

test_of_several_times_for_one_mark_the_latest_counts() {
	local slices="0 stalls $GPU 0 0 $MIX 1; 1 stalls $GPU 1 0 $MIX 2; 2 stalls $GPU 2 0 $MIX 4; 3 stalls $GPU 3 0 $MIX 8"

	{ start 0 1 pair && echo "0 mark setup; 2 mark solve; $slices"; } | capture early
	{ start 0 1 pair && echo '1 mark setup; 3 mark solve; 4 stop'; } | capture late
	expect_eq "$(columns phase,samples --by phase early late)" 'solve,8 setup,6 ,1'
	expect_eq "$(columns phase,samples --by phase late early)" 'solve,8 setup,6 ,1'
}

# Usage: marks OPTION... Gives the phases that a trace names, in the order of the alphabet.
marks() {
	gputap export --to perfetto -o - "$@" 2>stderr | grep -aoE 'setup|solve|write|close' | sort | xargs
}

test_a_timeline_has_each_mark_once_and_only_those_of_the_chosen_processes() {
	local slice="0 stalls $GPU 0 0 $MIX 1"

	{ start 0 1 pair && echo "0 mark setup; 2 mark solve; $slice; 2 process 2 b; 2 mark write; 4 stop"; } | capture short
	{ start 0 1 pair && echo "1 mark setup; 3 mark solve; 6 mark close; $slice; 7 stop"; } | capture long
	expect_eq "$(marks short long)" 'close setup solve write'
	expect_eq "$(marks long short)" 'close setup solve write'
	expect_eq "$(marks --pid 1 short long)" 'close setup solve'
}

test_containers_on_one_machine_merge_and_other_machines_do_not() {
	{ echo "0 stalls $GPU 0 0 $MIX 9; 0 count $GPU 5" && busy 0 0=90000; } | capture outer boot=1 host=outer
	{ start 0 1 pair && echo "0 stalls $GPU 0 0 $MIX 9; 0 count $GPU 5" && busy 0 1=90000; } |
		capture inner boot=1 host=inner
	expect_eq "$(columns attribution outer)" other
	expect_eq "$(columns host,attribution,kernel,samples outer inner)" outer,certain,reduce,9
	expect_eq "$(gputap report --only totals --format json outer inner 2>stderr | jq -c '[.rows[].value]')" '[5]'

	{ start 0 1 pair && busy 0 1=90000; } | capture elsewhere boot=2 host=outer
	expect_eq "$(columns attribution outer elsewhere)" other
}

test_a_rank_with_no_stream_names_its_samples_in_a_merge() {
	{ echo "0 stalls $GPU 0 0 $MIX 9" && busy 0 2=90000; } | capture sampler boot=1
	{ start 0 2 swapped && echo "1 launches 2 $GPU gather 6 6"; } | capture rank boot=1
	expect_eq "$(columns attribution,kernel,pid sampler)" other,,2
	expect_eq "$(columns attribution,kernel,pid,launches --by kernel sampler rank)" certain,gather,2,6
}

# Usage: gaps FILE... Gives the steps at which each gap begins and ends, such as "2-4 7-9".
gaps() {
	gputap report --only stall --format json "$@" 2>stderr |
		jq -r '[.gaps[] | "\(.from_ns / 1e8 - 10000)-\(.to_ns / 1e8 - 10000)"] | join(" ")'
}

test_a_merge_has_only_the_gaps_that_no_capture_makes_up() {
	echo "0 gap $GPU 9; 9 stop" | capture rank
	echo "0 stalls $GPU 0 0 $MIX 9; 9 stop" | capture whole
	expect_eq "$(gaps rank whole)" ''
	expect_no_grep gap stderr

	echo "0 stalls $GPU 0 0 $MIX 9; 2 gap $GPU 2; 7 stop" | capture partial
	expect_eq "$(gaps rank partial)" '2-4 7-9'
	echo "0 stalls $SECOND_GPU 0 0 $MIX 9; 9 stop" | capture neighbour
	echo "0 stalls $GPU 0 0 $MIX 9; 9 stop" | capture elsewhere boot=2 run=2
	echo "0 stalls $GPU 0 0 $MIX 9; 9 stop" | capture tile1 tile=1
	expect_eq "$(gaps rank neighbour elsewhere)" 0-9
	expect_eq "$(gaps partial tile1)" 2-4
	# This gap may be one of the counter.
	echo "0 count $GPU 1; 1 gap $GPU 2; 9 stop" | capture counted
	expect_eq "$(gaps counted whole)" 1-3
}

test_each_launch_counts_once_by_device_phase_and_process() {
	local begin

	begin="$(start 0 1 pair); 0 stalls $GPU 0 0 $MIX 9; 0 stalls $SECOND_GPU 0 0 0x10 1"
	echo "$begin; 1 launches 1 $GPU reduce 4 4 a; 2 launches 1 $GPU reduce 6 10 a; 2 launches 1 $GPU gather 1 1 b" |
		capture first
	echo "$begin; 2 launches 1 $GPU reduce 5 12 a; 2 launches 1 $SECOND_GPU reduce 30 30 b; $(start 2 2 pair)" \
		"; 2 launches 2 $GPU reduce 100 100" | capture second
	expect_eq "$(columns kernel,samples,launches --by kernel -D $GPU first second)" 'reduce,9,112 gather,0,1'
	expect_eq "$(columns launches --by kernel --sum all --kernel reduce first second first)" 142
	expect_eq "$(columns kernel,launches --by kernel --phase b first second)" 'reduce,30 gather,1'
	expect_eq "$(columns launches --by kernel --pid 2 first second)" 100
	expect_eq "$(columns launches --by kernel --time 0s-1s --kernel reduce first second)" ''
}

test_captures_of_different_periods_are_weighed() {
	{ start 0 1 pair && echo "0 stalls $GPU 0 0 $MIX 70"; } | capture fast period=251
	{ start 0 1 pair && echo "0 stalls $SECOND_GPU 0 0 $GATHER 10"; } | capture slow period=1757
	{ start 0 1 pair && echo "0 stalls $SECOND_GPU 0 0 $GATHER 11"; } | capture longer period=1757
	expect_eq "$(gputap report --by kernel fast slow 2>stderr | grep -c '^ 50.0% ')" 2
	expect_eq "$(columns samples,cycles fast longer)" '11,19327 70,17570'
	expect_eq "$(gputap report --format folded fast slow 2>stderr | awk '{ print $NF }' | xargs)" '70 70'
	expect_grep 'in samples of 251 cycles' stderr
	expect_status 0 gputap diff fast slow
	expect_grep '70 +10 +\+0.0%  all samples' stdout
}

test_one_empty_file_among_others_is_a_warning() {
	echo "0 stalls $GPU 0 0 0x10 9" | capture data
	touch empty
	expect_eq "$(columns samples empty data)" 9
	expect_grep 'warning: empty is truncated or damaged: it is empty' stderr
	expect_status 1 gputap report empty empty
}

test_the_busy_times_of_a_slice_take_few_bytes() {
	{ echo '0 process 1 a' && seq 0 999 | awk -v gpu=$GPU '{ print $1, "busy", gpu, $1 * 7919 % 99991 + 1
		print $1, "watch", gpu, 0; print $1, "stop" }'; } | capture data
	(($(stat -c %s data) < 32 * 1000))
}

run_tests
