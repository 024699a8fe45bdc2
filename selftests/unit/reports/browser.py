# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium and Firefox, with real input. Run it where no other host can be reached."""

import base64
import contextlib
import json
import os
import pathlib
import subprocess
import tempfile
import time

import websocket

# By name: the code that Chromium wants, and the character that WebDriver does.
KEYS = {"Tab": (9, "\ue004"), "Enter": (13, "\ue006"), "Escape": (27, "\ue00c"),
        "ArrowLeft": (37, "\ue012"), "ArrowUp": (38, "\ue013"), "ArrowRight": (39, "\ue014"),
        "ArrowDown": (40, "\ue015"), "Shift": (16, "\ue008"), "Control": (17, "\ue009")}


def url_of(path):
    return path if ":" in path else pathlib.Path(path).resolve().as_uri()


class Browser:
    """What the two have in common. Both speak JSON, in commands, replies and events."""

    def __init__(self):
        self.events, self.last_id = [], 0

    def receive(self):
        self.events.append(json.loads(self.read()))
        return self.events[-1]

    def call(self, method, **params):
        self.last_id += 1
        self.write({"id": self.last_id, "method": method, "params": params})
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def wait_for(self, expression):
        deadline = time.monotonic() + 60
        while not (value := self.value(expression)):
            assert time.monotonic() < deadline, expression
            time.sleep(0.02)
        return value

    def settle(self):
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def of(self, selector, rest):
        return self.value(f"document.querySelector({json.dumps(selector)}).{rest}")

    def text(self, selector):
        return self.of(selector, "textContent")

    def point(self, selector, across, down):
        box = self.of(selector, "getBoundingClientRect().toJSON()")
        return round(box["x"] + across * box["width"]), round(box["y"] + down)

    def click(self, selector, across=0.5, down=8):
        self.drag(*[self.point(selector, across, down)] * 2)
        self.settle()

    def type(self, text):
        for character in text:
            self.press(character)

    def screenshot(self, path):
        pathlib.Path(path).write_bytes(base64.b64decode(self.capture()["data"]))


class Chromium(Browser):
    name = "chromium"

    def __init__(self, commands, replies, dark):
        super().__init__()
        self.commands, self.replies, self.unread, self.session = commands, replies, b"", {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.resize(1400, 800)

    def read(self):
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            assert more, "the browser has gone"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return message

    def write(self, request):
        os.write(self.commands, json.dumps(request | self.session).encode() + b"\0")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def load(self, method, **params):
        loads = len(self.seen("Page.loadEventFired"))
        self.call(method, **params)
        while len(self.seen("Page.loadEventFired")) == loads:
            self.receive()

    def open(self, path):
        self.load("Page.navigate", url=url_of(path))

    def reload(self):
        self.load("Page.reload")

    def travel(self, steps):
        history = self.call("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] + steps]
        self.events = [event for event in self.events if "avigated" not in event.get("method", "")]
        self.call("Page.navigateToHistoryEntry", entryId=entry["id"])
        while not self.seen("Page.frameNavigated") + self.seen("Page.navigatedWithinDocument"):
            self.receive()

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def drag(self, start, end):
        for action, (x, y) in (("mouseMoved", start), ("mousePressed", start),
                               ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1,
                      x=x, y=y)

    def press(self, key, modifier=None):
        text = "" if modifier == "Control" else {"Enter": "\r"}.get(key, key * (len(key) == 1))
        code = KEYS[key][0] if key in KEYS else ord(key.upper()) * key.isalnum()
        for action in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=action, key=key, text=text,
                      windowsVirtualKeyCode=code,
                      modifiers={None: 0, "Control": 2, "Shift": 8}[modifier])

    def capture(self):
        return self.call("Page.captureScreenshot")

    def complaints(self):
        requests = [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]
        return [url for url in requests if not url.startswith(("file:", "data:"))] + [
            event for method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                                 "Log.entryAdded", "Page.javascriptDialogOpening")
            for event in self.seen(method)]


class Firefox(Browser):
    name = "firefox"

    def __init__(self, port):
        super().__init__()
        self.socket = websocket.create_connection(f"ws://127.0.0.1:{port}/session",
                                                  suppress_origin=True, http_no_proxy=["*"])
        self.call("session.new", capabilities={})
        self.call("session.subscribe",
                  events=["log.entryAdded", "browsingContext.userPromptOpened"])
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.resize(1400, 800)

    def read(self):
        return self.socket.recv()

    def write(self, request):
        self.socket.send(json.dumps(request))

    def in_tab(self, method, **params):
        return self.call(method, context=self.context, **params)

    def resize(self, width, height):
        self.in_tab("browsingContext.setViewport", viewport={"width": width, "height": height})

    def open(self, path):
        self.in_tab("browsingContext.navigate", url=url_of(path), wait="complete")

    def reload(self):
        self.in_tab("browsingContext.reload", wait="complete")

    def travel(self, steps):
        self.in_tab("browsingContext.traverseHistory", delta=steps)

    def value(self, expression):
        reply = self.call("script.evaluate", target={"context": self.context}, awaitPromise=True,
                          expression=f"Promise.resolve({expression}).then(JSON.stringify)")
        assert reply["type"] == "success", reply
        return json.loads(reply["result"].get("value", "null"))

    def act(self, kind, actions):
        self.in_tab("input.performActions",
                    actions=[{"type": kind, "id": kind, "actions": actions}])

    def drag(self, start, end):
        self.act("pointer", [action for (x, y), button in ((start, "Down"), (end, "Up"))
                             for action in ({"type": "pointerMove", "x": x, "y": y},
                                            {"type": f"pointer{button}", "button": 0})])

    def press(self, key, modifier=None):
        values = [KEYS.get(name, (0, name))[1] for name in (modifier, key) if name]
        self.act("key", [{"type": "keyDown", "value": value} for value in values] +
                 [{"type": "keyUp", "value": value} for value in reversed(values)])

    def capture(self):
        return self.in_tab("browsingContext.captureScreenshot")

    def complaints(self):
        return self.seen("log.entryAdded") + self.seen("browsingContext.userPromptOpened")


@contextlib.contextmanager
def running(command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def chromium(dark=False):
    (their_commands, commands), (replies, their_replies) = os.pipe(), os.pipe()
    # It wants the pipes as descriptors 3 and 4, and has no sandbox for root.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, running(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
             "--headless", "--disable-gpu", "--remote-debugging-pipe", "--no-proxy-server",
             "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
             f"--user-data-dir={home}", *(["--no-sandbox"] if os.geteuid() == 0 else [])],
            stdin=their_commands, stdout=their_replies):
        os.close(their_commands)
        os.close(their_replies)
        yield Chromium(commands, replies, dark)


@contextlib.contextmanager
def firefox(dark=False):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        pathlib.Path(home, "user.js").write_text(
            f'user_pref("layout.css.prefers-color-scheme.content-override", {int(not dark)});\n'
            'user_pref("network.proxy.type", 0);\n')
        with running(["firefox-esr", "--headless", "--no-remote", "--profile", home,
                      "--remote-debugging-port", "0"], env={**os.environ, "HOME": home},
                     stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            line = next(line for line in process.stderr if "BiDi listening" in line)
            process.stderr.close()
            yield Firefox(int(line.rsplit(":", 1)[1]))
