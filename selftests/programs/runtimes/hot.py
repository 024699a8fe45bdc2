# SPDX-License-Identifier: GPL-2.0
"""Spends most of its time on one line, until a file named "stop" is there."""
import os


def work(total):
    total += 1
    for i in range(20000):
        total = (total * 31 + i * 7 + (i >> 3) + (i ^ total) + (i & total) * i) % 1000003  # HOT
    total -= 1
    return total


open("ready", "w").close()
while not os.path.exists("stop"):
    work(1)
