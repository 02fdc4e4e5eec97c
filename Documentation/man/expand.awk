# SPDX-License-Identifier: MIT
# Reads the headers and then a page, and prints the page with these lines replaced:
#   .\" PROTOTYPES      by those of the functions in its NAME
#   .\" TYPE NAME       by that structure or enumeration
#   .\" USAGE COMMAND   by the first paragraph of `gputap COMMAND --help`
#   .\" OPTIONS COMMAND by its options, or for "-" the list of commands
#   .\" EXAMPLE FILE    by that program of Documentation/examples, which the tests build

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text
}

function die(message) {
	print FILENAME ": " message >"/dev/stderr"
	exit 1
}

function print_prototypes(    count, list, i, text) {
	count = split(names, list, /, /)
	for (i = 1; i <= count; i++) {
		if (!(list[i] in prototype))
			die("no header declares " list[i])
		text = prototype[list[i]]
		gsub(/[ \t]+/, " ", text)
		print ".HP\n.B \"" text "\""
	}
}

function print_help(command, wanted,    call, line, label, paragraph) {
	call = gputap (command == "-" ? "" : " " command) " --help"
	while ((call | getline line) > 0) {
		paragraph += line == ""
		if (wanted == "USAGE" && !paragraph) {
			sub(/^(usage:)? +/, "", line)
			print ".B \"" roff(line) "\"\n.br"
		} else if (wanted == "OPTIONS" && paragraph && line ~ /^ /) {
			if (match(line, /^  (-., |    )--[a-z-]+( [A-Z][^ ]*| stall\|oa)?|^  [a-z]+/)) {
				label = substr(line, 1, RLENGTH)
				line = substr(line, RLENGTH + 1)
				sub(/^ +/, "", label)
				print ".TP\n.B \"" roff(label) "\""
			}
			sub(/^ +/, "", line)
			print "\\&" roff(line)
		}
	}
	if (close(call) || !paragraph)
		die(call " failed")
}

function print_example(name,    path, line, count) {
	path = "Documentation/examples/" name
	print ".PP\nThis is \\fIexamples/" roff(name) "\\fP of the manual.\n.PP\n.EX"
	while ((getline line <path) > 0) {
		if (!count++)
			continue # the licence tag
		gsub(/\t/, "    ", line)
		print "\\&" roff(line)
	}
	if (!count)
		die("cannot read " path)
	close(path)
	print ".EE"
}

FILENAME ~ /\.h$/ {
	if (match($0, /^(struct|enum|union) gputap_[a-z_]+ \{/))
		type = $2
	else if (!type && !/^typedef/ && match($0, /^[a-z].*[ *]gputap_[a-z_]+\(/)) {
		function_name = substr($0, 1, RLENGTH - 1)
		sub(/.*[ *]/, "", function_name)
	}
	if (type) {
		line = roff($0)
		gsub(/\t/, "    ", line)
		definition[type] = definition[type] line "\n"
	}
	if (function_name)
		prototype[function_name] = prototype[function_name] $0
	if (/^\};/)
		type = ""
	if (/\);$/)
		function_name = ""
	next
}

previous == ".SH NAME" {
	names = $0
	sub(/ \\-.*/, "", names)
}

{
	previous = $0
	sub(/@RELEASE@/, release)
}

$1 == ".\\\"" && $2 == "PROTOTYPES" {
	print_prototypes()
	next
}

$1 == ".\\\"" && $2 == "TYPE" {
	if (!($3 in definition))
		die("no header defines " $3)
	printf ".PP\n.EX\n%s.EE\n", definition[$3]
	next
}

$1 == ".\\\"" && ($2 == "USAGE" || $2 == "OPTIONS") {
	print_help($3, $2)
	next
}

$1 == ".\\\"" && $2 == "EXAMPLE" {
	print_example($3)
	next
}

{
	print
}
