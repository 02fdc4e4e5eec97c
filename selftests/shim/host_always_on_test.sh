#!/bin/bash
# SPDX-License-Identifier: MIT
# What a shim that is always on does to programs with no GPU: nothing.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly ENTRY=$O/lib/gputap/\$PLATFORM/libgputap-shim.so

test_a_program_gets_the_shim_and_nothing_else() {
	mkdir logs
	export GPUTAP_LOGS=$PWD/logs
	LD_PRELOAD=$ENTRY grep -q libgputap-shim.so /proc/self/maps
	LD_PRELOAD='' env | grep -v ^LD_PRELOAD >alone
	LD_PRELOAD=$ENTRY env 2>&1 | grep -v ^LD_PRELOAD | diff alone -
	expect_eq "$(LD_PRELOAD=$ENTRY ls /proc/self/fd 2>&1)" "$(ls /proc/self/fd)"
	expect_eq "$(ls logs)" ''
}

test_programs_of_32_bits_and_with_address_sanitizer_start_silently() {
	local flags

	unset ASAN_OPTIONS
	for flags in '-m32' '-m32 -fsanitize=address' '-m64 -fsanitize=address' '-m64 -static'; do
		# shellcheck disable=SC2086 # Several flags.
		cc $flags -o program -x c - <<<'int main(void) { return 3; }'
		expect_status 3 env "LD_PRELOAD=$ENTRY" ./program
		expect_eq "$(<stderr)" ''
	done
}

test_removing_the_package_takes_its_entry_out_of_the_list() {
	local ours=/usr/lib/gputap/\$PLATFORM/libgputap-shim.so

	export DPKG_ROOT=$PWD
	sh "$TOP/packaging/debian/gputap.prerm" remove
	mkdir etc
	printf '%s\n' /lib/a.so "$ours" "/lib/b.so $ours /lib/c.so" /opt/usr/lib/gputap/d.so >etc/ld.so.preload
	sh "$TOP/packaging/debian/gputap.prerm" upgrade
	expect_eq "$(grep -cF "$ours" etc/ld.so.preload)" 2
	sh "$TOP/packaging/debian/gputap.prerm" remove
	expect_eq "$(paste -sd, etc/ld.so.preload)" '/lib/a.so,/lib/b.so /lib/c.so,/opt/usr/lib/gputap/d.so'
}

run_tests
