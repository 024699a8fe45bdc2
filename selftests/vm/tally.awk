# SPDX-License-Identifier: GPL-2.0
# Reads KTAP and prints "PASSED FAILED SKIPPED", then "RULE: DETAIL" for each failure. The
# output of each failed test goes to standard error. A test counts as its subtests if it has
# any. A broken plan is a failure, and so are a guest's bad verdict and a non-zero "status"
# that nothing else accounts for.

function outcome(line)
{
	if (tolower(line) ~ /# skip/)
		return "skipped"
	return line ~ /^not ok/ ? "failed" : "passed"
}

function name_in(line)
{
	sub(/^(# )?(not )?ok [0-9]+ (- )?(selftests: stackprof: )?/, "", line)
	sub(/ # exit=1$/, "", line)
	return line
}

function fail(reason)
{
	reasons = reasons reason nested_verdict "\n"
	count["failed"]++
	printf "%s", output > "/dev/stderr"
	output = ""
}

{
	output = output $0 "\n"
}

/^1\.\.[0-9]+/ {
	planned += substr($1, 4)
}

/^# 1\.\.[0-9]+/ {
	subtests_planned += substr($2, 4)
}

/^# (not )?ok [0-9]+/ {
	subtests++
	result = outcome(substr($0, 3))
	if (result == "failed")
		failed_subtests[++subtests_failed] = name_in($0)
	else
		count[result]++
}

/^(not )?ok [0-9]+/ {
	tests++
	result = outcome($0)
	for (i = 1; i <= subtests_failed; i++)
		fail("case: " failed_subtests[i] ", in " name_in($0))
	if (result == "passed" && subtests != subtests_planned)
		fail("plan: " subtests + 0 " of " subtests_planned + 0 " cases ran, in " name_in($0))
	else if (result == "failed" && !subtests_failed)
		fail("test: " name_in($0))
	else if (!subtests)
		count[result]++
	subtests = subtests_planned = subtests_failed = 0
	output = nested_verdict = ""
}

# From lib/verdict.sh.
/^vm: failed on / {
	fail(substr($0, length("vm: failed on ") + 1))
}

# The same, about a guest that a test has booted for itself.
/^(# )+vm: failed on / {
	nested_verdict = ", whose guest " substr($0, index($0, "failed on "))
}

END {
	if (!tests || tests != planned)
		fail("plan: " tests + 0 " of " planned + 0 " tests ran")
	else if (status && !count["failed"])
		fail("status: " status ", though no test failed")
	print count["passed"] + 0, count["failed"] + 0, count["skipped"] + 0
	printf "%s", reasons
}
