"""Driving an ordinary Firefox through Marionette, its own remote control.

Playwright needs commands that the extended support release does not have.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

# Any free port on the loopback interface, and no name is ever looked up.
PREFERENCES = 'user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);'
PATIENCE = 120  # seconds


def until(check):
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._send("NewSession")
        self._send("SetWindowRect", width=1280, height=900)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result and result.get("value")

    def open(self, path):
        self._send("Navigate", url=path.as_uri())

    def read(self, selector, expression="innerText"):
        """Wait until the first match has a true value for this expression, and return it."""
        script = f"return document.querySelector(arguments[0])?.{expression}"
        return until(lambda: self._send("ExecuteScript", script=script, args=[selector]))

    def _element(self, selector):
        self.read(selector, "tagName")
        return self._send("FindElement", using="css selector", value=selector)

    def click(self, selector):
        self._send("ElementClick", id=next(iter(self._element(selector).values())))

    def type(self, selector, text):
        self._send("ElementSendKeys", id=next(iter(self._element(selector).values())), text=text)

    def back(self):
        self._send("Back")

    def drag(self, selector, down, across):
        """Press so far below an element's middle, and move sideways. Both are in pixels."""
        steps = [
            {"type": "pointerMove", "origin": self._element(selector), "x": 0, "y": down},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": across, "y": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self._send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


@contextmanager
def firefox(program, profile):
    (profile / "user.js").write_text(PREFERENCES)
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = int(until(lambda: told.exists() and told.read_text()))
            with (
                socket.create_connection(("127.0.0.1", port), PATIENCE) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()
