#!/bin/bash
# SPDX-License-Identifier: MIT
# Unmodified programs on Intel's real runtime, in simulation, while stock xe delivers their samples.
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

readonly APPS=$O/selftests/shim PAIR=$TOP/selftests/data/zebin/pair-bmg.zebin

# Makes ./app, which runs a program under the runtime's own libc.
setup() {
	gpuctl rate 0
	on_exit 'gpuctl reset'
	cat >app <<-APP
		#!/bin/sh
		export NEOReadDebugKeys=1 SetCommandStreamReceiver=1 UseAubStream=0 ProductFamilyOverride=bmg
		export HardwareInfoOverride=2x4x8 UseExternalAllocatorForSshAndDsh=0
		export OCL_ICD_VENDORS=$APPS/intel/intel-opencl/libigdrcl.so
		program=\$1
		shift
		exec timeout 120 env LD_LIBRARY_PATH=$APPS/intel $APPS/intel/ld-linux-x86-64.so.2 $APPS/\$program "\$@"
	APP
	chmod +x app
	perl -0777 -pe 's/reduce/second/g' "$PAIR" >other
}

# Usage: rows [OPTION]... Gives "kernel,file,line,samples" for each row, on one line.
rows() {
	gputap report --by line --format csv "$@" | tail -n +2 | cut -d, -f5,7-9 | xargs
}

# By expected.csv, reduce+0x210 is mix.h:8, and gather+0 is pair.cl:4. A launch gives 8 samples.
test_a_script_with_a_level_zero_and_an_opencl_program() {
	cat >run.sh <<-RUN
		./app ze-linked load $PAIR run gather 0 3 run reduce 0x210 1
		./app cl-linked load other run second 0x210 2
	RUN
	gputap record -D "$GPU0" -- sh run.sh
	expect_eq "$(rows)" 'gather,/src/pair.cl,4,24 second,/src/mix.h,8,16 reduce,/src/mix.h,8,8'
	expect_eq "$(query '[.rows[].launches] | join(" ")' --by kernel)" '3 2 1'
}

test_phases_and_a_kill_in_a_program_that_opens_the_loader() {
	expect_status 137 gputap record -D "$GPU0" -- ./app ze-opened load "$PAIR" \
		mark first run gather 0 3 mark second run reduce 0x210 1 die
	expect_eq "$(rows --phase first)" gather,/src/pair.cl,4,24
	expect_eq "$(rows --phase second)" reduce,/src/mix.h,8,8
}

test_a_reused_address_goes_to_the_module_of_its_time() {
	expect_status 0 gputap record -D "$GPU0" -- ./app cl-linked load "$PAIR" sample reduce 0x210 2 unload \
		load other sample second 0x210 1
	expect_eq "$(cut -d' ' -f3 stdout | uniq | wc -l)" 1
	expect_eq "$(rows)" 'reduce,/src/mix.h,8,16 second,/src/mix.h,8,8'
}

test_a_program_with_no_gpu_is_as_it_was() {
	# shellcheck disable=SC2016 # For the inner shell.
	local script='echo hi; ls /proc/$$/fd /proc/$$/task | wc -l; grep -c "libze\|OpenCL" /proc/$$/maps; exit 3'

	expect_status 3 sh -c "$script"
	mv stdout alone
	expect_status 3 gputap record -D "$GPU0" -- sh -c "$script"
	diff alone stdout
	expect_no_grep 'ld\.so' stderr

	# Now the loader can be found.
	mkdir lib
	ln -s "$APPS"/intel/libze_* lib
	LD_LIBRARY_PATH=$PWD/lib expect_status 3 gputap record -D "$GPU0" -- sh -c "$script"
	diff alone stdout
}

test_the_users_variables_stay_and_a_missing_shim_is_told() {
	LD_PRELOAD=libm.so.6 expect_status 0 gputap record -D "$GPU0" -- printenv LD_PRELOAD
	expect_grep '^libm.so.6:/.*/libgputap-shim.so$' stdout
	expect_status 1 gputap record -D "$GPU0" --no-shim -- printenv LD_PRELOAD

	cp "$O/bin/gputap" .
	./gputap record -D "$GPU0" -- gpuctl burst 1
	expect_status 0 gputap report --by line
	expect_grep 'the shim was not loaded, as .* is missing' stderr
	expect_grep 'no kernel is known' stderr
}

run_tests
