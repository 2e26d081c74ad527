"""What `Rush` needs of a browser, done by WebKitGTK through its WebDriver. Playwright cannot drive a stock WebKit."""

import base64
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import requests

KEYS = {"\n": "\ue007", "Enter": "\ue007", "Control": "\ue009", "Shift": "\ue008"}
PATIENCE_SECONDS = 30


class Refused(Exception):
    pass


def _eventually(attempt):
    """WebDriver has no way to wait for something."""
    deadline, failure = time.monotonic() + PATIENCE_SECONDS, None
    while time.monotonic() < deadline:
        try:
            if found := attempt():
                return found
        except (Refused, requests.ConnectionError) as error:
            failure = error
        time.sleep(0.1)
    raise TimeoutError from failure


class WebKit:
    def __init__(self, driver_url):
        self.url = driver_url
        _eventually(lambda: self.call("GET", "/status"))
        wanted = {"alwaysMatch": {"unhandledPromptBehavior": "ignore"}}
        self.url += "/session/" + self.call("POST", "/session", capabilities=wanted)["sessionId"]
        self.call("POST", "/window/rect", width=1360, height=900)

    def call(self, method, path, **body):
        reply = requests.request(method, self.url + path, json=body if method == "POST" else None, timeout=90)
        if not reply.ok:
            raise Refused(reply.text)
        return reply.json()["value"]

    def add_cookies(self, url, cookies):
        self.go_to(f"{url}/offline")  # A cookie can be set only from a page of its site.
        for name, value in cookies.items():
            self.call("POST", "/cookie", cookie={"name": name, "value": value, "sameSite": "Lax"})

    def go_to(self, url):
        self.call("POST", "/url", url=url)

    def open_behind(self, url):
        front = self.call("GET", "/window")
        self.call("POST", "/window", handle=self.call("POST", "/window/new", type="tab")["handle"])
        self.go_to(url)
        self.call("POST", "/window", handle=front)

    def wait_for(self, function, *arguments):
        script = f"return ({function})(...arguments)"
        return _eventually(lambda: self.call("POST", "/execute/sync", script=script, args=arguments))

    def click(self, x, y, times):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")] * times
        self._act("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *presses])

    def type(self, text):
        self._act("key", [{"type": kind, "value": KEYS.get(key, key)} for key in text for kind in ("keyDown", "keyUp")])

    def hold(self, modifier, key):
        steps = [("keyDown", modifier), ("keyDown", key), ("keyUp", key), ("keyUp", modifier)]
        self._act("key", [{"type": kind, "value": KEYS.get(name, name)} for kind, name in steps])

    def save_screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("GET", "/screenshot")))

    def _act(self, device, actions):
        self.call("POST", "/actions", actions=[{"type": device, "id": device, "actions": actions}])


@contextmanager
def webkit(home, name):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    environment = {name: os.environ[name] for name in ("PATH", "DISPLAY", "XAUTHORITY") if name in os.environ}
    with subprocess.Popen(["WebKitWebDriver", f"--port={port}"], env=environment | {"HOME": str(home)}) as driver:
        try:
            browser = WebKit(f"http://127.0.0.1:{port}")
            try:
                yield browser
                if folder := os.environ.get("SHOTS"):
                    browser.save_screenshot(Path(folder) / f"{name}-webkit.png")
            finally:
                browser.call("DELETE", "")
        finally:
            driver.terminate()
