# SPDX-License-Identifier: GPL-2.0
# Reads KTAP and prints "PASSED FAILED SKIPPED"; the output of each failed test goes to
# standard error. A test counts as its subtests if it has any. A broken plan is a failure,
# and so is a non-zero "status" that no test accounts for.

function outcome(line)
{
	if (tolower(line) ~ /# skip/)
		return "skipped"
	return line ~ /^not ok/ ? "failed" : "passed"
}

function fail(reason)
{
	printf "%s%s\n", output, reason > "/dev/stderr"
	output = ""
}

/^1\.\.[0-9]+/ {
	planned += substr($1, 4)
}

/^# 1\.\.[0-9]+/ {
	subtests_planned += substr($2, 4)
}

/^# (not )?ok [0-9]+/ {
	result = outcome(substr($0, 3))
	count[result]++
	subtests++
	subtests_failed += result == "failed"
}

/^(not )?ok [0-9]+/ {
	result = outcome($0)
	tests++
	if (result == "passed" && subtests != subtests_planned) {
		result = "failed"
		$0 = $0 ", but " subtests + 0 " of " subtests_planned + 0 " planned subtests ran"
	}
	if (result == "failed" ? !subtests_failed : !subtests)
		count[result]++
	if (result == "failed" || subtests_failed)
		fail($0)
	subtests = subtests_planned = subtests_failed = 0
	output = ""
	next
}

{
	output = output $0 "\n"
}

END {
	if (!tests || tests != planned) {
		fail(tests + 0 " of " planned + 0 " planned tests ran")
		count["failed"]++
	} else if (status && (!count["failed"] || output ~ /(^|\n)vm: /)) {
		fail("exit status " status)
		count["failed"]++
	}
	print count["passed"] + 0, count["failed"] + 0, count["skipped"] + 0
}
