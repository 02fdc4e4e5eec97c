#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: run.sh [PATTERN] | --long packages|soak
# Runs every test, or those whose SUITE/NAME matches the extended regular expression, each on the
# machines that it is for; or else one of the long runs. The make targets build them first.
set -euo pipefail
shopt -s nullglob

cd "$(dirname "$0")/.."
O=$(realpath -m "${O:-build}")
export O PATH=$O/bin:$PATH GPUTAP_METRICS=$O/metrics
wanted=${1:-.}

# The machines of a test. A prefix of its name narrows down those of its suite.
machines_of() {
	case $1 in
	hardware/*) ;; # install/ runs these from their collection
	shim/runtime_lines_*) echo runtime four-level ;;
	*/runtime_*) echo runtime ;;
	*/host_*) echo host ;;
	*/bare_*) echo bare ;;
	*/standin_*) echo stable ;;
	*/xe_*) echo newest ;;
	kmod/*) echo newest stable ;;
	stream/oa_* | query/* | counter/* | record/last_* | vm/oa_*) echo oa ;;
	command/oa_* | command/counters_* | command/serve_* | command/top_*) echo oa ;;
	stream/* | vm/*.c) echo newest ;;
	record/*) echo command ;;
	lint/*) echo lint ;;
	*) echo host ;;
	esac
}

tests_of() {
	local source name

	for source in selftests/*/*_test.{c,sh}; do
		name=${source#selftests/}
		[[ $name =~ $wanted && " $(machines_of "$name") " == *" $1 "* ]] || continue
		if [[ $source == *.c && $name != kmod/* && $name != vm/* ]]; then
			echo "$O/sanitized/${source%.c}"
		elif [[ $source == *.c ]]; then
			echo "$O/${source%.c}"
		else
			echo "$source"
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
	local vm=(selftests/vm/run.sh --timeout 1500)
	local guest=(env "GPUTAP_METRICS=$GPUTAP_METRICS" selftests/run-tests.sh)

	case $1 in
	host | lint) run_on "$1" selftests/run-tests.sh ;;
	bare) run_on bare "${vm[@]}" --gpus 0 --no-driver -- "${guest[@]}" ;;
	newest | command) run_on "$1" "${vm[@]}" --gpus 2 -- "${guest[@]}" --insmod ;;
	runtime) run_on runtime "${vm[@]}" --runtime --gpus 2 -- "${guest[@]}" --insmod ;;
	four-level) run_on "$1" "${vm[@]}" --runtime --gpus 2 --la57 off -- "${guest[@]}" --insmod ;;
	oa) run_on oa "${vm[@]}" --gpus 1 --tigerlake 1 --amd -- "${guest[@]}" --insmod ;;
	stable) run_on stable "${vm[@]}" --kernel stable --standin -- "${guest[@]}" --insmod ;;
	esac
}

# A guest keeps about one CPU busy, so each CPU takes a machine, the longest first. Lint uses idle
# time only. A machine's output is printed when it ends.
run_all() {
	local machine running=0

	(renice -n 19 -p $BASHPID >/dev/null && run_machine lint) >"$logs/lint" &
	for machine in runtime oa newest command stable host four-level bare; do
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
	local vm=(selftests/vm/run.sh --gpus 1)

	echo "=== machine $1"
	case $1 in
	packages)
		"${vm[@]}" --systemd --timeout 3600 -- selftests/run-tests.sh selftests/install/packages.sh
		;;
	soak)
		"${vm[@]}" --tigerlake 1 --timeout 0 -- env "GPUTAP_METRICS=$GPUTAP_METRICS" \
			"SOAK_MINUTES=${SOAK_MINUTES-}" selftests/run-tests.sh --insmod selftests/command/soak.sh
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
