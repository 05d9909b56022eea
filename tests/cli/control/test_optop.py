# SPDX-License-Identifier: GPL-2.0-or-later
"""optop, as text and on a pseudo-terminal whose screen tmux keeps."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from harness import program
from privileges import IS_ROOT

PATIENCE = 30
QUICK = ["--event=page-faults:10:0:0:1,cpu-clock:u", "--delay=200ms"]
needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is missing")


def eventually(probe):
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()) and time.monotonic() < deadline:
        time.sleep(0.03)
    return found


@pytest.fixture
def scratch(sh, tmp_path):
    (tmp_path / "tmp").mkdir()
    sh.env.update(TMPDIR=str(tmp_path / "tmp"), LC_ALL="C.UTF-8", TERM="xterm")
    return tmp_path / "tmp"


@pytest.fixture
def faulting(tmp_path):
    """Its faults are 50% in fault_50(), 30% in fault_30() and 20% in fault_20()."""
    path = shutil.copy(program("faults"), tmp_path / "é\x1b[2J\udcff")
    with subprocess.Popen([path, "400000000"], stdout=subprocess.DEVNULL) as process:
        yield process
        process.kill()


class Screen:
    def __init__(self, sh):
        self.sh = sh

    def tmux(self, *argv, **options):
        return self.sh.run("tmux", "-u", "-f", os.devnull, "-S", "tmux", *argv, **options).stdout

    def start(self, *argv):
        self.tmux("new-session", "-d", "-x", 120, "-y", 20, "optop", *argv)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, pattern):
        found = eventually(lambda: re.search(pattern, self.text(), re.MULTILINE))
        assert found, self.text()
        return found


@pytest.fixture
def screen(sh, scratch):
    screen = Screen(sh)
    yield screen
    screen.tmux("kill-server", status=None)
    assert eventually(lambda: not list(scratch.glob("optop-*")))


def last_frame(text):
    lines = text.strip().split("\n\n")[-1].splitlines()[1:]
    return [re.split(r"  +", line.strip()) for line in lines if not line.startswith("warning:")]


def test_batch_gives_the_known_shares_and_leaves_nothing(sh, scratch, faulting, tmp_path):
    before = set(tmp_path.rglob("*"))
    text = sh.run("optop", f"--pid={faulting.pid}", *QUICK, "--frames=4").stdout
    headings, totals, *rows = last_frame(text)

    assert len(re.findall("^optop: ", text, re.MULTILINE)) == 4
    assert headings[:5] == ["share", "page-faults", "95%", "cpu-clock", "95%"]
    assert [row[-1] for row in rows[:3]] == ["fault_50", "fault_30", "fault_20"]
    assert [float(row[0][:-1]) for row in rows[:3]] == pytest.approx([50, 30, 20], abs=6)
    assert rows[0][-2] == r"é\x1b[2J\xff"
    assert set(tmp_path.rglob("*")) == before


def test_batch_sorts_by_a_metric_and_filters(sh, scratch, faulting):
    text = sh.run("optop", f"--pid={faulting.pid}", *QUICK, "-n", 3, "--filter=FAULT_",
                  "--metric=rare=1000000/faults", "--sort=rare").stdout
    assert [row[-1] for row in last_frame(text)[2:]] == ["fault_20", "fault_30", "fault_50"]


def test_batch_ends_with_its_process(sh, scratch):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as cat, subprocess.Popen(
            ["optop", "--batch", f"--pid={cat.pid}", *QUICK], env=sh.env,
            stdout=subprocess.PIPE) as top:
        assert top.stdout.readline().startswith(b"optop: ")
        cat.stdin.close()
        assert top.wait(PATIENCE) == 0
    assert not list(scratch.iterdir())


@pytest.mark.skipif(not IS_ROOT, reason="the daemon needs root")
def test_shows_the_daemons_data(sh, scratch, daemon, faulting):
    daemon.start()
    text = sh.run("optop", "--by=process", "--delay=500ms", "--frames=5", "--lines=0").stdout
    assert text.split("\n\n")[-2].splitlines()[0].endswith(str(daemon.dir))
    assert [str(faulting.pid), r"é\x1b[2J\xff"] in [row[-2:] for row in last_frame(text)]


@pytest.mark.parametrize("argv, cause", [
    ([], "--batch"), (["-b", "--delay=0"], "--delay"), (["-b", "--by=cpu"], "--by"),
    (["-n", "x"], "--frames"), (["-b", "ls"], "'ls'"), (["-b", "--pid=2147483647"], "no process"),
    (["-b", "--session-dir=.", "-e", "faults"], "--session-dir"),
    (["-b", "--session-dir=."], "nothing records"),
    (["-b", "--pid=BUSY", "-e", "nonsense"], "nonsense"),
    (["-b", "--pid=BUSY", *QUICK, "--sort=nonsense"], "use one of page-faults, cpu-clock"),
])
def test_refuses(sh, scratch, faulting, argv, cause):
    assert cause in sh.refused("optop", *(word.replace("BUSY", str(faulting.pid)) for word in argv))
    assert not list(scratch.iterdir())


@needs_tmux
def test_keys(sh, screen, faulting):
    screen.start(f"--pid={faulting.pid}", *QUICK)
    screen.shows(r"\(total\)\n.*é\\x1b\[2J\\xff +fault_50\n.*fault_30\n.*fault_20$")
    screen.press("?")
    screen.shows("save these seconds")
    screen.press("?", "Right")
    screen.shows("share +cpu-clock")
    screen.press("e", "Up", "Enter")
    screen.shows("share +page-faults")
    screen.press("/", "_3x", "BSpace", "Enter")
    screen.shows(r"\(total\)\n.*fault_30\n\n")
    screen.press("Enter")
    screen.shows(r"callers of fault_30(.*\n)+.*   main$")
    screen.press("p")
    screen.shows(rf"{faulting.pid} +é\\x1b\[2J\\xff$")
    screen.press("Enter")
    screen.shows(r"functions of é(.*\n)+.*fault_50$")
    for width, height in ((3, 2), (60, 6), (150, 30)):
        screen.tmux("resize-window", "-x", width, "-y", height)
    screen.shows(r"\A(.*\n){29}\? keys")
    screen.press("q")
    assert eventually(lambda: not screen.tmux("list-sessions", status=None))


@needs_tmux
def test_saves_the_paused_seconds(sh, screen, faulting):
    screen.start(f"--pid={faulting.pid}", *QUICK, "--window=1s")
    screen.shows("fault_50")
    time.sleep(2)
    screen.press("Space")
    total = r"\[paused\].*\n.*\n +- +([\d,]+) "
    shown = int(screen.shows(total)[1].replace(",", ""))
    time.sleep(1)
    screen.press("p")
    screen.shows("pid +process")
    assert int(screen.shows(total)[1].replace(",", "")) == pytest.approx(shown, rel=0.02)

    screen.press("s")
    report = sh.report("-l", screen.shows(r"session:\S+")[0])
    assert report["complete"]
    assert 0.98 * shown < report["events"][0]["estimate"] < 2 * shown
    assert report["symbols"][0]["symbol"] == "fault_50"


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@pytest.mark.parametrize("victim, number, status", [
    ("optop", signal.SIGINT, 0), ("optop", signal.SIGTERM, 0), ("optop", signal.SIGKILL, -9),
    ("optop-recorder", signal.SIGKILL, 1),
])
def test_restores_and_removes_however_it_ends(sh, scratch, faulting, victim, number, status):
    master, slave = pty.openpty()
    modes, seen = termios.tcgetattr(slave), bytearray()

    def wrote(text):
        while select.select([master], [], [], 0)[0]:
            seen.extend(os.read(master, 65536))
        return text in seen

    with subprocess.Popen(["optop", f"--pid={faulting.pid}", *QUICK], env=sh.env, stdin=slave,
                          stdout=slave, stderr=slave) as top:
        try:
            assert eventually(lambda: wrote(b"fault_"))
            assert termios.tcgetattr(slave) != modes and list(scratch.iterdir())
            children = sh.run("ps", "-o", "pid=", "--ppid", top.pid).stdout.split()
            pids = [top.pid, *map(int, children)]
            named = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in pids}
            os.kill(named[victim], number)
            assert top.wait(PATIENCE) == status
        finally:
            top.kill()
    assert eventually(lambda: all(map(is_gone, pids)))
    assert wrote(b"\x1b[?1049l") and termios.tcgetattr(slave) == modes
    assert not list(scratch.iterdir())
    os.close(master)
    os.close(slave)
