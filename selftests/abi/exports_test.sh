#!/bin/bash
# SPDX-License-Identifier: MIT
# What the libraries export and depend on, and that their headers stand alone.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

export LC_ALL=C

# Usage: declared NAME. The functions of include/NAME.h and of its parts, as the compiler sees them.
declared() {
	local parts

	parts=$(sed -n 's/^#include <\(gputap\/.*\)\.h>$/|\1/p' "$TOP/include/$1.h" | tr -d '\n')
	gcc -I"$TOP/include" -fsyntax-only -aux-info prototypes -x c "$TOP/include/$1.h"
	grep -E "/include/($1$parts)\.h:" prototypes | grep -Po '\*/ extern [^(]*?\K\w+(?= \()' | sort
}

# Usage: symbols NAME NM_OPTION. Lines of NAME@VERSION, with no version nodes.
symbols() {
	nm -D "$2" "$O/lib/lib$1.so" | awk '$(NF - 1) != "A" { print $NF }' | sort
}

expect_exports_declared() {
	declared "$1" >header
	symbols "$1" --defined-only | grep -v '@GPUTAP_PRIVATE$' >versioned
	expect_grep '^gputap_' header
	expect_no_grep '^[^@]*$' versioned
	cut -d@ -f1 versioned | sort | diff header - || fail "<: only declared, >: only exported"
}

test_libgputap_exports_what_its_header_declares() {
	expect_exports_declared gputap
}

test_libgputap_capture_exports_what_its_header_declares() {
	expect_exports_declared gputap-capture
}

test_private_exports_are_those_that_the_capture_library_needs() {
	symbols gputap --defined-only | sed -n 's/@*GPUTAP_PRIVATE$//p' >offered
	symbols gputap-capture --undefined-only | sed -n 's/@*GPUTAP_PRIVATE$//p' | diff offered -
}

test_libgputap_links_nothing_heavy() {
	ldd "$O/lib/libgputap.so" >needed
	expect_grep 'libdrm\.so' needed
	expect_no_grep 'zstd|jansson|uring|xxhash|libevent|ncurses' needed
}

test_libraries_neither_exit_nor_print() {
	local exits='_?_?exit|_Exit|quick_exit|__assert_fail|v?(err|warn)x?|error'
	local prints='(__)?v?d?printf(_chk)?|puts|putchar|perror|stdout|stderr|v?syslog'

	symbols gputap --undefined-only >imports
	expect_grep '^ioctl@' imports
	expect_no_grep "^($exits|$prints)@" imports
	symbols gputap-capture --undefined-only >imports
	expect_no_grep "^($exits|$prints)@" imports
}

# A C++ client links only if the header gives its functions C linkage.
test_headers_stand_alone_in_c_and_cxx() {
	local name flags=(-Wall -Wextra -pedantic -Werror -I"$TOP/include")

	for name in gputap gputap-capture; do
		printf '#include <%s.h>\n' $name $name >client.c
		echo "int main(void) { void (*volatile f)(void) =" \
			"(void (*)(void))$(declared $name | sed -n 1p); return !f; }" >>client.c
		gcc -std=c99 "${flags[@]}" -fsyntax-only client.c
		g++ -std=c++11 "${flags[@]}" -x c++ client.c -L"$O/lib" -lgputap-capture -lgputap
	done
}

run_tests
