#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The user walker beside libunwind and libdw, run natively on the same captured stacks.
set -eu

cd "$(dirname "$0")/../.."
make -f selftests/bench/walker/Makefile QUIET=1
TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR STACKPROF_CACHE=

"$STACKPROF_BIN/../bench/walker-bench" python3 selftests/workloads/python.sh 100
"$STACKPROF_BIN/../bench/walker-bench" cc1plus selftests/workloads/gxx.sh 30
echo "target: libdw takes at least 20 times as long, and libunwind longer"
