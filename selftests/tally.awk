# SPDX-License-Identifier: MIT
# Reads the output of run-tests.sh, and prints the failures and totals. A skipped test has failed,
# and so has a program or a machine that breaks its plan or ends badly without saying why.

function failure(what) {
	failures[++failed] = what
}

function close_program(status) {
	if (program == "")
		return
	if (plan == "" || plan == 0 || plan != results)
		failure(machine ": " program ": " results " results for a plan of " (plan == "" ? "none" : plan))
	else if (status != 0 && failed == failed_before)
		failure(machine ": " program ": exit status " status)
	program = ""
}

/^=== machine / {
	machine = $3
}

/^=== begin / {
	close_program(1)
	program = $3
	plan = ""
	results = 0
	failed_before = failed
}

/^=== end / {
	close_program($5 + 0)
}

/^=== left / {
	close_program(1)
	if ($5 + 0 != 0)
		failure(machine ": the machine ended with status " ($5 + 0))
}

program != "" && /^1\.\.[0-9]+/ {
	plan = substr($1, 4) + 0
}

program != "" && /^(not )?ok / {
	results++
	if (/^not/ || /# (SKIP|XFAIL)/)
		failure(machine ": " program ": " $0)
	else
		passed++
}

END {
	close_program(1)
	if (!passed && !failed)
		failure("no test ran")
	print ""
	for (i = 1; i <= failed; i++)
		print "FAILED " failures[i]
	print passed + 0 " passed, " failed + 0 " failed"
	exit failed > 0
}
