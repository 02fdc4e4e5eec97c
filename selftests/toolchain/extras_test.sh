#!/bin/bash
# SPDX-License-Identifier: MIT
# A build on a system that lacks what the extras need. It starts from the objects of the full build.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly CAPTURE=$TOP/selftests/data/captures/1/sums.data
readonly EXTRAS=(/usr/include/{CL,level_zero,protobuf-c} /usr/share/nodejs/d3/dist)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
readonly LEAN=$work/lean/bin/gputap

# Usage: make_without_extras FOLDER ARGUMENT...
make_without_extras() {
	local folder hidden=()

	for folder in "${EXTRAS[@]}"; do
		hidden+=(--tmpfs "$(realpath "$folder")")
	done
	bwrap --dev-bind / / "${hidden[@]}" make -s -C "$TOP" O="$1" CFLAGS=-O0 WERROR=1 "${@:2}"
}

# Usage: copy_objects FROM TO
copy_objects() {
	mkdir -p "$2/obj"
	cp -a "$1"/obj/{lib,tools,metrics-dir} "$2/obj"
	cp -a "$1/generated" "$2"
	find "$2" -name '*.d' -delete
}

test_the_build_says_what_it_leaves_out() {
	local package

	[[ -x $LEAN ]] || fail "$(<"$work/log")"
	for package in node-d3 protobuf-c-devel level-zero-devel opencl-headers; do
		expect_grep "^Leaving out .*$package" "$work/log"
	done
}

test_the_command_says_what_is_missing_and_writes_nothing() {
	local format

	expect_status 1 "$LEAN" report --format html "$CAPTURE"
	expect_grep 'built without report --format html.*npm install d3@5' stderr
	[[ ! -s stdout ]]
	for format in pprof perfetto; do
		expect_status 1 "$LEAN" export --to $format -o out "$CAPTURE"
		expect_grep 'built without export .*protobuf-c-compiler' stderr
		[[ ! -e out ]]
	done
	expect_status 1 "$LEAN" doctor -D ffff:ff:1f.7
	expect_eq "$(grep -c 'built without' stderr)" 4
	expect_status 1 gputap doctor -D ffff:ff:1f.7
	expect_no_grep 'built without' stderr
}

test_the_rest_works() {
	expect_eq "$("$LEAN" report --format csv "$CAPTURE")" "$(gputap report --format csv "$CAPTURE")"
	LD_PRELOAD=$work/lean/lib/gputap/libgputap-shim.so grep -q libgputap-shim /proc/self/maps
}

test_the_next_build_adds_what_has_been_installed() {
	copy_objects "$work/lean" again
	make -s -C "$TOP" O="$PWD/again" CFLAGS=-O0 all
	again/bin/gputap report --format html "$CAPTURE" >page.html
	nm -D --defined-only again/lib/gputap/libgputap-shim.so >exports
	expect_grep clInitLayer exports
}

test_all_extras_can_be_demanded() {
	expect_status 2 make_without_extras "$PWD" ALL_EXTRAS=1 "$PWD/generated/extras.h"
	expect_eq "$(grep -c '^This build must have' stderr)" 4
}

test_a_library_that_is_too_old_is_named() {
	printf '%s\n' 'Name: liburing' 'Description: old' 'Version: 0.6' >liburing.pc
	PKG_CONFIG_PATH=$PWD expect_status 2 make -s -C "$TOP" O="$PWD" all
	expect_grep '^The build needs liburing >= 0.7\. ' stderr
}

# A copied object would hide that its source includes a header that is missing.
build_lean() {
	copy_objects "$O" "$work/lean" &&
		rm -r "$work"/lean/obj/tools/{shim,workload,gputap/output/export} &&
		make_without_extras "$work/lean" all
}

build_lean >"$work/log" 2>&1
run_tests
