#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest instructions for a hit of each kind of probe, and for an allocation, with the user stack.
set -eu

cd "$(dirname "$0")"
ARCH=x86_64 ICOUNT=1 TIMEOUT=3000 ../vm/run "$(cat clock.sh probes_guest.sh)"
