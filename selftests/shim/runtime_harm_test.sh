#!/bin/bash
# SPDX-License-Identifier: MIT
# A program under record prints and ends as it does alone, however it links, loads and allocates.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly LIBS=/usr/lib/x86_64-linux-gnu
readonly LEVEL_ZERO=(start load "$PAIR" link run gather 1 drain unload)
readonly OPENCL=(opencl start load "$PAIR" run reduce 1 print-binary drain unload)

# Usage: expect_same STATUS COMMAND... RECORDER names another gputap, and PRELOAD a library of the user's.
expect_same() {
	LD_PRELOAD=${PRELOAD-} expect_status "$@"
	cat stdout stderr >alone
	forget_samples
	LD_PRELOAD=${PRELOAD-} expect_status "$1" "${RECORDER:-gputap}" record -- "${@:2}"
	expect_no_grep 'no names' stderr
	sed '/^gputap: /d' stdout stderr | diff alone -
}

test_a_program_with_no_gpu() {
	# shellcheck disable=SC2016 # For the inner shell.
	expect_same 3 sh -c 'echo hi; ls /proc/$$/fd /proc/$$/task | wc -l
		grep -c "libze\|OpenCL" /proc/$$/maps; stty size; exit 3'
	expect_same 0 busybox echo static
	expect_same 0 "$LIBS/ld-linux-x86-64.so.2" /usr/bin/echo through the dynamic linker
}

# Each of these needs more static TLS than the C library keeps spare.
test_allocators_and_sanitizers_start() {
	local library

	for library in libjemalloc.so.2 liblsan.so.0 libtsan.so.2 libasan.so.8; do
		# shellcheck disable=SC2016 # For the inner shell.
		expect_same 0 sh -c 'LD_PRELOAD=$0:$LD_PRELOAD exec echo hello' $library
		expect_eq "$(<stdout)" hello
	done
}

test_a_program_that_links_much_static_tls() {
	expect_same 0 "$O/selftests/shim/static-tls"
	expect_eq "$(<stdout)" hello
}

test_a_gpu_program_with_a_preloaded_allocator() {
	PRELOAD=libjemalloc.so.2 expect_same 0 "$APP-linked" "${LEVEL_ZERO[@]}"
	expect_lines 0 gather
}

test_loaders_that_are_linked_and_bound_at_the_start() {
	expect_same 0 "$APP-bound" "${LEVEL_ZERO[@]}" "${OPENCL[@]}"
	expect_lines 0 gather reduce
}

test_loaders_that_are_opened() {
	expect_same 0 "$APP-opened" "${LEVEL_ZERO[@]}" "${OPENCL[@]}"
	expect_lines 0 gather reduce
}

test_a_loader_that_is_global_and_started_twice() {
	expect_same 0 "$APP-opened" loader libze_loader.so.1 global start-drivers "${LEVEL_ZERO[@]}"
	expect_lines 0 gather
	expect_eq "$(query '.rows[0].launches' --by kernel)" 1
}

test_a_loader_that_is_closed_and_opened_again() {
	expect_same 0 "$APP-opened" start close \
		"${LEVEL_ZERO[@]}"
	expect_lines 0 gather
}

# Usage: rename_loaders FILE. Python's wheels bring such copies.
rename_loaders() {
	perl -0777 -pe 's/libze_loader\.so\.1/libze_copied.so.1/g; s/libOpenCL\.so\.1/libCopyCL.so.1/g' "$1"
}

test_loaders_with_other_names() {
	rename_loaders $LIBS/libze_loader.so.1 >libze_copied.so.1
	rename_loaders $LIBS/libOpenCL.so.1 >libCopyCL.so.1
	rename_loaders "$APP-linked" >app
	chmod +x app
	expect_same 0 env "LD_LIBRARY_PATH=$PWD:$O/lib" ./app start-drivers load "$PAIR" run gather 1
	expect_lines 0 gather

	expect_same 0 "$APP-opened" loader ./libze_copied.so.1 local start-drivers \
		load "$PAIR" run gather 1 drain unload opencl start loader ./libCopyCL.so.1 local "${OPENCL[@]}"
	expect_lines 0 gather reduce
}

test_a_second_loader_that_is_closed_again() {
	rename_loaders $LIBS/libze_loader.so.1 >libze_copied.so.1
	expect_same 0 "$APP-opened" start probe ./libze_copied.so.1 load "$PAIR" run gather 1
	expect_lines 0 gather
}

# The runtime takes long enough over a large binary for the threads to meet in it.
test_threads_that_launch_a_new_program_at_once() {
	cp "$PAIR" large
	truncate -s 4M large
	record "$APP-linked" opencl start load large run-in-threads gather
	expect_lines 0 gather
	expect_eq "$(query '.rows[0].launches' --by kernel)" 4
}

test_a_forked_child_and_an_exit_in_a_signal_handler() {
	record timeout 300 "$APP-linked" opencl start load "$PAIR" run-and-keep gather \
		fork release-kernel run-and-keep gather mark-until-signal
	expect_eq "$(query '.rows[0].launches' --by kernel)" 2
}

test_a_start_that_fails() {
	expect_same 1 env ZE_ENABLE_ALT_DRIVERS=/none "$APP-linked" start
	expect_same 1 env OCL_ICD_VENDORS=/none "$APP-linked" opencl start
}

test_the_shim_under_address_sanitizer() {
	local source='kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }'

	install -D "$O/bin/gputap" bin/gputap
	install -Dt lib/gputap "$O/sanitized/lib/gputap/libgputap-shim.so"
	# The sanitizer refuses RTLD_DEEPBIND, and finds leaks in the runtime.
	export NEOReadDebugKeys=1 DisableDeepBind=1 ASAN_OPTIONS=detect_leaks=0
	RECORDER=bin/gputap expect_same 0 "$APP-sanitized" \
		start load "$PAIR" link run gather 1 drain unload copy-and-fill drain mark next \
		opencl start gpu 1 source "$source" build run twice 2 drain unload \
		load "$PAIR" run-after-release reduce drain copy-and-fill
	expect_lines 0 gather - -
	expect_eq "$(query '[.rows[].kernel] | sort | join(" ")' --by kernel -D "$GPU1")" \
		'[runtime copy/fill] reduce twice'
}

test_the_users_variables_stay_and_a_missing_shim_is_told() {
	LD_PRELOAD=libm.so.6 expect_status 0 gputap record -D "$GPU0" -- printenv LD_PRELOAD
	expect_grep '^libm.so.6:/.*/libgputap-shim.so$' stdout
	expect_status 1 gputap record -D "$GPU0" --no-shim -- printenv LD_PRELOAD

	cp "$O/bin/gputap" .
	./gputap record -D "$GPU0" -- gpuctl burst 1
	expect_status 0 gputap report --by line
	expect_words 'the shim was not loaded, as .* is missing' stderr
}

only_in_full_run a_loader_that_is_global_and_started_twice \
	a_second_loader_that_is_closed_again \
	a_gpu_program_with_a_preloaded_allocator
run_tests
