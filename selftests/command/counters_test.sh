#!/bin/bash
# SPDX-License-Identifier: MIT
# The command with counters, on xe (GPU 0), i915 (GPU 1) and the stand-in for amdgpu.
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

readonly PMU=xe_0000_00_02.0

# Usage: ours NAME. Prints its value, from gputap's CSV in the file "ours".
ours() {
	awk -F, -v name="$1" '$1 == name { print $2 }' ours
}

# Usage: expect_near A B SHARE. They are awk expressions, and B is above 0.
expect_near() {
	awk "BEGIN { exit !(($2) > 0 && (($1) / ($2) - 1) ^ 2 <= $3 ^ 2) }" || fail "$1 is not near $2"
}

# Usage: stat_between_perfs GPU EVENTS_FOR_PERF STAT_OPTION...
# No two programs count over the same span. So one perf counts around gputap, into the file "outer",
# and another inside it, into "inner". All three spans hold 500 ms or more of work on the GPU.
stat_between_perfs() {
	local perf=(perf stat -a -x ';' -e "$2")

	"${perf[@]}" -o outer -- gputap stat -D "$(gpuctl -g "$1" address)" "${@:3}" -- \
		"${perf[@]}" -o inner -- gpu-spin -g "$1" 500
}

# Usage: expect_between_perfs EVENT OUR_COUNT. The drivers estimate the time of work that still
# runs, for which this allows a thousandth.
expect_between_perfs() {
	awk -F';' -v event="$1" -v ours="$2" '$3 == event { count[FILENAME] = $1 }
		END { exit !(ours > 0 && count["inner"] > 0 && count["inner"] * 0.999 <= ours &&
			ours <= count["outer"] * 1.001) }' inner outer ||
		fail "$2 is not between perf's counts of $1: $(cat inner outer)"
}

test_stat_agrees_with_perf_on_xe() {
	local ticks=$PMU/engine-active-ticks/

	stat_between_perfs 0 "$ticks" -e "$ticks,rcs0-busy,bcs0-busy,actual-frequency" \
		-e "$PMU/engine-total-ticks/,$PMU/event=4/" --format csv -o ours
	cat ours
	expect_between_perfs "$ticks" "$(ours "$ticks")"
	# The GPU's clock ticks 9,600,000 times in 500 ms.
	(($(ours "$ticks") >= 9500000))
	expect_near "$(ours rcs0-busy)" "100 * $(ours "$ticks") / $(ours $PMU/engine-total-ticks/)" 0.2
	expect_grep '^bcs0-busy,0(\.0*)?,%$' ours
	expect_grep '^actual-frequency,1950(\.0*)?,MHz$' ours
	expect_grep "^$PMU/event=4/,1950(\.0*)?,MHz$" ours
}

test_engine_counters_say_that_they_leave_out_virtual_functions() {
	local sriov='-t overlay -o lowerdir=files:device overlay device'

	expect_status 0 gputap stat -D "$GPU0" -- true
	expect_no_grep 'virtual function' stderr
	mkdir files
	ln -s "/sys/bus/pci/devices/$GPU0" device
	echo 2 >files/sriov_numvfs
	expect_status 0 with_mount "$sriov" gputap stat -D "$GPU0" -- true
	expect_eq "$(grep -c 'leave out the work of .* virtual functions' stderr)" 1
	expect_status 0 with_mount "$sriov" gputap list counters -D "$GPU0" --json
	jq -r '.devices[].counters[] | select(.name | startswith("rcs0-")) |
		"\(.name): \(.description): \(.event)"' stdout >counters
	expect_eq "$(cut -d: -f1 counters | xargs)" 'rcs0-busy rcs0-busy-vf1 rcs0-busy-vf2'
	expect_grep '^rcs0-busy: .*virtual functions are left out' counters
	expect_grep '^rcs0-busy-vf2: .*active-ticks.*,function=2/,.*total-ticks.*,function=2/' counters
}

test_stat_agrees_with_perf_on_i915() {
	stat_between_perfs 1 i915/rcs0-busy/,i915/interrupts/ \
		-e i915/rcs0-busy/,interrupts,rcs0-busy --format json -o json
	jq -r '(.rows[] | "\(.metric),\(.value)"), "elapsed,\(.duration_ns)"' json >ours
	cat ours
	expect_between_perfs i915/rcs0-busy/ "$(ours i915/rcs0-busy/)"
	expect_between_perfs i915/interrupts/ "$(ours interrupts)"
	expect_near "$(ours rcs0-busy)" "100 * $(ours i915/rcs0-busy/) / $(ours elapsed)" 0.2
}

test_stat_shows_an_overview_and_goes_beside_oa() {
	expect_status 0 gputap stat -d 200ms
	expect_words "Totals on $GPU0 0.00 % rcs0-busy .* 1,950.00 MHz actual-frequency Totals on $GPU1 .* rc6-residency" stdout
	expect_no_grep 'reports' stdout
	expect_narrow stdout

	stat_until ccs0-busy ours -D "$GPU0" -e oa:RenderBasic:GpuTime,ccs0-busy -I 200ms --format csv
	expect_eq "$(head -1 ours)" metric,value,unit,set,time_ns
	(($(ours ccs0-busy | wc -l) >= 2 && $(ours ccs0-busy | wc -l) == $(ours GpuTime | wc -l)))
}

test_record_keeps_counters() {
	gputap record -D "$GPU1" -e i915/rcs0-busy/ -- gpu-spin -g 1 300
	gputap report --format csv >ours
	(($(ours i915/rcs0-busy/) >= 300000000))
}

test_links_that_share_counters_are_marked() {
	on_exit 'rmmod amdgpu'
	insmod "$O/selftests/vm/amdgpu/amdgpu.ko"
	expect_status 0 gputap stat -D card10 -d 1s --format csv
	cp stdout ours
	expect_near "$(ours xgmi_link5_data_outbound)" 192e6 0.05
	expect_grep 'shared their hardware' stderr
	expect_status 0 gputap stat -D card10 -e xgmi-data-out -d 300ms
	expect_grep ' B/s +xgmi_link0_data_outbound  \([0-9]{1,2}\.[0-9]{2}%\)$' stdout

	expect_status 0 gputap list counters
	expect_words 'rcs0-busy The share of time in which the engine runs work \[%\].* AMD GPU .*4 hardware counters are free.* cake0_pcsout_txdata' stdout
	expect_narrow stdout
}

test_unknown_counters_fail_before_the_program() {
	expect_status 1 gputap stat -D "$GPU0" -e rcs-busy -- touch ran
	expect_grep 'did you mean rcs0-busy' stderr
	expect_status 1 gputap stat -e "$PMU/engine-active-ticks,gt=99/" -- touch ran
	expect_grep 'wider than the 4 bits' stderr
	expect_status 1 gputap stat -e "$PMU/engine-active-ticks,engine_class=2/" -- touch ran
	expect_grep 'no such event, GT or engine' stderr
	[[ ! -e ran ]]
}

test_doctor_explains_perf_event_paranoid() {
	local doctor=(gputap doctor -D "$GPU1" -e counters)

	admit_nobody "$GPU1"
	set_for_test /proc/sys/kernel/perf_event_paranoid 3
	expect_status 1 "${NOBODY[@]}" "${PERFMON[@]}" "${doctor[@]}"
	expect_words 'perf_event_paranoid is 3, .*CAP_PERFMON is not enough' stdout
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	expect_status 1 "${NOBODY[@]}" "${doctor[@]}"
	expect_words 'perf_event_paranoid is 2; .*setcap' stdout
	expect_status 0 "${NOBODY[@]}" "${PERFMON[@]}" "${doctor[@]}"

	expect_status 0 gputap doctor -D "$GPU1"
	expect_words 'stall cannot be sampled .* oa can be sampled in ring mode counters can be sampled' stdout
	expect_narrow stdout
}

run_tests
