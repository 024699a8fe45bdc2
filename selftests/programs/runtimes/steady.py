# SPDX-License-Identifier: GPL-2.0
"""For each line of its input, does the same work under 32 functions of 8 files, and says so."""
import sys


def work():
    total = 0
    for i in range(5000):
        total += i & 7


files = [f"/srv/application/lib/python3/module_{number}.py" for number in range(8)]
chain = work
for depth in range(30):
    names = {"callee": chain}
    exec(compile(f"def handle_request_{depth}(): callee()", files[depth // 4], "exec"), names)
    chain = names[f"handle_request_{depth}"]

for _ in sys.stdin:
    for _ in range(300):
        chain()
    print(flush=True)
