#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short run of every fuzzer, for make check-full.
cd "$(dirname "$0")/../.." || exit
exec make fuzz T= FUZZ_SECONDS="${FUZZ_SECONDS:-15}"
