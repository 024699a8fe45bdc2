# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium, driven over its debugging pipe, with no host that it can reach."""

import contextlib
import json
import os
import pathlib
import subprocess
import tempfile
import time


class Browser:
    def __init__(self, commands, replies):
        self.commands, self.replies = commands, replies
        self.unread, self.events, self.last_id, self.session = b"", [], 0, None
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target,
                                 flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1400, height=800,
                  deviceScaleFactor=1, mobile=False)

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            assert more, "the browser has gone"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.last_id += 1
        session = {"sessionId": self.session} if self.session else {}
        request = {"id": self.last_id, "method": method, "params": params, **session}
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=pathlib.Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + 120
        while not (value := self.value(expression)):
            assert time.monotonic() < deadline, expression
            time.sleep(0.1)
        return value

    def text(self, selector):
        return self.value(f"document.querySelector('{selector}').textContent")

    def mouse(self, action, selector, across=0.5, down=8):
        box = self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1,
                  x=box["x"] + across * box["width"], y=box["y"] + down)

    def click(self, selector, across=0.5, down=8):
        for action in ("mouseMoved", "mousePressed", "mouseReleased"):
            self.mouse(action, selector, across, down)


@contextlib.contextmanager
def chromium():
    (their_commands, commands), (replies, their_replies) = os.pipe(), os.pipe()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # It wants the pipes as descriptors 3 and 4, and has no sandbox for root.
        process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
             "--headless", "--disable-gpu", "--remote-debugging-pipe", "--no-proxy-server",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={home}", *(["--no-sandbox"] if os.geteuid() == 0 else [])],
            stdin=their_commands, stdout=their_replies)
        os.close(their_commands)
        os.close(their_replies)
        try:
            yield Browser(commands, replies)
        finally:
            process.terminate()
            process.wait()
