#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A function of each runtime and encoding, with a piece in each role, and a site."""
import struct
import sys

TEXTS = [b"name\xed\xa0\xb5\xed\xb0\x80", b"a/B+0x12", b"file:///none",
         b"\x82\x04\xff\x03\x02\xe8\x41\x02"]


def record(kind, body):
    return bytes([len(body) // 8, kind]) + body


for number in range(9):
    body = struct.pack("<IIBBHiIi", 1, 0, number % 3, 0, number // 3, 5, 20, 0)
    for role, text in enumerate(TEXTS):
        body += struct.pack("<BBBBIII", role, 0, 0, 0, len(text), 0, 0)
        body += text + bytes(-len(text) % 8)
    body += struct.pack("<BBBBIII", 4, 1, 0, 0, 20, 1, 0)
    frame = 6 << 58 | 1 << 26 | 3
    with open(f"{sys.argv[1]}/seed{number}", "wb") as seed:
        seed.write(record(0, body) + record(1, struct.pack("<IIQQ", 2, 2, frame, frame)))
