# SPDX-License-Identifier: GPL-2.0
"""Drive headless Chromium through its DevTools pipe, which opens no port."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
PATIENCE_S = 180


class Browser:
    def __init__(self):
        program = (os.environ.get("CHROMIUM") or shutil.which("chromium")
                   or shutil.which("chromium-browser"))
        assert program, "chromium is missing; run scripts/setup"
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # It reads descriptor 3, and writes 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program,
             *FLAGS,
             *(["--no-sandbox"] if os.geteuid() == 0 else []),
             "--remote-debugging-pipe", f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, bufsize=0)
        self.unread, self.events = b"", []
        self.last_id, self.session = 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True,
                                 **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1240, 900)

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        self.process.stdout.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            pipe = self.process.stdout
            assert select.select([pipe], [], [], PATIENCE_S)[0], "no answer"
            data = pipe.read(1 << 20)
            assert data, "chromium has ended"
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.last_id += 1
        self.process.stdin.write(json.dumps({
            "id": self.last_id, "method": method, "params": params,
            **self.session}).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width,
                  height=height, deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path):
        self.events.clear()
        self.url = Path(path).resolve().as_uri()
        self.call("Page.navigate", url=self.url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def seen(self, *methods):
        return [event["params"] for event in self.events
                if event["method"] in methods]

    def complaints(self):
        """Console messages, exceptions, dialogs, and requests for more."""
        self.evaluate("new Promise(done => setTimeout(done))")
        return [*self.seen("Log.entryAdded", "Runtime.consoleAPICalled",
                           "Runtime.exceptionThrown",
                           "Page.javascriptDialogOpening"),
                *(event for event in self.seen("Network.requestWillBeSent")
                  if event["request"]["url"] not in (self.url, "data:,"))]

    def evaluate(self, code):
        result = self.call("Runtime.evaluate", expression=code,
                           returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector, code="one.textContent"):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".map(one => {code})")

    def first(self, selector, code="one.textContent"):
        return self.evaluate(
            f"(one => {code})(document.querySelector({json.dumps(selector)}))")

    def rows(self, selector):
        return self.each(f"{selector} tbody tr",
                         "[...one.cells].map(cell => cell.textContent)")

    def focus(self, selector):
        self.first(selector, "one.focus()")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEY_CODES else key)
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0),
                          text=text if kind == "keyDown" else "")
        self.evaluate("new Promise(done => setTimeout(done))")

    def paste(self):
        self.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])

    def choose(self, selector, index):
        self.first(selector, f"(one.selectedIndex = {index}, "
                             "one.dispatchEvent(new Event('change')))")

    def boxes(self, selector):
        """Where those that are drawn lie on the screen."""
        return [box for box in self.each(
            selector, "one.getBoundingClientRect().toJSON()") if box["width"]]

    def middle(self, selector):
        self.first(selector,
                   "one.scrollIntoView({block: 'center', inline: 'center'})")
        box = self.first(selector, "one.getClientRects()[0].toJSON()")
        return {"x": box["x"] + box["width"] / 2,
                "y": box["y"] + box["height"] / 2}

    def point(self, selector):
        self.call("Input.dispatchMouseEvent", type="mouseMoved",
                  **self.middle(selector))

    def click(self, selector):
        place = self.middle(selector)
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left",
                      clickCount=1, **place)
        self.evaluate("new Promise(done => setTimeout(done))")

    def tap(self, selector):
        """A finger, unlike a mouse, does not move before it presses."""
        self.call("Input.dispatchTouchEvent", type="touchStart",
                  touchPoints=[self.middle(selector)])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.evaluate("new Promise(done => requestAnimationFrame("
                      "() => setTimeout(done)))")

    def screenshot(self, path, top=0, height=None):
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {"x": 0, "y": top, "width": size["width"], "scale": 1,
                "height": min(height or size["height"], size["height"] - top)}
        Path(path).write_bytes(base64.b64decode(self.call(
            "Page.captureScreenshot", clip=clip,
            captureBeyondViewport=True)["data"]))
