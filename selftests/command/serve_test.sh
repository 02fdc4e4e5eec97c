#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap serve, on xe (GPU 0) and i915 (GPU 1).
# shellcheck source=selftests/common/service.sh
source selftests/common/service.sh

readonly STALL0="{$ON0,source=\"stall\"}"

stalls() {
	echo "gputap_stall_samples_total{$ON0,tile=\"0\",reason=\"$1\"}"
}

http_server() {
	pgrep --parent "$service"
}

prometheus_has() {
	sleep 1
	get 9090 "/api/v1/query?query=$1" >answer 2>&1 && grep -qF ",\"$2\"]" answer
}

# A burst of 10 on 8 XeCores has each line of the table 40 times.
test_prometheus_scrapes_exact_values() {
	serve --all
	printf '%s\n' 'scrape_configs:' '- job_name: gputap' '  scrape_interval: 2s' \
		"  static_configs: [targets: ['127.0.0.1:9477']]" >prometheus.yml
	prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
		--web.listen-address=127.0.0.1:9090 2>prometheus.log &
	gpuctl burst 10
	wait_for shows "$(stalls sbid)" 9600
	expect_eq "$(value "$(stalls sync)") $(value "$(stalls active)") $(value "$(stalls tdr)")" '3600 1600 0'
	expect_eq "$(value "gputap_records_total$STALL0") $(value "gputap_lost_records_total$STALL0")" '80 0'
	expect_eq "$(value "gputap_period_cycles$STALL0")" 1757
	wait_for shows "gputap_gt_hertz{$ON0,counter=\"actual-frequency\"}" 1950000000
	wait_for shows "gputap_oa_hertz{$ON1,tile=\"0\",set=\"ComputeBasic\",metric=\"AvgGpuCoreFrequency\"}" \
		'19(49|50)[0-9]{6}'
	# i915 sets up OA on the render engine, so that can be busy in the first interval.
	wait_for shows "gputap_engine_ratio{$ON1,counter=\"rcs0-busy\"}" 0
	expect_grep "^gputap_oa_seconds_total\{$ON0,.*metric=\"GpuTime\"\} [0-9.]+$" page
	expect_grep "^gputap_device_info\{$ON0,family=\"Lunar Lake\",driver=\"xe\"\} 1$" page
	# A Tiger Lake has no stall unit.
	expect_no_grep "$ON1.*(stall|reason)" page
	expect_eq "$(grep -c "^gputap_source_up.* 1$" page)" 5
	expect_promtool_is_silent
	expect_little_memory "$service"

	# An emulated CPU can take most of wait_for's limit to start Prometheus.
	wait_for grep -q 'ready to receive web requests' prometheus.log
	wait_for prometheus_has 'sum(gputap_stall_samples_total)' 16000
	kill "$service"
	wait "$service"
}

test_a_gpu_that_is_away_has_no_values_and_is_opened_again() {
	local frequency="gputap_gt_hertz{$ON0,counter=\"actual-frequency\"}"

	serve --all -D "$GPU0"
	gpuctl burst 10
	wait_for shows "$(stalls sbid)" 9600
	reset_gpu0
	wait_for shows "gputap_source_gaps_total$STALL0" 1
	wait_for shows "gputap_source_up$STALL0" 1
	gpuctl burst 10
	wait_for shows "$(stalls sbid)" 19200

	unbind "$XE" "$GPU0"
	wait_for shows "$frequency" ''
	wait_for shows "gputap_source_up{$ON0,source=\"oa\"}" 0
	expect_no_grep '^gputap_(oa_ratio|oa_hertz|engine_ratio)' page
	expect_eq "$(value "gputap_source_up$STALL0") $(value "$(stalls sbid)")" '0 19200'
	echo "$GPU0" >"$XE/bind"
	wait_for shows "$frequency" 1950000000
	wait_for shows "gputap_source_up$STALL0" 1
}

# Debian's kernel has perf_event_paranoid at 3. The capabilities are those of gputap.service.
test_by_default_it_holds_no_unit_and_counts_with_the_services_rights() {
	local capabilities

	capabilities=$(sed -n 's/^AmbientCapabilities=//p' "$TOP/packaging/gputap.service.in")
	capabilities=$(sed 's/CAP_/+/g; s/ /,/g' <<<"${capabilities}")
	expect_eq "$(</proc/sys/kernel/perf_event_paranoid)" 3
	admit_nobody "$GPU0"
	"${NOBODY[@]}" --inh-caps "${capabilities,,}" --ambient-caps "${capabilities,,}" \
		gputap serve -I 200ms 2>serve.log &
	service=$!
	wait_for is_serving
	wait_for shows "gputap_gt_hertz{$ON0,counter=\"actual-frequency\"}" 1950000000
	expect_no_grep 'source="(stall|oa)' page
	expect_eq "$(grep -Ec '^Cap(Inh|Prm|Eff|Amb):\s0{16}$' "/proc/$(http_server)/status")" 4
	expect_status 0 gputap record -D "$GPU0" --direct -e stall,oa:RenderBasic -d 10ms

	kill -KILL "$(http_server)"
	expect_status 1 wait "$service"
	expect_grep 'the HTTP server has ended' serve.log
}

test_a_gpu_that_appears_later_is_served() {
	on_exit 'echo 1 >/sys/bus/pci/rescan'
	echo 1 >"/sys/bus/pci/devices/$GPU0/remove"
	serve -e oa,counters
	scrape
	expect_no_grep "$ON0" page
	echo 1 >/sys/bus/pci/rescan
	wait_for shows "gputap_gt_hertz{$ON0,counter=\"actual-frequency\"}" 1950000000
	wait_for shows "gputap_source_up{$ON0,source=\"oa\"}" 1
}

running_streams() {
	gputap list -D "$GPU0" stall --json |
		jq -r '[.devices[].streams[] | .set // empty, (select(.source == "stall") |
			.period_cycles, .ring_bytes / 1048576)] | sort | join(" ")'
}

# The service is stopped, so that the passing recorder is the first to reopen both streams.
test_a_passing_reader_reopens_a_stream_as_it_ran() {
	serve -D "$GPU0" -e stall,oa:RenderBasic --ring-size 32M
	start passing -D "$GPU0" --last 1ms -d 1h -e stall,oa --period 251cycles --ring-size 8M
	kill -STOP "$service"
	reset_gpu0
	wait_for_message passing 'stall on .* is back'
	wait_for_message passing 'oa on .* is back'
	expect_eq "$(running_streams)" '32 1757 RenderBasic'
}

test_the_service_takes_its_settings_back_from_a_reader_that_came_in_a_gap() {
	local cycles="gputap_stall_cycles_total{$ON0,tile=\"0\",reason=\"sbid\"}"

	serve -D "$GPU0" -e stall
	kill -STOP "$service"
	reset_gpu0
	wait_for no_stream_runs
	start passing -D "$GPU0" --period 251cycles --ring-size 8M
	kill -CONT "$service"
	wait_for shows "gputap_period_cycles$STALL0" 251
	gpuctl burst 10
	wait_for shows "$cycles" $((9600 * 251))
	stop passing
	wait_for shows "gputap_period_cycles$STALL0" 1757
	expect_eq "$(running_streams)" '64 1757'
	gpuctl burst 10
	wait_for shows "$cycles" $((9600 * (251 + 1757)))
}

has_accounted_for() {
	scrape
	(($(value "gputap_records_total$STALL0") + $(value "gputap_lost_records_total$STALL0") == $1))
}

# The ring holds 65,536 records.
test_loss_is_a_metric() {
	local burst

	serve -D "$GPU0" -e stall --ring-size 8M
	kill -STOP "$service"
	for burst in 1 2; do
		gpuctl burst 8000
		wait_for module_has_read $((burst * 64000))
	done
	kill -CONT "$service"
	wait_for has_accounted_for 128000
	(($(value "gputap_lost_records_total$STALL0") >= 128000 - 65536))
	expect_eq "$(value "gputap_hardware_overflows_total$STALL0")" 0
	gpuctl burst 9000
	wait_for shows "gputap_hardware_overflows_total$STALL0" '[12]'
}

test_a_unit_that_is_held_is_taken_once_it_is_free() {
	start holder -D "$GPU0" --direct
	serve --all -D "$GPU0"
	shows "gputap_source_up$STALL0" 0
	expect_no_grep 'stall_samples|records_total.*"stall"' page
	expect_grep 'stall on .* is not being sampled: .*does not share' serve.log
	stop holder
	wait_for shows "gputap_source_up$STALL0" 1
}

# Usage: expect_answer STATUS FORMAT [ARGUMENT]. The server may hang up before all is sent.
expect_answer() {
	local client line

	exec {client}<>/dev/tcp/127.0.0.1/9477
	# shellcheck disable=SC2059
	(printf "$2" "${@:3}" >&"$client") 2>/dev/null || true
	read -r -t 30 line <&"$client" || true
	exec {client}>&-
	[[ $line == HTTP/1.[01]\ $1\ * ]] || fail "'$2' got '$line', not $1"
}

test_bad_slow_and_idle_clients_harm_nothing() {
	local client files i

	serve -D "$GPU0" -e stall
	# State 0A is listening, and 0100007F loopback.
	expect_eq "$(awk '$4 == "0A" { print $2 }' /proc/net/tcp{,6})" 0100007F:2505
	expect_status 1 gputap serve
	expect_grep 'cannot listen on port 9477 of 127.0.0.1: Address already in use; .*--listen' stderr

	expect_answer 400 'rubbish\r\n\r\n'
	expect_answer 400 '\x16\x03\x01\xff\x00\r\n\r\n'
	expect_answer 400 'GET /metrics HTTP/1.1\r\nno colon\r\n\r\n'
	expect_answer 400 'GET /%020000d HTTP/1.1\r\n\r\n' 0
	expect_answer 400 'GET /metrics HTTP/1.1\r\nA: %020000d\r\n\r\n' 0
	expect_answer 413 'POST /metrics HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n'
	expect_answer 404 'GET /../etc/passwd HTTP/1.1\r\n\r\n'
	expect_answer 405 'DELETE /metrics HTTP/1.1\r\n\r\n'
	expect_answer 405 'BREW /metrics HTTP/1.1\r\n\r\n'
	expect_answer 200 'HEAD /metrics?x HTTP/1.0\r\n\r\n'

	# More than it keeps: silent ones, ones that stop halfway, and ones that do not read.
	for ((i = 0; i < 750; i++)); do
		exec {client}<>/dev/tcp/127.0.0.1/9477
		((i % 3 != 1)) || printf 'GET /met' >&"$client"
		((i % 3 != 2)) || printf 'GET /metrics HTTP/1.1\n\n' >&"$client"
	done
	gpuctl burst 10
	wait_for shows "$(stalls sbid)" 9600
	files=("/proc/$(http_server)/fd"/*)
	((${#files[@]} < 600))
	expect_little_memory "$(http_server)"
}

test_names_stay_text_and_no_gpu_context_is_made() {
	sed 's/"Ticks"/"a\&quot;b\\c\&#10;"/' "$TOP/selftests/data/own-sets.xml" >sets.xml
	strace -f -qq -e trace=ioctl -e raw=ioctl -o calls "$PLAIN_GPUTAP" \
		serve -I 200ms -e oa:Unpublished,stall,counters --metrics sets.xml 2>serve.log &
	service=$!
	wait_for is_serving
	wait_for shows "gputap_oa_value{$ON0,tile=\"0\",set=\"Unpublished\",metric=\"a\\\"b\\\\c\\\\x0a\",unit=\"ticks\"}" '[0-9]+'
	expect_promtool_is_silent
	kill "$(pgrep --parent "$service")"
	wait "$service"
	# The library tags the upper half of its requests, which Linux ignores.
	sed -Ei 's/, 0x[0-9a-f]{8}([0-9a-f]{8}),/, 0x\1,/' calls
	# xe's query and observation; i915's getparam, register read, query and three of perf.
	grep -Eo ', 0x[0-9a-f]{4}64[4-9][0-9a-f],' calls | cut -c11,12 | sort -u >numbers
	expect_eq "$(sed -E '/40|4b|46|71|79|7[678]/d' numbers)" ''
	expect_grep ', 0x[0-9a-f]{4}644b,' calls
	# That is also the number of xe's call for a queue, which has another size.
	expect_no_grep ', 0xc0306446,' calls
}

run_tests
