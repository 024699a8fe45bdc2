#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the service costs in busy minutes, while it pushes to a stand-in for a store.
set -eu

cd "$(dirname "$0")"
STACKPROF_SCRIPT=$(<push_guest.py)
export STACKPROF_SCRIPT
# shellcheck disable=SC2016 # for the guest
ARCH=x86_64 ICOUNT=1 APPEND=norandmaps TIMEOUT=6000 \
	../vm/run '/usr/bin/python3 -uc "$STACKPROF_SCRIPT"'
