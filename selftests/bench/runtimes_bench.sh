#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest instructions for a sample of 32 Python or Java frames, beside perf's for 32 native ones
# with frame pointers. Then how much Python is slowed at 100 Hz, beside py-spy.
set -eu

cd "$(dirname "$0")"
STACKPROF_PY_SPY=$(../vm/fetch-runtime py-spy-0.4) || [ $? = 4 ]
export STACKPROF_PY_SPY
ARCH=x86_64 ICOUNT=1 TIMEOUT=3000 ../vm/run "$(cat clock.sh cost.sh runtimes_guest.sh)"
