# SPDX-License-Identifier: GPL-2.0
"""Has the Firefox Profiler's reader import the script of languages.txt, and checks its totals."""

import json
import os
import subprocess
import sys


def profiler(*arguments):
    # Unless told, it asks Mozilla's server for symbols.
    settings = {**os.environ, "HOME": os.getcwd(), "PROFILER_CLI_NO_SYMBOLICATE": "1"}
    return subprocess.run(["profiler-cli", *arguments], env=settings, check=True, timeout=60,
                          stdout=subprocess.PIPE).stdout


def main():
    found = {}
    profiler("load", sys.argv[1])
    try:
        for thread in json.loads(profiler("thread", "list", "--json"))["threads"]:
            reply = profiler("thread", "functions", "--thread", thread["threadHandle"], "--json")
            for function in json.loads(reply)["functions"]:
                found[thread["name"], function["name"]] = (function["selfSamples"],
                                                           function["totalSamples"])
    finally:
        profiler("stop")
    assert sum(own for own, _ in found.values()) == 100, found
    assert found["python", "Cart.total_[py]"] == (0, 40), found
    assert found["java", "shop.Cart.add_[java]"] == (20, 20), found
    assert found["node", "? render_[js]"] == (0, 5), found


main()
