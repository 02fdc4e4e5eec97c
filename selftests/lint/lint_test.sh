#!/bin/bash
# SPDX-License-Identifier: MIT
# The linters and type checkers, each as a test.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly FOLDERS=(.ci Documentation include kmod lib metrics packaging scripts selftests tools)
readonly KERNEL_CODE='^(kmod|include/uapi|selftests/vm/standin/driver|selftests/vm/amdgpu)/'

setup() {
	scratch=$PWD
	cd "$TOP" || exit
	root=$(selftests/vm/root.sh)
}

# Usage: files NAME_PATTERN. The source of the GPU binaries is data: its lines must stay in place.
files() {
	find "${FOLDERS[@]}" -type f -name "$1" -not -path 'selftests/data/*' | sort
}

in_parallel() {
	xargs --max-procs="$(nproc)" --max-args=4 "$@"
}

user_flags() {
	echo -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DGPUTAP_RELEASE='"0"' \
		-DGPUTAP_METRICS_DIR='"."' -DD3_FILE='"."' -Iinclude -Iinclude/uapi -Ilib -Iselftests \
		-Itools/gputap -isystem "$O/selftests/include" -isystem "$O/generated"
	pkg-config --cflags-only-I libdrm | sed 's/-I/-isystem /g'
}

test_clang_format() {
	files '*.[ch]' | in_parallel clang-format --dry-run --Werror
}

test_shellcheck() {
	{ files '*.sh' && files '*.post*' && files '*.prerm' && echo .ci/run; } | in_parallel shellcheck --external-sources
}

# The page's scripts share one scope, so they are checked as one text, in the order in which it has them.
# Only Debian's own Node.js finds Debian's modules with no NODE_PATH.
test_eslint() {
	local scripts

	mapfile -t scripts < <(sed -En 's|.*FILE_TEXT\("(.*\.js)"\).*|tools/gputap/page/\1|p' tools/gputap/output/page/html.c)
	expect_eq "$(printf '%s\n' "${scripts[@]}" | sort)" "$(files '*.js')"
	cat "${scripts[@]}" | NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config selftests/lint/eslint.json \
		--format unix --stdin
}

# A module out of tree must test the kernel's version, in compat.h.
test_checkpatch_kernel_code() {
	files '*.[ch]' | grep -E "$KERNEL_CODE" |
		in_parallel perl "$root/usr/src/linux-tools/scripts/checkpatch.pl" --no-tree --terse \
			--no-summary --show-types --ignore LINUX_VERSION_CODE,CONSTANT_COMPARISON --file
}

# Takes the names of C files on standard input.
# The analyzer takes six times as long as all other checks, even with a tenth of its default nodes.
tidy_user_code() {
	local flags checks='-clang-analyzer-*'

	[[ -z ${FULL_RUN-} ]] || checks=
	read -ra flags <<<"$(user_flags | tr '\n' ' ')"
	grep -Ev "$KERNEL_CODE" | xargs --max-procs="$(nproc)" -I{} clang-tidy --quiet --checks="$checks" {} -- \
		"${flags[@]}" -Xclang -analyzer-config -Xclang max-nodes=20000
}

test_clang_tidy_user_code() {
	files '*.c' | grep -v ^selftests/ | tidy_user_code
}

test_clang_tidy_tests() {
	files '*.c' | grep ^selftests/ | tidy_user_code
}

host_headers() {
	find /usr/src -maxdepth 1 -name 'linux-headers-*-amd64' | sort -V | sed -n 1p | grep .
}

# On Debian 12 these are the headers of Linux 6.1, which no guest runs.
test_module_builds_for_the_hosts_kernel() {
	make kmod O="$scratch" KDIR="$(host_headers)" KMOD_FLAGS='W=1 KCFLAGS=-Werror' \
		>"$scratch/log" 2>&1 || fail "$(<"$scratch/log")"
	expect_no_grep '[Ww]arning|WARNING' "$scratch/log"
	[[ -s $scratch/kmod/gputap.ko ]]
}

# The host's clang is too old for the headers of the newer kernels.
test_clang_tidy_module() {
	local arch common gaps

	arch=$(host_headers)
	common=${arch%-amd64}-common
	mapfile -t gaps < <(kmod/probe.sh "$common" "$arch")
	files '*.c' | grep ^kmod/ | xargs --max-procs="$(nproc)" -I{} clang-tidy --quiet {} -- \
		-std=gnu11 -nostdinc -w -O2 -D__KERNEL__ -DMODULE -DKBUILD_MODNAME='"gputap"' \
		-DCC_USING_FENTRY "${gaps[@]}" -Iinclude/uapi \
		-isystem{"$common","$arch"}/{arch/x86/include,include}{,/generated}{,/uapi} \
		-include linux/kconfig.h -include linux/compiler_types.h
}

# Debian's newest kbuild lacks a script that C=1 needs.
test_sparse_module() {
	selftests/vm/enter.sh make -s kmod KDIR=/usr/src/kdir-stable KMOD_OUT=/tmp/kmod \
		KMOD_FLAGS='C=2 CF=-Wsparse-error' >"$scratch/log" 2>&1 || fail "$(<"$scratch/log")"
	expect_no_grep 'warning|error' "$scratch/log"
}

# glibc's mutex initializer has 0 for pointers, and Level Zero's header no last newline.
test_sparse_user_code() {
	local flags

	read -ra flags <<<"$(user_flags | tr '\n' ' ')"
	files '*.c' | grep -E '^(lib|tools)/' |
		xargs --max-procs="$(nproc)" -n 1 sparse -Wsparse-error -Wno-non-pointer-null -Wno-newline-eof \
			-gcc-base-dir "$(gcc -print-file-name=)" -multiarch-dir "$(gcc -print-multiarch)" "${flags[@]}"
}

only_in_full_run clang_tidy_tests
run_tests
