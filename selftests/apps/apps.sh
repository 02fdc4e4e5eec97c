#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make check-apps` runs: other people's programs under `gputap record`, in a guest with Intel's
# runtime and the layers of install.sh. The expected samples come from the model's ledger.
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

readonly SOURCES=$TOP/selftests/apps/programs BUILT=$O/selftests/apps
readonly RUNTIME_ROW='[runtime copy/fill]'

# The runtime and pyopencl cache their builds in the home folder, so each test starts with none.
setup() {
	export HOME=$PWD
}

# Usage: require_conda_layer NAME PROGRAM
require_conda_layer() {
	[[ -d /opt/$1 ]] || fail "$1 is not installed: the host needs micromamba and access to" \
		"conda-forge. 'selftests/apps/install.sh $1' says what is missing."
	[[ -x $2 ]] || fail "$2 could not be built; 'make apps-programs' says why"
}

# Usage: record CMD... It succeeds, and gputap warns of nothing.
# Leaves CMD's output in recorded.out and recorded.err, and the model's ledger in `ledger`.
record() {
	gpuctl reset
	expect_status 0 gputap record -- "$@"
	gpuctl sampled >ledger
	expect_no_grep '^gputap: (warning|error)' stderr
	expect_totals gputap.data "$(gpuctl produced)"
	mv stdout recorded.out
	sed '/^gputap: /d' stderr >recorded.err
}

# clpeak's rates are the only timings that these programs print.
without_timings() {
	sed -E 's/^( +float[0-9]* +:) .*/\1/' "$1"
}

# Usage: expect_same_alone CMD... Without gputap, CMD ends and prints as it did under `record`.
expect_same_alone() {
	expect_status 0 "$@"
	[[ -s stdout ]] || fail "'$*' printed nothing"
	diff <(without_timings stdout) <(without_timings recorded.out)
	diff stderr recorded.err
}

# Usage: expect_kernels PATTERN..., one for each of the program's kernels, in order of first launch.
# The ledger has that order and no names. The runtime's own kernels may lie anywhere in between.
expect_kernels() {
	local pattern samples totals next=0

	mapfile -t totals < <(awk '{ sum[$1] += $4 } END { for (i = 0; i in sum; i++) print sum[i] }' \
		ledger)
	query '.rows[] | "\(.kernel)\t\(.samples)"' --by kernel >kernels
	expect_no_grep warning report.log
	echo "The ledger's kernels have ${totals[*]} samples, and the report has:" && cat kernels

	expect_eq "$(awk -F '\t' '{ sum += $2 } END { print sum }' kernels)" \
		"$(awk '{ sum += $4 } END { print sum }' ledger)"
	expect_eq "$(grep -cvF "$RUNTIME_ROW" kernels)" $#
	for pattern in "$@"; do
		samples=$(sed -En "s/^$pattern\t//p" kernels)
		until [[ ${totals[next]-} == "${samples:-no row}" ]]; do
			((++next < ${#totals[@]})) || fail "no row '$pattern' agrees with the ledger"
		done
		((++next))
	done
}

# Leaves KERNEL, a tab and FILE:LINE for each row of the report by line in `lines`.
report_lines() {
	query '.rows[] | "\(.kernel)\t\(.file):\(.line)"' --by line >lines
	expect_no_grep warning report.log
}

# Usage: expect_only_kernel KERNEL FILE:LINE. The line has samples, and all are of that kernel.
expect_only_kernel() {
	expect_eq "$2 is in $(awk -F '\t' -v place="$2" '$2 == place { print $1 }' lines)" "$2 is in $1"
}

# Usage: check_sycl BUILD
check_sycl() {
	local program=$BUILT/sycl-$1 source=$SOURCES/kernels.cpp line kernel fill=()

	require_conda_layer sycl "$program"
	record "$program"
	# On Level Zero, SYCL's headers implement queue::fill() as a kernel of the program.
	[[ ${ONEAPI_DEVICE_SELECTOR-} == opencl:* ]] || fill=('.*fill.*lambda.*')
	expect_kernels "${fill[@]}" Loop Call GraphNode VectorSquare VectorRoot
	report_lines
	grep -vF "$RUNTIME_ROW" lines >program_lines
	expect_no_grep ':null$' program_lines
	grep -n '/\* in .* \*/$' "$source" | sed -E 's|:.*/\* in (.*) \*/| \1|' >marks
	while read -r line kernel; do
		expect_only_kernel "$kernel" "$source:$line"
	done <marks
	expect_same_alone "$program"
}

test_sycl_optimized() {
	check_sycl O2
}

# Nothing is inlined, and each call uses the stack.
test_sycl_unoptimized() {
	check_sycl O0
}

test_sycl_compiled_at_run_time() {
	check_sycl jit
}

test_sycl_on_the_first_level_zero_adapter() {
	UR_LOADER_USE_LEVEL_ZERO_V2=0 check_sycl O2
}

test_sycl_on_opencl() {
	OCL_ICD_VENDORS=/etc/OpenCL/vendors ONEAPI_DEVICE_SELECTOR=opencl:gpu check_sycl O2
}

# Usage: check_timed_sycl. The model gives each work-group 1.25 ms, and a single task has one.
check_timed_sycl() {
	require_conda_layer sycl "$BUILT/sycl-O2"
	on_exit 'gpuctl reset'
	gpuctl duration 1250000
	expect_status 0 gputap record --timing -- "$BUILT/sycl-O2"
	expect_eq "$(query '[.rows[] | select(.kernel | test("^(Call|Vector)")) | .gpu_time_ns / 10 | round] |
		join(" ")' --by kernel)" '125000 125000 125000'
	expect_no_grep warning report.log
	expect_eq "$(query '[.rows[] | select(.launches and .launches != .timed)] | length' --by kernel)" 0
}

test_sycl_timed_on_each_adapter() {
	check_timed_sycl
	UR_LOADER_USE_LEVEL_ZERO_V2=0 check_timed_sycl
	OCL_ICD_VENDORS=/etc/OpenCL/vendors ONEAPI_DEVICE_SELECTOR=opencl:gpu check_timed_sycl
}

# The second round loads the binaries that pyopencl has cached, and builds no source.
test_pyopencl() {
	# pytools prints a Python warning in the first round only.
	local command=(python3 -W ignore "$SOURCES/arrays.py")

	for _ in 1 2; do
		record "${command[@]}"
		expect_kernels scale axpbyz
		report_lines
		expect_only_kernel scale '[source string]:3'
	done
	expect_same_alone "${command[@]}"
}

# Every launch has the same samples.
test_pyopencl_callers() {
	local total

	gpuctl reset
	expect_status 0 gputap record -g -- python3 -W ignore "$SOURCES/callers.py"
	expect_no_grep '^gputap: (warning|error)' stderr
	total=$(gpuctl sampled | awk '{ sum += $4 } END { print sum }')
	expect_eq "$(query '.rows[] | [(.stack | split(";")[:2][]), .caller, .caller_line, .kernel,
		.launches, .samples] | join(" ")' --by caller)" "<module> solve solve 24 scale 3 $((total * 3 / 4))
<module> prepare prepare 19 scale 1 $((total / 4))"
	gputap report --format folded >stacks
	expect_grep '^<module>;solve;.*;\[estimate\] scale;.*\[source string\]:3;' stacks
}

# gemm_kernel comes from oneDNN's code generator, and the others from OpenCL C.
test_openvino() {
	local command=("$BUILT/infer" "$SOURCES/model.xml")

	require_conda_layer openvino "${command[0]}"
	# conda-forge's OpenCL loader looks only in its own folder.
	export OCL_ICD_VENDORS=/etc/OpenCL/vendors
	record "${command[@]}"
	expect_kernels 'permute_.*' gemm_kernel 'softmax_.*'
	expect_same_alone "${command[@]}"
}

# Usage: guide_code LANGUAGE. Prints the guide's blocks of code in it.
guide_code() {
	local fence='```'

	sed -n "/^$fence$1\$/,/^$fence\$/{/^$fence/!p}" "$TOP/Documentation/guide.md"
}

# Usage: run_guide. Runs each of its commands, and stops at the first that fails.
# The model knows no trip count, so it is told that the fixed kernel takes a quarter of the time.
run_guide() (
	# shellcheck disable=SC2317 # The guide calls it.
	gputap() {
		if grep -q vload4 rows.cl; then gpuctl duration 10000; else gpuctl duration 40000; fi
		command gputap "$@"
	}
	set -ex
	eval "$(guide_code sh)"
)

test_the_guide() {
	on_exit 'gpuctl reset'
	mkdir -p /usr/share/doc/gputap
	ln -sf "$TOP/Documentation/guide" /usr/share/doc/gputap
	run_guide >guide.log 2>&1 &
	wait $! || fail "$(<guide.log)"
	expect_no_grep '^gputap: (warning|error)' guide.log
	expect_grep ' rows.cl:7 in row_sums\+0x[0-9a-f]+ +load +line 7$' guide.log
	expect_grep ' -75.0% +200 .* row_sums' guide.log
	expect_status 3 gputap diff --fail-above 5 after.data before.data
	expect_grep 'the time of row_sums grew by 300.0%' stderr

	guide_code python >guide.py
	expect_status 0 python3 guide.py
	expect_grep '^row_sums +200(\.0)? +16000000(\.0)?$' stdout
}

test_clpeak() {
	local command=(clpeak --compute-sp --iters 1)

	record "${command[@]}"
	expect_kernels compute_sp_v{1,2,4,8,16}
	expect_same_alone "${command[@]}"
}

# The subtest unprivileged-access is left out. It wants one user to be refused and then admitted as
# the driver's setting changes, but the right to join a stream does not follow that setting. IGT's own
# workload checks its results, which the model does not compute, so a pause stands in for it.
test_igts_stall_tests_pass_beside_a_running_stream() {
	on_exit 'gpuctl reset'
	gpuctl rate 8000
	printf '#!/bin/sh\nsleep 1\n' >pause
	chmod +x pause
	start beside
	expect_status 0 gputap share /usr/libexec/igt-gpu-tools/xe_eu_stall \
		-w ./pause --run-subtest '*,!unprivileged-access'
	expect_eq "$(grep -c '^Subtest .*: SUCCESS' stdout)" 7
	stop beside
	expect_eq "$(query '"\(.lost_records) \(.gaps | length)"' beside.data)" '0 0'
}

run_tests
