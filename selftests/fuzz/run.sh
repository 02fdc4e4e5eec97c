#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: run.sh PATTERN [LIBFUZZER_OPTION]...
# Runs each fuzzer whose name matches, on its seeds and its stored findings. A corpus grows in
# $CORPORA, where a new finding lands too. Run it from the top of the tree.
# shellcheck disable=SC2317 # The seeds are called by name.
set -euo pipefail
shopt -s nullglob

O=$(realpath "${O:-build}")
data=$PWD/selftests/data
corpora=${CORPORA:-$O/corpora}

# Each of these fills the current folder.
seed_capture() {
	cp --backup=numbered "$data"/captures/*/*.data .
}

seed_igt() {
	local gpu

	for gpu in tgl acm; do
		{ printf '\0' && "$O/selftests/capture/recording_tool" "gpu=$gpu" samples=4; } >"xe-$gpu"
		{ printf '\3' && "$O/selftests/capture/recording_tool" "gpu=$gpu" i915=1 samples=6 \
			lose_buffer=2 lose_report=4; } >"i915-$gpu"
	done
}

seed_chunks() {
	perl -e 'print "\0", map { pack("V4", 0xfeedbcba, 128, $_, 0) . "\x21" x 128 } 0, 1' >tiles
}

seed_equation() {
	# shellcheck disable=SC2016
	printf '%s\n' 'GPU_TIME 0 READ 1000000000 UMUL $C UDIV' 'A 7 READ 0x10 << $U AND 2 >> $X OR' \
		'B 1 READ $F FMUL C 2 READ FDIV 3 FMAX 1 FSUB 2 FADD' 'PERFCNT 0 READ 1 UGT true &&' \
		'PEC 63 READ GPU_CLOCK 0 READ USUB 9 UMIN 1 UADD 2 UGTE 1 ULT 0 ULTE 1 ==' | split -l 1
}

seed_sets() {
	cp "$data/own-sets.xml" .
}

seed_pmu() {
	printf 'config1:0-7,32-35\n0xfff' >format
	printf 'config=0x10, config2 = 3,event' >terms
	printf '0-3,8\n' >cpus
}

# An entry's kind, time, module and text. One of each kind, before the recording and during it.
seed_log() {
	perl -e 'sub entry { pack("vvVQQ x120 a* x!8", $_[0], 0, length $_[3], @_[1, 2], $_[3]) }
		print map { entry(1, $_, $_, ""), entry(2, $_, $_ + 1, ""), entry(3, $_, $_, ""),
			entry(5, $_, 0, "solve"), entry(6, $_, 0, "cause"),
			$_ == 50 ? () : (entry(7, $_, 0, pack("Q256", 1 .. 256)), entry(8, $_, $_, "kernel")),
			entry(9, $_, 0, pack("QQVV", $_, $_ + 9, 0, 1)), entry(10, $_, 0, "cause"),
			entry(11, $_, 0, pack("(QQvvvv a*)2", 7, 0, 1, 4, 0, 0, "fa.py", 9, 0, 0, 0, 1, 1, "")),
			entry(12, $_, 0, "cause"),
			entry(4, $_, $_ + 1, "") } 50, 150, 250' >entries
}

seed_gpu_metrics() {
	perl -e 'print pack("vCC", 360, 1, 5), "\1" x 356' >fixed
	perl -e 'print pack("vCCVQ3", 32, 1, 9, 1, 9 << 24 | 6 << 20 | 29 << 10 | 2, 5, 6)' >tagged
}

seed_elf() {
	cp "$data"/zebin/{calls-bmg-loaded,pair-pvc,pair-bmg-nodebug-loaded}.zebin .
	ar rcD archive calls-bmg-loaded.zebin pair-bmg-nodebug-loaded.zebin
}

# A published file takes too long to parse for each input, so these hold a part of one set.
make_metrics() {
	local name

	mkdir -p "$corpora/metrics"
	for name in tglgt2 acmgt3; do
		perl -0777 -ne '($set) = /(<set [^>]*"RenderBasic".*?>(\s*<counter .*?\/>){6})/s;
			print "<metrics>$set</set></metrics>"' "$O/metrics/oa-$name.xml" \
			>"$corpora/metrics/oa-$name.xml"
	done
}

make_metrics
export GPUTAP_METRICS=$corpora/metrics
status=0
for source in selftests/fuzz/*_fuzz.c; do
	name=$(basename "$source" _fuzz.c)
	[[ $name =~ ${1:-.} ]] || continue
	mkdir -p "$corpora/$name"
	(cd "$corpora/$name" && "seed_$name")
	findings=("$data/findings/$name"*/)
	if "$O/selftests/fuzz/${name}_fuzz" -timeout=20 -artifact_prefix="$corpora/$name-" "${@:2}" \
		"$corpora/$name" "${findings[@]}" 2>"$corpora/$name.log"; then
		echo "$name: $(grep -E '^(#[0-9]+\s+DONE|Done)' "$corpora/$name.log" | xargs)"
	else
		grep -v '^#[0-9]' "$corpora/$name.log" | tail -n 60
		status=1
	fi
done
exit $status
