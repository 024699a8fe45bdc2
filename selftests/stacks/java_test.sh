#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# HotSpot's frames: interpreted, compiled and inlined.
# subsets: runtimes
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

agrees_with_stack_traces() {
	use_java
	check_java "$JAVA"
}

hot_line_is_found() {
	use_java
	finds_hot_line Hot.java "$JAVA" -cp "$SUBJECTS/classes" Hot
}

run_tests agrees_with_stack_traces hot_line_is_found
