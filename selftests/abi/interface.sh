#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: interface.sh FOLDER [INCLUDE]
# Describes what programs are built against: each library as libabigail sees it, and what it does
# not see, which is every constant and the layout of the uapi. Run it from the top of the tree.
set -euo pipefail

out=$1 include=${2:-include} O=${O:-build}
uapi=$include/uapi/linux/gputap.h

constants() {
	sed -En 's/^#define (GPUTAP_\w+) +[^" ].*/\1/p; s/^\t(GPUTAP_\w+)( = .*)?,.*/\1/p' \
		"$include"/*.h "$include"/gputap/*.h "$uapi" | sort | sed 's/.*/SHOW(&);/'
}

# Reserved space may be put to use.
members() {
	awk '/^struct .* \{/ { type = "struct " $2; print "SHOW(sizeof(" type "));" }
		/^\};/ { type = "" }
		type && /^\t.*;/ && match($0, /[a-z_0-9]+(\[.*\])?;/) {
			name = substr($0, RSTART)
			sub(/[[;].*/, "", name)
			if (name !~ /^(reserved|pad)/)
				print "MEMBER(" type ", " name ");"
		}' "$uapi"
}

# Usage: hide_opaque_members FILE. abidw knows a public header by its file name alone, and some
# private ones have the same. So it describes structures that the public headers only name.
hide_opaque_members() {
	local headers=("$include"/*.h "$include"/gputap/*.h) names

	names=$(grep -ho 'struct gputap_\w*' "${headers[@]}" | sort -u |
		grep -vxFf <(sed -n 's/ {$//p' "${headers[@]}") | cut -d' ' -f2 | paste -sd'|')
	sed -Ei "/^    <class-decl name='($names)' size-in-bits/,/^    <\\/class-decl>/ {
		/^    <class-decl/!d
		s/ size-in-bits='[0-9]+'(.*) (id='\\w+')>/\\1 is-declaration-only='yes' \\2\\/>/
	}" "$1"
}

gcc -I"$include" -I"$include/uapi" -x c -o "$out/show" - <<-PROGRAM
	#include <gputap-capture.h>
	#include <linux/gputap.h>
	#include <stdio.h>
	#define SHOW(what) printf(#what " %#llx\n", (unsigned long long)(what))
	#define MEMBER(type, name) \
		printf(#type "." #name " %zu %zu\n", offsetof(type, name), sizeof(((type *)0)->name))
	int main(void) { $(constants) $(members) }
PROGRAM
"$out/show" >"$out/constants.txt"
rm "$out/show"

for name in libgputap libgputap-capture; do
	abidw --headers-dir "$include" --drop-private-types --exported-interfaces-only \
		--drop-undefined-syms --no-show-locs --no-corpus-path --no-comp-dir-path --no-elf-needed \
		--no-parameter-names --type-id-style hash --out-file "$out/$name.abi" "$O/lib/$name.so"
	hide_opaque_members "$out/$name.abi"
done
