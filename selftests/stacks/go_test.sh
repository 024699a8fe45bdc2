#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Go's stacks, across each switch that its runtime makes.
# subsets: runtimes
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

agrees_with_callers() {
	use_go
	check_go "$SUBJECTS/points_go"
}

hot_line_is_found() {
	use_go
	finds_hot_line hot.go "$SUBJECTS/hot_go"
}

run_tests agrees_with_callers hot_line_is_found
