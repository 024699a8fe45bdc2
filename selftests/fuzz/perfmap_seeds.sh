#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: perfmap_seeds.sh DIR
set -eu

printf '%s\n' '1000 20 first' '1010 100 _ZN3jit6secondEv' '0x2000 0x8 py::third:/a b.py' >"$1/map"
