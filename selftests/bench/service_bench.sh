#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the service holds while 300 programs are deployed, run and deleted, in a small machine.
set -eu

cd "$(dirname "$0")"
MEMORY=512M CPUS=2 PARALLEL=0 APPEND='maxcpus=1 norandmaps' TIMEOUT=1200 \
	../vm/run "$(cat service_guest.sh)"
