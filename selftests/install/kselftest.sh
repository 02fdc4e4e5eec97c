#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: kselftest.sh FOLDER
# Lays the built tests out as kselftest's own install does, with its runner. Run it from the top of
# the tree.
set -euo pipefail

out=$1
tree=$out/gputap/tree
harness=$(selftests/vm/root.sh)/usr/src/linux-tools/tools/testing/selftests

# Usage: add COLLECTION SOURCE... Each is a link to the launcher, named SUITE-TEST.
add() {
	local source name

	mkdir -p "$out/$1"
	echo timeout=3600 >"$out/$1/settings"
	for source in "${@:2}"; do
		name=${source#selftests/}
		name=${name%.c}
		[[ $source != *.c ]] || install -D "$O/selftests/$name" "$tree/build/selftests/$name"
		ln -sfr "$out/gputap/launch.sh" "$out/$1/${name/\//-}"
		echo "$1:${name/\//-}"
	done
}

mkdir -p "$tree"/{build/selftests,selftests}
cp -R "$harness"/{run_kselftest.sh,kselftest} "$out"
cp -R selftests/{common,data,hardware} "$tree/selftests"
cp -R "$O"/{bin,lib,metrics} "$tree/build"
cp -R "$O"/selftests/{include,kmod} "$tree/build/selftests"
cp selftests/config selftests/install/launch.sh "$out/gputap"
for module in "$O"/selftests/kmod-*/gputap.ko; do
	[[ ! -e $module ]] || install -D -m 644 "$module" "$tree/build/${module#"$O"/}"
done

model=()
for source in selftests/{kmod,stream}/*_test.c; do
	[[ $source == */standin_* || $source == */oa_* ]] || model+=("$source")
done
{
	add gputap selftests/{decode,driver,metric,capture,symbol}/*_test.c
	add gputap/hardware selftests/hardware/*_test.sh
	add gputap/model "${model[@]}"
} >"$out/kselftest-list.txt"
