#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: events_seeds.sh DIR
exec "$STACKPROF_BIN/events-seed" "$1"
