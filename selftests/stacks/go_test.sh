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

# A function whose stack has to grow starts again.
each_call_counts_once() {
	use_go
	profile -e "uprobe:$SUBJECTS/descent_go:main.descend" -- "$SUBJECTS/descent_go"
	expect_stacks . '^descent_go;runtime.goexit;runtime.main;main.main(;main.descend)+$'
	expect "calls" "$(count .)" -eq 200
}

the_entry_point_is_a_root() {
	use_go
	profile -e "uprobe:$SUBJECTS/descent_go:_rt0_*_linux" -- "$SUBJECTS/descent_go"
	expect_stacks . '^descent_go;_rt0_[a-z0-9]+_linux$' 1
}

run_tests agrees_with_callers hot_line_is_found each_call_counts_once the_entry_point_is_a_root
