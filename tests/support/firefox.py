# SPDX-License-Identifier: GPL-2.0-or-later
"""Headless Firefox. Debian has no geckodriver, so this speaks the browser's own Marionette."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

PROGRAM = shutil.which("firefox-esr")
PATIENCE_S = 120
PREFERENCES = {
    "marionette.port": 0,  # any that is free
    "devtools.console.stdout.content": True,
    # It then reaches no server of its makers.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
    """Its methods have the names of Selenium's."""

    def __init__(self, directory: Path) -> None:
        assert PROGRAM
        self.directory = directory
        (directory / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        with open(directory / "log", "w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", directory],
                env={"PATH": os.environ["PATH"], "HOME": str(directory)},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def connect(self) -> None:
        port, deadline = self.directory / "MarionetteActivePort", time.monotonic() + PATIENCE_S
        while not port.exists() or not port.read_text():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE_S) as peer:
            self.stream = peer.makefile("rwb")
        self.receive()
        self.call("NewSession")
        self.call("SetWindowRect", width=1440, height=1000)

    def receive(self) -> Any:
        """A message is its length, a colon, and JSON."""
        length = b""
        while (digit := self.stream.read(1)) != b":":
            assert digit, self.log()
            length += digit
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **parameters: Any) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def get(self, url: str) -> None:
        self.call("Navigate", url=url)

    def back(self) -> None:
        self.call("Back")

    def refresh(self) -> None:
        self.call("Refresh")

    def execute_script(self, script: str, *arguments: Any) -> Any:
        return self.call("ExecuteScript", script=script, args=arguments)["value"]

    def execute(self, command: str, parameters: Any) -> None:
        self.call({"actions": "PerformActions"}[command], **parameters)

    def log(self) -> str:
        return (self.directory / "log").read_text(errors="replace")

    def errors(self) -> list[str]:
        """Those of pages, and not of the browser itself."""
        return [line for line in self.log().splitlines() if "JavaScript error: file:" in line]

    def quit(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE_S)
