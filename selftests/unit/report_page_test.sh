#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the HTML page holds; and, slowly, how it behaves in Chromium and Firefox.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"
# shellcheck source=selftests/unit/reports/hot.sh
. "$fixtures/hot.sh"
# shellcheck source=selftests/unit/reports/pages.sh
. "$fixtures/pages.sh"

test_only_source_near_samples_is_held()
{
	seq -f 'text of line %g' 100 >app.py
	echo '1 1 1/1 a f%app.py%50%0@py' | make-recording stackprof.data
	stackprof report -f html | grep -o 'text of line [0-9]*' | prints seq -f 'text of line %g' 42 58
	stackprof report -f html --no-source | grep -o 'text of line\|does not hold this' >found
	prints cat found <<<'does not hold this'
}

slow_test_browsers()
{
	make_pages
	offline drive_page.py chromium
	offline drive_page.py firefox
}

run_tests
