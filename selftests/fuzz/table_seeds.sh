#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: table_seeds.sh DIR
# The tables of the compiler's seeds.
set -eu

files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
"$(dirname "$0")/cfi_seeds.sh" "$files"
STACKPROF_CACHE='' "$STACKPROF_BIN/stackprof" table -o "$1" "$files"/*
