# SPDX-License-Identifier: GPL-2.0-or-later
"""Ways to read what opreport says."""

import csv
import fcntl
import io
import os
import pty
import struct
import subprocess
import termios


def text(sh, *argv):
    return sh.run("opreport", *argv).stdout


def records(sh, *argv):
    return list(csv.DictReader(io.StringIO(text(sh, "--format=csv", *argv))))


def symbols(sh, *argv):
    return [row["symbol"] for row in sh.report("-l", *argv)["symbols"]]


def on_terminal(sh, width, *argv):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    output = b""
    with subprocess.Popen(["opreport", *argv], cwd=sh.directory, env=sh.env, stdout=terminal,
                          stderr=subprocess.DEVNULL) as process:
        os.close(terminal)
        try:
            while chunk := os.read(screen, 4096):
                output += chunk
        except OSError:  # how a terminal says that its last writer has gone
            pass
    os.close(screen)
    assert process.returncode == 0
    return output.decode().splitlines()
