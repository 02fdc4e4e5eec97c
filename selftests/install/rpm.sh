#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make check-packages` runs on the host: the RPM packages, held against Debian's.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly PACKAGES=(gputap gputap-dkms gputap-metrics libgputap1 libgputap-capture1 libgputap-dev)

# Usage: rpm_of DEBIAN_NAME
rpm_of() {
	echo "$O/rpm/${1/%-dev/-devel}"-[0-9]*.rpm
}

# Usage: unpack_rpm DEBIAN_NAME FOLDER
unpack_rpm() {
	mkdir -p "$2"
	rpm2cpio "$(rpm_of "$1")" | cpio --extract --make-directories --quiet --directory "$2"
}

# Usage: list_files FOLDER. Without what each kind of system has its own place or form for.
list_files() {
	(cd "$1" && find . -not -type d -printf '/%P %y %l\n') |
		sed -E 's#^/lib/#/usr/lib/#; s#^/usr/(lib64|lib/x86_64-linux-gnu)/#LIBDIR/#; s#\.gz\>##g' |
		grep -Ev '^/usr/share/(licenses/|doc/[^/]*/(copyright|changelog|COPYING))' | sort
}

test_each_package_has_the_files_of_debians() {
	local package

	expect_eq "$(find "$O/rpm" -maxdepth 1 -name '*.rpm' | wc -l)" "$(find "$O/deb" -name '*.deb' | wc -l)"
	for package in "${PACKAGES[@]}"; do
		dpkg-deb --extract "$O/deb/$package"_*.deb "deb-$package"
		unpack_rpm "$package" "rpm-$package"
		list_files "deb-$package" >expected
		[[ -s expected ]]
		list_files "rpm-$package" | diff expected -
	done
	# So DKMS gets the source that it builds in the guest.
	diff -r {deb,rpm}-gputap-dkms/usr/src
	diff -r {deb,rpm}-gputap-metrics/usr/share/gputap
}

test_the_command_runs_with_every_extra() {
	local capture=$TOP/selftests/data/captures/1/sums.data

	unpack_rpm gputap root
	root/usr/bin/gputap report --format html "$capture" >page.html
	expect_grep d3js.org page.html
	root/usr/bin/gputap export --to pprof -o profile "$capture"
	nm -D --defined-only root/usr/lib/gputap/libgputap-shim.so >exports
	expect_grep clInitLayer exports
	expect_grep zelGetTracerApiProcAddrTable exports
}

test_the_libraries_are_provided_and_the_shim_is_not() {
	rpm --query --package --provides "$O"/rpm/*.rpm >provided
	expect_grep '^libgputap.so.1\(\)' provided
	expect_grep '^libgputap-capture.so.1\(\)' provided
	expect_no_grep shim provided
}

test_the_scripts_pass_shellcheck() {
	local package tag

	for package in gputap gputap-dkms; do
		for tag in prein preun postun posttrans; do
			rpm --query --package --queryformat "%|$tag?{%{$tag}}|\n" "$(rpm_of $package)"
		done >scripts
		expect_grep 'systemctl|dkms install' scripts
		shellcheck --shell=sh --severity=warning scripts
	done
}

# Usage: before_removal COPIES_LEFT. The script sees ./etc as /etc, and no systemd.
before_removal() {
	bwrap --ro-bind / / --bind etc /etc --tmpfs /run --unshare-all sh -ec \
		"$(rpm --query --package --queryformat '%{preun}' "$(rpm_of gputap)")" sh "$1"
}

test_removal_turns_the_shim_off_and_an_upgrade_does_not() {
	mkdir etc
	# shellcheck disable=SC2016 # For the dynamic linker.
	printf '%s\n' libm.so.6 '/usr/lib/gputap/$PLATFORM/libgputap-shim.so' >etc/ld.so.preload
	before_removal 1
	expect_grep gputap etc/ld.so.preload
	before_removal 0
	expect_eq "$(<etc/ld.so.preload)" libm.so.6
}

run_tests
