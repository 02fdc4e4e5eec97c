# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests of serve and top in a guest. GPU 0 is a Lunar Lake, which begins idle.
source selftests/common/guest.sh
source selftests/common/screen.sh

# shellcheck disable=SC2034 # For the tests.
readonly ON0="device=\"$GPU0\"" ON1="device=\"$GPU1\""
# Lines for `gpuctl table`, with 300 and 100 samples.
# shellcheck disable=SC2034
readonly TABLE='0x2028 30 0 0 0 0 30 0 240 0 0
0x2046 10 0 0 0 0 0 0 0 90 0'

setup() {
	gpuctl rate 0
	gpuctl table - <<<"$TABLE"
	on_exit 'gpuctl reset'
}

# Usage: serve [OPTION]... Leaves its PID in $service.
serve() {
	gputap serve -I 200ms "$@" 2>serve.log &
	service=$!
	wait_for is_serving
}

is_serving() {
	kill -0 "$service" || fail "serve has ended: $(<serve.log)"
	grep -q 'serving http' serve.log
}

# Usage: get PORT PATH. Prints the body of a 200. curl takes an emulated CPU a second to start.
get() {
	local server line status

	exec {server}<>"/dev/tcp/127.0.0.1/$1" || return
	printf 'GET %s HTTP/1.0\r\n\r\n' "$2" >&"$server"
	read -r -t 30 _ status _ <&"$server"
	while read -r -t 30 line <&"$server" && [[ $line != $'\r' ]]; do
		:
	done
	cat <&"$server"
	exec {server}>&-
	[[ $status == 200 ]]
}

scrape() {
	get 9477 /metrics >page
}

# Usage: value SERIES, from the latest scrape
value() {
	SERIES=$1 awk '$1 == ENVIRON["SERIES"] { print $2 }' page
}

# Usage: shows SERIES PATTERN. Scrapes; an absent series has the empty value.
shows() {
	scrape
	[[ $(value "$1") =~ ^($2)$ ]]
}

expect_promtool_is_silent() {
	expect_status 0 promtool check metrics <page
	expect_eq "$(<stdout)$(<stderr)" ''
}

reset_gpu0() {
	echo 1 >"/sys/kernel/debug/dri/$GPU0/gt0/force_reset_sync"
}

# Usage: resident_kib PID, but for the rings
resident_kib() {
	awk '/^[0-9a-f]+-/ { ring = $6 == "/dev/gputap" } /^Rss:/ && !ring { sum += $2 }
		END { print sum }' "/proc/$1/smaps"
}

# Usage: expect_little_memory PID. The limit is for the plain build: sanitizers need far more.
expect_little_memory() {
	local kib

	kib=$(resident_kib "$1")
	[[ $(command -v gputap) != "$PLAIN_GPUTAP" ]] || ((kib < 30000)) || fail "$kib KiB are resident"
}
