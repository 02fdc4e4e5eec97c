#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: demo.sh PROGRAM
# What `make demo` runs in the guest. PROGRAM is the guide's rows.c, built. The demo records it on
# Intel's runtime, and fails unless the samples lead to the lines of its kernel.
set -euo pipefail

guide=$(realpath "$(dirname "$0")/../Documentation/guide")

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

# Keeps the start of an annotation, which has the hot instructions.
hot_part() {
	sed '/^All instructions/,$d'
}

# Usage: expect_line FILE WHAT
expect_line() {
	grep -q 'rows\.cl:[1-9]' "$1" && return
	echo "demo: $2 shows no line of rows.cl" >&2
	exit 1
}

folder=$(mktemp -d)
cp "$1" "$folder/rows"
cp "$guide/rows.cl" "$folder"
cp "$O/selftests/kmod-$(uname -r)/gputap.ko" "$folder"
cd "$folder"

echo "The driver, Intel's runtime and its compiler are real. The GPU is a model, which runs no"
echo "kernel: it makes up stalls that fit the instructions. Compiling takes a while in QEMU."
[[ -d /sys/module/gputap ]] || show insmod gputap.ko
show gputap record -- ./rows
show gputap report --by line | tee report
expect_line report "the report"
printf '\n$ gputap annotate row_sums   # only its hot instructions\n'
gputap annotate row_sums | hot_part | tee annotation
expect_line annotation "the annotation"
