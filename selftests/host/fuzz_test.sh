#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every fuzzer, for make check-long.
cd "$(dirname "$0")/../.." || exit
exec make fuzz T= FUZZ_SECONDS="${FUZZ_SECONDS:-15}"
