#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make check-packages` runs, in a guest under systemd. Each test goes on from the one before.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

export PATH=/usr/sbin:/usr/bin
readonly PACKAGES=(gputap gputap-dkms gputap-metrics libgputap1 libgputap-capture1 libgputap-dev)
readonly GPUCTL=$O/selftests/vm/gpuctl

# Usage: as_user GROUPS CMD...
as_user() {
	setpriv --reuid 65534 --regid 65534 --groups "$1" "${@:2}"
}

serves() {
	curl --silent --output page http://127.0.0.1:9477/metrics && grep -q "$1" page
}

teardown() {
	journalctl --no-pager --unit gputap --lines 10
}

traces() {
	find /etc /usr/{bin,include,lib,share,src} /var -iname '*gputap*' 2>/dev/null
	grep -l gputap /etc/{group,gshadow,passwd} /var/lib/dpkg/status "/usr/lib/modules/$(uname -r)/modules.dep" \
		/proc/modules || true
}

readme_commands() {
	sed -n '/^## On a machine with a GPU/,/^```$/{/^sudo /p}' "$TOP/README.md"
}

# DKMS would also build for the other kernel, and depmod read the drivers that the guest never loads.
test_1_the_packages_install_and_dkms_builds_the_module() {
	local folder

	for folder in /usr/lib/modules/*; do
		[[ $folder == */$(uname -r) ]] || rm "$folder/build"
	done
	find "/usr/lib/modules/$(uname -r)" -name '*.ko.xz' -delete
	systemctl start systemd-udevd
	ln -s "$O" build
	eval "$(readme_commands | grep 'apt install')"
	dkms status | tee status
	grep -F ", $(uname -r), x86_64: installed" status
	udevadm settle
	expect_eq "$(</sys/module/gputap/parameters/group)" "$(getent group gputap | cut -d: -f3)"
	expect_eq "$(systemctl is-enabled gputap || systemctl is-active gputap || true)" $'disabled\ninactive'
	expect_status 0 gputap doctor
	expect_eq "$(grep -c 'can be sampled in ring mode' stdout)" 2
}

# A user types no faster than the service starts. top gets a terminal, and its key.
test_2_the_readmes_commands_run_as_written() {
	local command commands

	printf '#!/bin/sh\nsleep 1\n' >app
	chmod +x app
	mapfile -t commands < <(readme_commands | grep -v 'apt install')
	((${#commands[@]} > 5))
	for command in "${commands[@]}"; do
		echo "$command"
		if [[ $command == *' top'* ]]; then
			{ wait_for grep -qs 'Leading stall' screen && printf q; } |
				TERM=xterm script --quiet --return --flush --command "stty rows 24 cols 80; $command" screen >/dev/null
		else
			eval "$command"
		fi
		[[ $command != *systemctl* ]] || wait_for serves gputap_build_info
	done
	expect_grep '<html' report.html
	(($(gputap report --format json | jq .records) > 0))
}

test_3_the_service_counts_on_a_stock_debian_and_holds_no_unit() {
	expect_eq "$(</proc/sys/kernel/perf_event_paranoid)" 3
	systemctl restart gputap
	wait_for serves '^gputap_gt_hertz.* 1950000000$'
	expect_no_grep 'source="(stall|oa)' page
	expect_grep '^CapEff:\s+0{16}$' "/proc/$(pgrep --parent "$(systemctl show -P MainPID gputap)")/status"
}

test_4_a_member_of_the_group_records_from_the_service() {
	"$GPUCTL" rate 0
	sed -i 's/^#GPUTAP_OPTIONS/GPUTAP_OPTIONS/' /etc/default/gputap
	systemctl restart gputap
	wait_for serves '^gputap_source_up.*"stall"} 1'
	serves '^gputap_source_up.*"oa"} 1'
	"$GPUCTL" burst 10
	wait_for serves '^gputap_records_total.*"stall"} 80'

	chmod 777 .
	expect_status 1 as_user render gputap record --last 10min
	expect_grep 'no right to join' stderr
	as_user render,gputap gputap record --last 10min -- true
	as_user render gputap report --format json --by line >report.json 2>stderr
	expect_eq "$(jq .records report.json)" 80
	expect_no_grep 'shim was not loaded' stderr
	systemd-analyze security --threshold=30 gputap
}

test_5_a_purge_leaves_nothing() {
	[[ -n $(traces) ]]
	apt-get --yes purge "${PACKAGES[@]}"
	expect_eq "$(traces)" ''
	expect_status 1 pgrep --exact gputap
}

run_tests
