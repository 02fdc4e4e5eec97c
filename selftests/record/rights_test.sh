#!/bin/bash
# SPDX-License-Identifier: MIT
# Least privilege, and the diagnosis of each refusal by doctor and record.
source selftests/record/common.sh

readonly SHOW_CAPS=(grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status)

# Usage: check_records_with GPUTAP...
check_records_with() {
	gpuctl rate 8000
	expect_status 0 "$@" record -D "$GPU0" -- "${SHOW_CAPS[@]}"
	expect_grep 'in ring mode' stderr
	expect_eq "$(grep -Ec '\s0{16}$' stdout)" 4
	expect_eq "$(query '.records > 0' gputap.data)" true
}

test_ambient_perfmon_suffices_and_stays_with_gputap() {
	admit_nobody "$GPU0"
	check_records_with "${NOBODY[@]}" "${PERFMON[@]}" gputap
}

test_file_capability_suffices_and_the_environment_is_whole() {
	local variables=(LD_LIBRARY_PATH=/opt/lib TMPDIR=scratch 'EMPTY=' $'ODD=a b\nc=d'
		GLIBC_TUNABLES=glibc.malloc.check=0:glibc.malloc.perturb=0 "PATH=$PATH")

	admit_nobody "$GPU0"
	cp "$O/bin/gputap" .
	setcap cap_perfmon=ep gputap
	check_records_with "${NOBODY[@]}" ./gputap
	expect_status 0 "${NOBODY[@]}" env -i "${variables[@]}" ./gputap record -D "$GPU0" \
		-o '%q{TMPDIR}' -- env
	expect_eq "$(<stdout)" "$(printf '%s\n' "${variables[@]}")"
	[[ -f scratch ]]
}

test_program_of_root_is_as_root_would_run_it() {
	expect_status 0 setpriv "${PERFMON[@]}" gputap record -D "$GPU0" -- "${SHOW_CAPS[@]}"
	expect_eq "$(<stdout)" "$("${SHOW_CAPS[@]}")"
}

test_healthy_gpus() {
	expect_status 0 gputap doctor
	expect_eq "$(grep -c 'stall    can be sampled in ring mode' stdout)" 2
	expect_eq "$(gpuctl enabled)" 0
}

test_paranoid_setting() {
	admit_nobody "$GPU0"
	expect_diagnosis "$GPU0" 'dev.xe.observation_paranoid' "${NOBODY[@]}"
	expect_grep 'CAP_PERFMON|cap_perfmon' stderr
	expect_status 0 "${NOBODY[@]}" gputap list
	set_for_test /proc/sys/dev/xe/observation_paranoid 0
	expect_status 0 "${NOBODY[@]}" gputap doctor -D "$GPU0"
}

test_render_node_out_of_reach() {
	chmod 777 .
	expect_diagnosis "$GPU0" "$(gpuctl node).*group" "${NOBODY[@]}" "${PERFMON[@]}"
}

test_unit_held_by_a_program_that_does_not_share() {
	start a -D "$GPU0" --direct
	expect_diagnosis "$GPU0" 'not share'
}

test_a_stream_that_the_user_may_not_join_shows_only_its_unit() {
	admit_nobody "$GPU0"
	start a -D "$GPU0"
	expect_status 0 "${NOBODY[@]}" gputap list stall -D "$GPU0" --json
	expect_eq "$(jq -c '.devices[].streams[] | [.source, .records, .readers]' stdout)" '["stall",null,null]'
	expect_status 0 "${NOBODY[@]}" gputap list stall -D "$GPU0"
	expect_words 'stall on tile 0; the rest is shown to those who may join it' stdout
}

test_without_a_donor_direct_mode_is_taken() {
	set_for_test /sys/module/gputap/parameters/donor /no/such/program
	expect_status 0 gputap record -D "$GPU0" -- gpuctl burst 2
	expect_grep 'direct mode has one reader.*cannot load its donor' stderr
	expect_totals gputap.data 16
	expect_status 0 gputap doctor -e stall -D "$GPU0"
	expect_words 'direct mode .* cannot load its donor' stdout
}

test_without_the_module_direct_mode_is_taken() {
	unload_module
	expect_status 0 gputap doctor
	expect_words 'can be sampled in direct mode .*(insmod|modprobe)' stdout
	expect_status 0 gputap list --json
	expect_eq "$(jq .module.loaded stdout)" false
	expect_status 0 gputap record -- gpuctl burst 2
	expect_eq "$(grep -Ec 'direct mode has one reader.*unbound.*(insmod|modprobe)' stderr)" 1
	expect_grep "recording $GPU0 in direct mode" stderr
	expect_totals gputap.data 16
}

# As in a container that was given no device.
without_gpus() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	unshare --mount sh -ec 'for folder in /dev/dri /sys/class/drm /sys/bus/pci/devices; do
		mount -t tmpfs none $folder; done; exec "$@"' sh "$@"
}

test_no_gpu() {
	expect_status 1 without_gpus gputap record -- touch ran
	expect_grep 'error: .*no Intel GPU; .*lspci' stderr
	[[ ! -e ran && ! -e gputap.data ]]
	expect_status 1 without_gpus gputap doctor
	expect_grep 'no Intel GPU' stderr
	expect_status 0 without_gpus gputap list --json
	expect_grep 'no Intel GPU' stderr
	expect_eq "$(jq -c '[.version, .devices]' stdout)" '[1,[]]'
}

run_tests
