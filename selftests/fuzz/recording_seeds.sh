#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: recording_seeds.sh DIR
set -eu

"$STACKPROF_BIN/make-recording" "$1/mixed" <"$(dirname "$0")/../unit/reports/mixed.txt"
