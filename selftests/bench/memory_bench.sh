#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder's memory over one long recording of stacks that never repeat.
set -eu

cd "$(dirname "$0")"
PARALLEL=0 APPEND='maxcpus=1 norandmaps' TIMEOUT=1800 ../vm/run "$(cat memory_guest.sh)"
