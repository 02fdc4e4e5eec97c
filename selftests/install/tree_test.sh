#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make install` gives, from a clone that is then deleted.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
readonly PREFIX=$work/prefix
unset GPUTAP_METRICS
PATH=$PREFIX/bin:$PATH

# The repository holds the tree as it is now, committed or not.
install_from_a_clone() {
	local goal

	mkdir "$work/origin"
	cp -R Makefile Documentation include kmod lib metrics packaging scripts tools "$work/origin"
	cd "$work"
	git -C origin init --quiet
	git -C origin add .
	git -C origin -c user.name=test -c user.email=test@gputap.invalid commit --quiet --message=Test
	git clone --quiet "file://$work/origin" clone
	env -u O make -s -C clone -j2 CFLAGS=-O0 PREFIX="$PREFIX" install
	# The metric sets come by the advice that the command gives without them.
	"$O/selftests/capture/recording_tool" >recording
	gputap import --from xe-perf -o gputap.data recording 2>advice || true
	grep -Eo "make [a-z]+'" advice | tr -d "'" | while read -r _ goal; do
		env -u O make -s -C clone CFLAGS=-O0 PREFIX="$PREFIX" "$goal" </dev/null
	done
	env -u O make -s -C clone CFLAGS=-O0 PREFIX="$PREFIX" DESTDIR="$work/staged" install
	rm -rf clone origin
}

test_the_command_runs_with_its_metric_sets() {
	expect_eq "$(command -v gputap)" "$PREFIX/bin/gputap"
	"$O/selftests/capture/recording_tool" >recording
	gputap import --from xe-perf -o gputap.data recording
	expect_status 0 gputap report
	expect_grep ' GpuTime$' stdout
	[[ -s $PREFIX/share/gputap/metrics/oa-ptl.xml ]]
	LD_PRELOAD=$PREFIX/lib/gputap/\$PLATFORM/libgputap-shim.so grep -q libgputap-shim /proc/self/maps
	expect_status 2 "$PREFIX/lib/gputap/gputap-workload"
	[[ -s $PREFIX/lib/gputap/i686/libgputap-shim.so ]]
	expect_eq "$(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --variable=shim gputap-capture)" \
		"$PREFIX/lib/gputap/libgputap-shim.so"
}

test_destdir_only_moves_the_files() {
	diff -r --no-dereference "$PREFIX" "$work/staged$PREFIX"
	expect_grep "^ExecStart=$PREFIX/bin/gputap serve" "$PREFIX/lib/systemd/system/gputap.service"
}

test_c_and_cxx_clients_build_through_pkg_config() {
	local flags compiler

	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
	read -ra flags <<<"$(pkg-config --cflags --libs gputap)"
	cc -Wall -Werror -o stream "$PREFIX/share/doc/gputap/examples/stream.c" "${flags[@]}"
	expect_status 1 ./stream rubbish
	expect_grep "^stream: .*(no Intel GPU|'rubbish' is neither)" stderr

	cat >client.c <<-'CLIENT'
		#include <gputap-capture.h>
		#include <linux/gputap.h>
		#include <stdio.h>
		int main(int argc, char **argv)
		{
			struct gputap_profile *profile;

			return gputap_profile_load(NULL, (const char *const *)argv + 1, argc - 1, &profile) ||
			       printf("%s %d\n", gputap_version(), (int)gputap_profile_info(profile)->records) < 0;
		}
	CLIENT
	read -ra flags <<<"$(pkg-config --cflags --libs gputap-capture)"
	for compiler in cc c++; do
		$compiler -Wall -Werror -o client client.c "${flags[@]}"
		expect_eq "$(./client "$TOP/selftests/data/captures/1/sums.data")" "$(pkg-config --modversion gputap) 9"
	done
	expect_eq "$(readelf -d client | grep -o 'libgputap[^]]*' | xargs)" 'libgputap-capture.so.1 libgputap.so.1'
}

test_each_export_and_command_has_a_page() {
	local name

	export MANPATH=$PREFIX/share/man
	nm -D --defined-only "$PREFIX"/lib/libgputap{,-capture}.so |
		awk -F'[ @]+' '$2 == "T" && $4 != "GPUTAP_PRIVATE" { print $3 }' >exports
	(($(wc -l <exports) > 100))
	while read -r name; do
		grep -q "^\.BI* \".*[ *]$name(" "$MANPATH/man3/$name.3" || fail "$name has no prototype in a page"
		grep -qF "\\fB$name\\fP()" "$MANPATH/man3/$name.3" || fail "$name is not described"
	done <exports
	for name in $(gputap --help | sed -n 's/^  \([a-z]\+\) .*/\1/p'); do
		man 1 "gputap-$name" >page
		expect_grep '--help' page
	done
	man 7 gputap >page
	expect_grep 'CAP_PERFMON' page
	find "$MANPATH" -type f -print0 | xargs -0 -n1 groff -man -t -ww -z 2>warnings
	expect_eq "$(<warnings)" ''
}

# Usage: completes LINE EXPECTED
completes() {
	local word=${1##*[ :]}

	COMP_LINE=$1 COMP_POINT=${#1} _gputap gputap "$word"
	expect_eq "${COMPREPLY[*]}" "$2"
}

test_bash_completes_commands_options_and_values() {
	# shellcheck source=packaging/completion.sh
	source "$PREFIX/share/bash-completion/completions/gputap"
	completes 'gputap re' 'record report'
	completes 'gputap record --la' --last
	completes 'gputap report --by ' 'caller cause ip kernel line phase process'
	completes 'gputap report --format f' folded
	completes 'gputap record -e st' stall
	completes 'gputap report ' ''
	completes 'gputap record -- app --la' ''
}

test_the_model_tests_refuse_other_machines() {
	expect_status 4 "$O/kselftest/gputap/model/kmod-rights_test"
	expect_grep SKIP stdout
}

(set -e && install_from_a_clone) >"$work/log" 2>&1 || sed 's/^/# /' "$work/log"
run_tests
