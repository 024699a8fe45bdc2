# SPDX-License-Identifier: GPL-2.0
"""usage: brief.py NUMBER   Runs a function named job_NUMBER for 50 ms."""
import sys
import time

exec(f"""
def job_{sys.argv[1]}():
    end = time.process_time() + 0.05
    while time.process_time() < end:
        sum(range(1000))
job_{sys.argv[1]}()
""", {"time": time})
