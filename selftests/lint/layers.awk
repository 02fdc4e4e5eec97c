# SPDX-License-Identifier: MIT
# Usage: awk -v max_files=N -f layers.awk Documentation/architecture.md FILE...
# Holds the product's files against the table of folders in the first file, and prints each fault.
# Leaves who includes whom, as input for tsort, in the files that file_edges and folder_edges name.

# Fills the array `names` with the texts in backticks, and returns their number.
function quoted(text, names,    parts, count, i) {
	count = int(split(text, parts, "`") / 2)
	for (i = 1; i <= count; i++)
		names[i] = parts[2 * i]
	return count
}

function read_row(line,    cells, folders, used, folder_count, used_count, i, j) {
	split(line, cells, "|")
	folder_count = quoted(cells[2], folders)
	used_count = quoted(cells[4], used)
	for (i = 1; i <= folder_count; i++) {
		row[folders[i]] = folders[1]
		may_use[folders[i], "include/"]
		for (j = 1; j <= used_count; j++)
			may_use[folders[i], used[j]]
	}
}

function folder_of(path) {
	sub(/[^\/]+\/?$/, "", path)
	return path
}

# The first folder of the table's row that has the file's own folder, or "" if no row has it.
function row_of(path) {
	return folder_of(path) in row ? row[folder_of(path)] : ""
}

# The path of the product's file that an include names, or "". It searches as the compiler does.
function resolve(name, is_quoted,    folders, count, path, i) {
	count = split((is_quoted ? folder_of(FILENAME) : "") " " INCLUDE_PATH, folders, " ")
	for (i = 1; i <= count; i++) {
		path = folders[i] name
		while (sub(/\/\.\//, "/", path) || sub(/[^\/.]+\/\.\.\//, "", path))
			;
		if (path in is_product_file)
			return path
	}
	return ""
}

# x.c and x.h count as one.
function stem(path) {
	sub(/\.[ch]$/, "", path)
	return path
}

function check_include(name, is_quoted,    target, from, to) {
	target = resolve(name, is_quoted)
	if (target == "") {
		if (is_quoted || name ~ /\.\./)
			print FILENAME ":" FNR ": " name " is not a file of the product"
		return
	}
	print stem(FILENAME), stem(target) >file_edges

	from = row_of(FILENAME)
	to = row_of(target)
	if (from == to || from == "" || to == "")
		return
	print from, to >folder_edges
	if (!((from, to) in may_use))
		print FILENAME ":" FNR ": " from " may not use " to " (" name ")"
}

BEGIN {
	INCLUDE_PATH = "include/ include/uapi/ lib/ tools/gputap/"
	for (i = 2; i < ARGC; i++)
		is_product_file[ARGV[i]]
}

FILENAME == ARGV[1] {
	if ($0 == "| Folder | Job | May use |")
		in_table = 1
	else if (!/^\|/)
		in_table = 0
	else if (in_table)
		read_row($0)
	next
}

FILENAME ~ /\.[ch]$/ && /^[ \t]*#[ \t]*include[ \t]*["<]/ {
	split($0, pieces, /["<>]/)
	check_include(pieces[2], $0 ~ /include[ \t]*"/)
}

END {
	for (path in is_product_file) {
		file_count[folder_of(path)]++
		if (path ~ /\.[ch]$/ && row_of(path) == "")
			print path ": its folder has no row in " ARGV[1]
	}
	for (folder in file_count)
		if (file_count[folder] > max_files)
			print folder " has " file_count[folder] " files; split it, to " max_files " at most"
}
