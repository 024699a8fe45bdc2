#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest instructions a sample, until the recorder exits and less its start-up: stackprof on
# a program without frame pointers, beside perf on one with them and in its DWARF mode.
set -eu

cd "$(dirname "$0")/../.."
ICOUNT=1 TIMEOUT=3000 selftests/vm/run "$(cat selftests/bench/cost_guest.sh)"
