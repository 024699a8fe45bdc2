#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# a shell loop of short-lived processes (500 per unit of scale)
# usage: procs.sh [SCALE]   (a whole number; 1 is about 0.3 CPU seconds natively)
set -eu
export PATH=/usr/bin:/bin LC_ALL=C
S=${1:-1}
T=$(mktemp -d "${TMPDIR:-/tmp}/wl.XXXXXX")
trap 'rm -rf "$T"' EXIT
export HOME="$T" TMPDIR="$T"
cd "$T"
echo hello > in
i=0
while [ $i -lt $((125 * S)) ]; do
  /bin/true; /bin/cat in > out; /usr/bin/wc -c in > out; /usr/bin/basename a/b > out
  i=$((i + 1))
done
