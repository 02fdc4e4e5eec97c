#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: run.sh [--full] [PATTERN] | --long packages|soak|apps|toolchain
# Runs every test, or those whose SUITE/NAME matches the extended regular expression, each on the
# machines that it is for; or else one of the long runs. The make targets build them first.
#
# On the host, the libraries and the command are those with AddressSanitizer and UBSan. --full uses
# these in the guests too, but for those with Intel's runtime. It adds the tests of the GPU model
# itself, and runs the module's tests on the stable and the oldest kernel as well. Tests see it as
# $FULL_RUN.
set -euo pipefail
shopt -s nullglob

cd "$(dirname "$0")/.."
O=$(realpath -m "${O:-build}")
export O PATH=$O/bin:$PATH GPUTAP_METRICS=$O/metrics FULL_RUN=
if [[ ${1-} == --full ]]; then
	FULL_RUN=yes
	shift
fi
wanted=${1:-.}

# Usage: machines_of SUITE/NAME. Prints the machines that run the test; the first match counts.
# run_machine() says what each machine has.
machines_of() {
	case $1 in
	hardware/*) ;; # install/ runs these from their collection
	vm/runtime_*) echo "${FULL_RUN:+runtime}" ;;
	vm/oa_*) echo "${FULL_RUN:+oa}" ;;
	vm/*.c) echo "${FULL_RUN:+newest}" ;;
	kmod/protocol_*) echo newest stable "${FULL_RUN:+oldest}" ;;
	kmod/standin_*) echo stable "${FULL_RUN:+oldest}" ;;
	shim/oa_*) echo oa ;;
	shim/runtime_lines_*) echo runtime four-level ;;

	# A prefix of the name comes before the suite.
	*/runtime_*) echo runtime ;;
	*/platform_*) echo platforms ;;
	*/host_*) echo host ;;
	*/bare_*) echo bare ;;
	*/standin_*) echo stable ;;
	*/xe_*) echo newest ;;

	stream/oa_* | validate/oa_* | query/* | counter/* | record/last_*) echo oa ;;
	command/oa_* | command/counters_* | command/serve_* | command/top_*) echo oa ;;
	kmod/*) echo newest "${FULL_RUN:+stable oldest}" ;;
	stream/* | record/*) echo newest ;;
	lint/*) echo lint ;;
	*) echo host ;;
	esac
}

# Usage: is_sanitized MACHINE
is_sanitized() {
	[[ $1 == host || -n $FULL_RUN && $1 =~ ^(newest|oa|stable)$ ]]
}

# Usage: tests_of MACHINE. Prints the path of each script or program that it is to run.
tests_of() {
	local source name

	for source in selftests/*/*_test.{c,sh}; do
		name=${source#selftests/}
		[[ $name =~ $wanted && " $(machines_of "$name") " == *" $1 "* ]] || continue
		if [[ $source == *.sh ]]; then
			echo "$source"
		elif is_sanitized "$1" && [[ $name != kmod/* && $name != vm/* ]]; then
			echo "$O/sanitized/${source%.c}"
		else
			echo "$O/${source%.c}"
		fi
	done
}

# Usage: run_on MACHINE CMD..., where CMD takes the tests as further arguments.
run_on() {
	local tests status=0 start=$SECONDS

	mapfile -t tests < <(tests_of "$1")
	((${#tests[@]})) || return 0
	echo "=== machine $1"
	"${@:2}" "${tests[@]}" 2>&1 || status=$?
	echo "=== left $1: status $status, $((SECONDS - start)) s"
}

run_machine() {
	local runner=(selftests/run-tests.sh) options seconds=1500

	! is_sanitized "$1" || runner+=(--sanitized)
	case $1 in
	host | lint) run_on "$1" "${runner[@]}" && return ;;
	bare) options=(--gpus 0 --no-driver) ;;
	newest) options=(--gpus 2) ;;
	oa) options=(--gpus 1 --tigerlake 1 --amd) ;;
	stable) options=(--kernel stable --standin) ;;
	oldest)
		options=(--kernel oldest --standin --gpus 0 --no-driver)
		runner=(sh -c 'modprobe vgem && exec "$@"' sh "${runner[@]}")
		;;
	runtime) options=(--runtime --gpus 2) ;;
	platforms) options=(--runtime --platform "ptl,bmg,nvl,mtl") ;;
	four-level)
		options=(--runtime --gpus 2 --la57 off)
		[[ -n $FULL_RUN ]] || runner=(env 'ONLY=_and_then_|dozen' "${runner[@]}")
		;;
	esac
	[[ $1 == bare ]] || runner+=(--insmod)
	[[ -z $FULL_RUN ]] || seconds=4500
	run_on "$1" selftests/vm/run.sh --timeout $seconds "${options[@]}" -- \
		env "GPUTAP_METRICS=$GPUTAP_METRICS" "FULL_RUN=$FULL_RUN" "${runner[@]}"
}

# A guest keeps about one CPU busy, so each CPU takes a machine, the longest first. Lint uses idle
# time only. A machine's output is printed when it ends.
run_all() {
	local machine running=0

	(renice -n 19 -p $BASHPID >/dev/null && run_machine lint) >"$logs/lint" &
	for machine in runtime newest oa host platforms stable oldest four-level bare; do
		if ((running++ >= $(nproc))); then
			read -r _ <&"$ended"
		fi
		{
			run_machine "$machine" >"$logs/$machine" || true
			flock "$logs" cat "$logs/$machine"
			echo >&"$ended"
		} &
	done
	wait
	cat "$logs/lint"
}

run_long() {
	local vm=(selftests/vm/run.sh --gpus 1) tests tree layer

	echo "=== machine $1"
	case $1 in
	packages)
		selftests/run-tests.sh selftests/install/rpm.sh
		"${vm[@]}" --systemd --timeout 3600 -- selftests/run-tests.sh selftests/install/packages.sh
		;;
	toolchain)
		# The others use the host's compilers or their sanitizers, or test no build.
		wanted=${WANTED:-.}
		mapfile -t tests < <(tests_of host |
			grep -Ev '(^|/)selftests/((abi|fuzz|install|vm|toolchain)/|capture/threads_)')
		selftests/run-tests.sh "${tests[@]/\/sanitized\/selftests//selftests}"
		;;
	soak)
		"${vm[@]}" --tigerlake 1 --timeout 0 -- env "GPUTAP_METRICS=$GPUTAP_METRICS" \
			"SOAK_MINUTES=${SOAK_MINUTES-}" selftests/run-tests.sh --insmod selftests/command/soak.sh
		;;
	apps)
		# A tree that cannot be installed fails its own tests, and the others still run.
		for tree in debian guide igt sycl openvino; do
			layer=$(selftests/apps/install.sh $tree) && vm+=(--layer "$layer")
		done
		"${vm[@]}" --runtime --memory 4 --timeout 3600 -- env "ONLY=${ONLY-}" \
			selftests/run-tests.sh --insmod selftests/apps/apps.sh
		;;
	esac
	echo "=== left $1: status $?"
}

mkdir -p "$O/logs"
logs=$(mktemp -d "$O/logs/tests-$(date +%Y%m%d-%H%M%S)-XXXX")
echo "Running the tests; each machine's output grows in $logs."
if [[ $wanted == --long ]]; then
	{ run_long "$2" 2>&1 || true; } | tee "$logs/$2"
else
	mkfifo "$logs/ended"
	exec {ended}<>"$logs/ended"
	rm "$logs/ended"
	run_all
fi
awk -f selftests/tally.awk "$logs"/*
