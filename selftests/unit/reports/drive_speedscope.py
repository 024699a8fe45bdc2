# SPDX-License-Identifier: GPL-2.0
"""Has speedscope import mixed.* and odd.*, and checks the stacks that it exports."""

import collections
import json
import os
import sys

from browser import chromium

CATCH_EXPORT = """URL.createObjectURL = blob => {
    blob.text().then(text => window.exported = text);
    return "#";
}"""


def stacks(page, path):
    page.open(f"{sys.argv[1]}/dist/release/index.html")
    page.wait_for("!!document.querySelector('input[type=file]')")
    chooser = page.call("Runtime.evaluate", expression="document.querySelector('input[type=file]')")
    page.call("DOM.setFileInputFiles", files=[os.path.abspath(path)],
              objectId=chooser["result"]["objectId"])
    page.value(CATCH_EXPORT)
    exported = json.loads(page.wait_for("""[...document.querySelectorAll("div")]
        .findLast(div => div.textContent.endsWith("Export"))?.click(), window.exported"""))
    names = [frame["name"] for frame in exported["shared"]["frames"]]
    weights = collections.Counter()
    for profile in exported["profiles"]:
        stack, since = [], 0
        for event in profile["events"]:
            if event["at"] > since and stack:
                weights[";".join(stack)] += event["at"] - since
            since = event["at"]
            stack = stack + [names[event["frame"]]] if event["type"] == "O" else stack[:-1]
    return weights


def main():
    with chromium() as page:
        page.call("Browser.setDownloadBehavior", behavior="deny")
        folded = stacks(page, "mixed.folded")
        assert folded.total() == 100 and folded["other;[cut:no-table];blend;? mix"] == 2, folded
        folded = stacks(page, "odd.folded")
        assert folded.total() == 55 and {stack.count(";") for stack in folded} == {3}, folded

        # It weighs a script's samples by the time between them, in seconds.
        script = stacks(page, "mixed.script")
        assert len(script) == 9 and "[cut:no-table];blend;? mix" in script, script
        assert abs(script["_start;main;parse;bsearch;compare"] - 0.040) < 0.001, script
        script = stacks(page, "odd.script")
        assert len(script) >= 9 and all(stack.count(";") in (2, 3) for stack in script), script


main()
