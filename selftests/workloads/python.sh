#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# python3: json, re and sorting under nested calls
# usage: python.sh [SCALE]   (a whole number; 1 is about 0.3 CPU seconds natively)
set -eu
export PATH=/usr/bin:/bin LC_ALL=C
S=${1:-1}
T=$(mktemp -d "${TMPDIR:-/tmp}/wl.XXXXXX")
trap 'rm -rf "$T"' EXIT
export HOME="$T" TMPDIR="$T"
cd "$T"
cat > w.py <<'PY'
import json, random, re, sys
R = random.Random(1)
def tree(d):
    if d == 0:
        return {"id": R.randrange(10**6), "s": "user%d@host%d.example" % (R.randrange(999), R.randrange(99)), "f": R.random()}
    return {"d": d, "kids": list(map(tree, [d - 1] * 2))}
def weight(t):
    return sum(map(weight, t["kids"])) if "kids" in t else t["id"]
def order(t):
    if "kids" in t:
        t["kids"] = sorted(t["kids"], key=order)
    return weight(t)
P = re.compile(r"(\w+?)(\d+)@(\w+)\.example")
def once():
    s = json.dumps(tree(9))
    s = P.sub(lambda m: m.group(3) + m.group(2) + "@" + m.group(1) + ".example", s)
    t = json.loads(s)
    order(t)
    return sorted(re.findall(r"\w+", json.dumps(t)), key=lambda w: (len(w), w))
for _ in range(24 * int(sys.argv[1])):
    once()
PY
PYTHONHASHSEED=0 /usr/bin/python3 -S -s -B w.py "$S"
