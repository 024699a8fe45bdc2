#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# V8's frames: interpreted, baseline, optimised and inlined.
# subsets: runtimes
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

agrees_with_error_stacks() {
	use_node
	check_node "$NODE"
}

hot_line_is_found() {
	use_node
	finds_hot_line hot.js "$NODE" "$SUBJECTS/hot.js"
}

run_tests agrees_with_error_stacks hot_line_is_found
