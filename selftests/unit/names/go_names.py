# SPDX-License-Identifier: GPL-2.0
"""go_names.py PROBE FILE ORIGINAL: holds the names in FILE against the symbols of ORIGINAL.

Asks for the first and last byte of every function. Prints "right" if all of Go's have
their names, "none" if only exported ones do, and otherwise the first few faults. A
function outside Go's code may go unnamed, but none may get the name of another.
"""
import collections
import os
import re
import subprocess
import sys

HASHED = re.compile(r"(local\.)?type:\.[\w+/]{8}")


def output(*command):
    return subprocess.check_output(command, errors="replace")


def plain(name):
    """Without what Go's linker spells differently in its two tables."""
    return re.sub(r"\[.*\]", "[...]", name.removesuffix(".abi0").replace("\u00b7", "."))


probe, file, original = sys.argv[1:]
names = collections.defaultdict(set)
marks = {}
for line in output("nm", "--print-size", "--defined-only", original).splitlines():
    start, size, kind, name = re.fullmatch(r"(\w+) (?:(\w{8,}) )?(\S) (.*)", line).groups()
    start, size = int(start, 16), int(size or "0", 16)
    marks[name] = start
    # Go's linker also gives a symbol to each section of C code.
    if kind in "tTW" and size and not re.search(r"^runtime\.e?text$|\(\.text", name):
        names[start].add(plain(name))
        names[start + size - 1].add(plain(name))

exported = set(output("readelf", "--dyn-syms", "--wide", original).split())
found = output(probe, file, *(f"{address:x}" for address in names)).splitlines()
wrong, missing, named, from_table = [], [], 0, 0
for (address, wanted), frames in zip(names.items(), found, strict=True):
    # Inlined calls follow the function. In the name of a type, a space follows each semicolon.
    name = re.split(";(?! )", frames)[0]
    is_go = marks["runtime.text"] <= address < marks["runtime.etext"]
    fault = f"{address:x} is {name}, not {min(wanted)}"
    if name.startswith(os.path.basename(file) + "+0x"):
        missing += [fault] * is_go
    # A plugin's symbols have a hash in place of the name of a type's generated function.
    elif plain(name) in wanted or (name.startswith("type:") and any(map(HASHED.fullmatch, wanted))):
        named += is_go
        from_table += is_go and not wanted & exported
    else:
        wrong.append(fault)

if not wrong and not missing and named > 1000:
    print("right")
elif not wrong and missing and not from_table:
    print("none")
else:
    print(f"{named} right, {len(wrong)} wrong, {len(missing)} missing:", *(wrong + missing)[:5])
