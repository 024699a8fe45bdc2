#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The versions of each runtime that Debian 12 does not have.
# tier: full
# subsets: runtimes
# guests: x86_64-6.1
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

python_agrees() {
	each_version python check_python fork
}

java_agrees() {
	each_version java check_java
}

node_agrees() {
	each_version node check_node
}

run_tests python_agrees java_agrees node_agrees
