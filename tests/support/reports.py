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


def on_screen(sh, width, *argv, **env):
    """All that a command shows there, notes too. There is no pager or colour unless asked for."""
    return run_on_terminal(sh, width, argv, True, env)


def on_terminal(sh, width, *argv):
    return run_on_terminal(sh, width, ["opreport", *argv], False, {})


def run_on_terminal(sh, width, argv, with_notes, env):
    env = {**sh.env, "TERM": "xterm", "OPMUX_PAGER": "", "NO_COLOR": "1", **env}
    env = {name: value for name, value in env.items() if value is not None}
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    output = b""
    with subprocess.Popen(argv, cwd=sh.directory, env=env, stdout=terminal,
                          stderr=terminal if with_notes else subprocess.DEVNULL) as process:
        os.close(terminal)
        try:
            while chunk := os.read(screen, 4096):
                output += chunk
        except OSError:  # how a terminal says that its last writer has gone
            pass
    os.close(screen)
    assert process.returncode == 0, output
    return output.decode().splitlines()
