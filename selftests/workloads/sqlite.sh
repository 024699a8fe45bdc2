#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# sqlite3: a recursive query, index builds and a join
# usage: sqlite.sh [SCALE]   (a whole number; 1 is about 0.3 CPU seconds natively)
set -eu
export PATH=/usr/bin:/bin LC_ALL=C
S=${1:-1}
T=$(mktemp -d "${TMPDIR:-/tmp}/wl.XXXXXX")
trap 'rm -rf "$T"' EXIT
export HOME="$T" TMPDIR="$T"
cd "$T"
: > rc
sqlite3 -init rc -batch :memory: > out <<SQL
PRAGMA temp_store=MEMORY;
CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, s TEXT);
WITH RECURSIVE c(i,x) AS (SELECT 1,1 UNION ALL SELECT i+1,(x*48271)%2147483647 FROM c WHERE i<$((100000 * S)))
INSERT INTO t SELECT i,x%100000,printf('%x-%d',x,i) FROM c;
CREATE INDEX ts ON t(s);
CREATE INDEX tk ON t(k);
SELECT count(*),sum(length(b.s)) FROM t a JOIN t b ON b.id=a.k;
SQL
