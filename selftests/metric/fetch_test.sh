#!/bin/bash
# SPDX-License-Identifier: MIT
# Where `make metrics` takes the sets from. A made-up apt stands for Debian's archive.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Usage: make_source NAME FOLDER GPU... Makes the tree NAME and its tarball. Each file holds NAME.
make_source() {
	local gpu

	mkdir -p "$1/$2"
	for gpu in "${@:3}"; do
		echo "$1" >"$1/$2/oa-$gpu.xml"
	done
	tar -czf "$1.orig.tar.gz" "$1"
}

# Usage: serve PACKAGE_VERSION... The index names these. Only those that have a tarball download.
serve() {
	mkdir -p bin
	printf '%s\n' "$@" >index
	cat >bin/apt-get <<-'APT'
		#!/bin/bash
		archive=${0%/bin/*} last=${*: -1}
		case " $* " in
		*' indextargets '*) echo file:///nowhere ;;
		*' showsrc '*) sed -n "s/^${last}_/Version: /p" "$archive/index" ;;
		*' source '*) cp "$archive/${last/=/_}.orig.tar.gz" . ;;
		esac
	APT
	chmod +x bin/apt-get
	ln -sf apt-get bin/apt-cache
}

# Usage: make_metrics STATUS [VARIABLE=VALUE]...
make_metrics() {
	expect_status "$1" env -u MAKEFLAGS PATH="$PWD/bin:$PATH" GPUTAP_CACHE="$PWD/cache" \
		make -s -C "$TOP" O="$PWD/out" metrics "${@:2}"
}

expect_sets() {
	expect_eq "$(cd out/metrics && grep -H . -- * | xargs)" "$*"
}

test_debian_gives_the_newest_mesa_that_it_has_and_igt_fills_in() {
	make_source mesa_9.0-1 src/intel/perf lnl
	make_source mesa_26.1-1 src/intel/perf lnl ptl
	make_source intel-gpu-tools_2.5-1 lib/xe/oa-configs lnl pvc
	serve mesa_9.0-1 mesa_26.2-1 mesa_26.1-1 intel-gpu-tools_2.5-1
	make_metrics 0
	expect_sets oa-lnl.xml:mesa_26.1-1 oa-ptl.xml:mesa_26.1-1 oa-pvc.xml:intel-gpu-tools_2.5-1
}

test_a_mirror_without_igt_says_how_to_add_its_sets() {
	make_source mesa_26.1-1 src/intel/perf ptl
	serve mesa_26.1-1 intel-gpu-tools_2.5-1
	make_metrics 0
	expect_grep "without IGT's sets, which Ponte Vecchio needs.* METRICS_FROM=" stderr

	make_source igt lib/xe/oa-configs pvc
	make_metrics 0 METRICS_FROM="$PWD/igt"
	expect_sets oa-ptl.xml:mesa_26.1-1 oa-pvc.xml:igt
}

test_named_sources_need_no_apt() {
	mkdir bin
	ln -s /bin/false bin/apt-get
	make_metrics 2
	expect_grep "make metrics METRICS_FROM=FOLDER-OR-TARBALL" stderr

	make_source mesa src/intel/perf lnl
	make_source igt lib/xe/oa-configs lnl pvc
	make_metrics 0 METRICS_FROM="$PWD/mesa.orig.tar.gz $PWD/igt"
	expect_sets oa-lnl.xml:mesa oa-pvc.xml:igt
}

test_a_bad_source_changes_nothing() {
	make_source old . lnl
	make_source new . lnl
	make_source empty .
	make_metrics 0 METRICS_FROM="$PWD/old"
	make_metrics 2 METRICS_FROM="$PWD/new $PWD/empty"
	expect_grep "empty' has no metric sets" stderr
	make_metrics 2 METRICS_FROM="$PWD/new $PWD/empty.orig.tar.gz"
	expect_grep 'not a whole tarball with metric sets' stderr
	make_metrics 2 METRICS_FROM="$PWD/new $PWD/missing"
	expect_grep 'there is no folder or tarball' stderr
	expect_sets oa-lnl.xml:old
}

run_tests
