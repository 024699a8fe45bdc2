# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For instruction-counted guests, where one instruction takes one nanosecond.

# Shell text that sets "now". The clock leaps while the CPU is idle, so this goes by the
# time that tasks have run.
# shellcheck disable=SC2016,SC2034
CLOCK='while read -r cpu _ _ _ _ _ _ now _ && [ "$cpu" != cpu0 ]; do :; done </proc/schedstat'
