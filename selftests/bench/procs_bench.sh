#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest instructions to record and report hundreds of short processes, start-up and all.
set -eu

cd "$(dirname "$0")"
ICOUNT=1 TIMEOUT=3000 ../vm/run "$(cat clock.sh procs_guest.sh)"
