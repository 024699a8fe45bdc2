#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Inputs for each runtime and architecture, with small offsets and memory full of pointers."""
import random
import struct
import sys

LAYOUT_BYTES, HEAD_BYTES, WORDS = 992, 80, 512
random.seed(1)
for number in range(400):
    runtime, abi = number % 4, (1, 3)[number // 4 % 2]
    tag = runtime == 2
    head = struct.pack("<IIII", runtime, abi, 0x800, 0x400) + struct.pack("<II", 0, 0x10000)
    if runtime == 3:
        body = b"".join(struct.pack("<II", 64 * i, 64) for i in range(24))
        body += bytes(i % 9 for i in range(24)) + struct.pack("<IIII", 0, 64, 0, 0x10000)
    else:
        body = b"".join(struct.pack("<Q", 8 * random.randrange(8))
                        for _ in range((4, 5, 0)[runtime]))
    small = [0, 1, 2, 2, 4, 8, 8, 16, 24]
    body += b"".join(struct.pack("<H", random.choice(small)) for _ in range(LAYOUT_BYTES // 2))
    values = [random.choice([0, 0, 1, 2, 8, 8 << 32, random.randrange(0x1000),
                             0x20000 + 8 * random.randrange(WORDS) + tag]) for _ in range(6)]
    pc = random.choice([random.randrange(0x1000), 0x20000 + 4 * random.randrange(1024)])
    words = [pc, values[0]] + [0x20000 + 16 * random.randrange(16) for _ in range(32)]
    words += [random.choice(values) for _ in range(WORDS)]
    with open(f"{sys.argv[1]}/seed{number}", "wb") as seed:
        seed.write((head.ljust(HEAD_BYTES, b"\0") + body)[:LAYOUT_BYTES])
        seed.write(struct.pack(f"<{len(words)}Q", *words))
