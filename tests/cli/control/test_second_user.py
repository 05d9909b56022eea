# SPDX-License-Identifier: GPL-2.0-or-later
"""Root works in directories where another user has left things, and neither obeys nor waits."""

import ctypes
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager

import pytest

from daemon_harness import EVENT
from harness import ROOT, program

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs two users")

STRANGER, NEIGHBOUR = 1234567, 1234568  # no account has these
SECRET = "a-secret-of-roots"
KINDS = ["link", "directory link", "dangling link", "hard link", "fifo", "file", "directory"]
SESSION_NAMES = [
    "", "lock", "opd_socket", "complete_dump", "samples", "samples/oprofiled.log",
    "samples/current", "samples/previous", "samples/saved", "samples/current/run-000001.opmux",
    "samples/current/.opmux-draft-1", "samples/previous/run-000001.opmux"]
STATE_NAMES = ["", "daemonrc", "daemonrc_new", "daemonrc.draft", "daemonrc.lock", "daemon.pid"]

IN_ACCESS, IN_MODIFY = 1, 2


@contextmanager
def as_stranger():
    os.seteuid(STRANGER)
    try:
        yield
    finally:
        os.seteuid(0)


def masks(events):
    while events:
        _, mask, _, length = struct.unpack_from("iIII", events)
        yield mask
        events = events[16 + length:]


class Scene:
    """A directory that all can write to, beside a vault of root's that looks like a session."""

    def __init__(self, sh, top):
        self.sh, self.top, self.vault = sh, top, top / "vault"
        self.session, self.state = top / "session", top / "state"
        self.secret = self.vault / "lock"
        self.text = f"# {SECRET}\nCALLGRAPH=77\nSESSION_DIR={self.vault}\n"
        self.vault.mkdir(0o700)
        for name in ("lock", "daemonrc", "run-000001.opmux", "samples/current/run-000001.opmux"):
            (self.vault / name).parent.mkdir(parents=True, exist_ok=True)
            (self.vault / name).write_text(self.text)
        sh.env["OPROFILE_STATE_DIR"] = str(self.state)
        sh.env.pop("SUDO_UID", None)

    def plant(self, kind, path):
        for parent in reversed(path.relative_to(self.top).parents):
            (self.top / parent).mkdir(exist_ok=True)
            (self.top / parent).chmod(0o777)
        if kind == "hard link":  # as any user may, unless fs.protected_hardlinks is set
            os.link(self.secret, path)
            return
        with as_stranger():
            {"link": lambda: path.symlink_to(self.secret),
             "directory link": lambda: path.symlink_to(self.vault),
             "dangling link": lambda: path.symlink_to(self.vault / "new"),
             "fifo": lambda: os.mkfifo(path),
             "file": lambda: path.write_text(self.text),
             "directory": path.mkdir}[kind]()

    def inventory(self):
        return {path: (status.st_mode, status.st_uid, status.st_gid, status.st_mtime_ns)
                for path in [self.vault, *self.vault.rglob("*")] for status in [path.stat()]}

    @contextmanager
    def guarding(self, planted):
        """Nothing in the vault may change or be read, and the planted file is not used either."""
        libc = ctypes.CDLL(None)
        before = self.inventory()
        with open(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb", 0) as events:
            for path in [*before, *([planted] if planted.is_file() else [])]:
                assert libc.inotify_add_watch(
                    events.fileno(), bytes(path), IN_ACCESS | IN_MODIFY) > 0
            yield
            # A planted file may be removed, and that is an event too.
            assert not any(mask & (IN_ACCESS | IN_MODIFY) for mask in masks(events.read(4096)))
        assert self.inventory() == before

    def run(self, name, *argv):
        result = self.sh.run(name, f"--session-dir={self.session}", *argv, status=None)
        assert result.returncode in (0, 1), result.stderr
        assert "depth: 77" not in result.stdout and SECRET not in result.stdout + result.stderr
        return result.returncode == 0

    def use_daemon(self):
        try:
            if self.run("opcontrol", EVENT, "--start"):
                self.run("opcontrol", "--dump")
            self.run("opcontrol", "--status")
        finally:
            self.run("opcontrol", "--shutdown")

    def clear(self):
        for path in (self.session, self.state):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


@pytest.fixture
def scene(sh, nobody, daemon):
    yield Scene(sh, nobody.directory)
    sh.env["OPROFILE_STATE_DIR"] = str(daemon.state)


@pytest.mark.parametrize("name", SESSION_NAMES)
def test_what_is_planted_in_a_session_directory(scene, name):
    at_top = name in SESSION_NAMES[:6]
    steps = [lambda: scene.run("opreport"), lambda: scene.run("opcontrol", "--reset"),
             lambda: scene.run("opcontrol", "--save=saved"),
             scene.use_daemon if at_top else lambda: scene.run(
                 "opcontrol", EVENT, "--system-wide", "--", "true")]
    for kind in KINDS:
        scene.plant(kind, scene.session / name)
        if name.startswith(("samples/previous", "samples/saved")):
            (scene.session / "samples/current").mkdir()
            (scene.session / "samples/current/run-000001.opmux").touch()
        with scene.guarding(scene.session / name):
            # A step may remove what was planted, so they take turns to be the first.
            for step in steps:
                step()
        steps.append(steps.pop(0))
        scene.clear()


@pytest.mark.parametrize("name", STATE_NAMES)
def test_what_is_planted_in_the_state_directory(scene, name):
    for kind in KINDS:
        scene.plant(kind, scene.state / name)
        with scene.guarding(scene.state / name):
            scene.run("opcontrol", "--status")
            scene.run("opcontrol", "--setup")
            scene.run("opcontrol", "--status")
        scene.clear()


def test_a_link_is_followed_only_if_it_is_roots_or_of_the_user_who_ran_sudo(scene, sh):
    argv = ("opcontrol", EVENT, f"--session-dir={scene.top}/mine/below", "--", "true")
    scene.plant("directory link", scene.top / "theirs")
    (scene.top / "mine").symlink_to("theirs")
    assert "another user's link" in sh.refused(*argv)
    assert not (scene.vault / "below").exists()
    sh.run("env", f"SUDO_UID={STRANGER}", *argv)
    assert (scene.vault / "below/samples/current").exists()


def test_a_directory_left_in_a_shared_place_is_refused(scene, sh):
    scene.plant("directory", scene.session)
    assert f"user {STRANGER}" in sh.refused(
        "opcontrol", f"--session-dir={scene.session}", "--", "true")


def test_directories_that_are_swapped_under_the_daemon(scene):
    scene.plant("fifo", scene.session / "samples/unrelated")
    assert scene.run("opcontrol", EVENT, "--start")
    try:
        for name in ("samples/current", "samples"):
            (scene.session / name).rename(scene.session / f"{name}.moved")
            scene.plant("directory link", scene.session / name)
            with scene.guarding(scene.session / name):
                for action in ("--dump", "--reset", "--save=saved", "--start"):
                    scene.run("opcontrol", action)
    finally:
        scene.run("opcontrol", "--shutdown")


def test_a_readers_locks_keep_nobody_waiting(scene):
    assert scene.run("opcontrol", "--setup")
    scene.session.mkdir()
    (scene.session / "lock").write_text("1\n")
    with as_stranger():
        directory, stale = (os.open(path, os.O_RDONLY)
                            for path in (scene.state, scene.session / "lock"))
        assert not os.access(scene.state / "daemonrc.lock", os.R_OK, effective_ids=True)
    fcntl.flock(directory, fcntl.LOCK_EX)
    fcntl.lockf(stale, fcntl.LOCK_SH)
    assert scene.run("opcontrol", EVENT, "--start") and scene.run("opcontrol", "--shutdown")
    os.close(directory)
    os.close(stale)


def test_a_planted_socket_is_not_taken_for_the_daemon(scene, sh):
    scene.plant("file", scene.session / "lock")
    with as_stranger(), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as false, \
            open(scene.session / "lock", "w") as lock:
        false.bind(str(scene.session / "opd_socket"))
        false.listen()
        print(1 << 30, file=lock, flush=True)
        fcntl.lockf(lock, fcntl.LOCK_EX)
        os.seteuid(0)
        status = sh.run("opcontrol", "--status", f"--session-dir={scene.session}").stdout
    assert status.startswith("Daemon not running")


@pytest.mark.parametrize("plant", [
    'ln -s "$0" $map', 'ln "$0" $map', "mkfifo $map", 'mv "$0" $map'],
    ids=["link", "hard link", "fifo", "root's alone"])
def test_what_is_planted_as_a_jit_map(nobody, sh, plant):
    """The secret would name all code. It is new enough, and only root can read it."""
    if sh.run("unshare", "-m", "true", status=None).returncode:
        pytest.skip("no mount namespaces")
    top = nobody.directory
    sh.run("cc", "-O1", "-DHOT=alpha", "-o", top / "a", ROOT / "tests/programs/named_code.c",
           "-ldl")
    script = f"""map=/tmp/perf-$$.map; umask 77
        echo 0 7fffffffffffffff {SECRET} >"$0"; touch -d tomorrow "$0"; {plant}
        exec setpriv --reuid={STRANGER} /tmp/a jit unlisted"""
    # The directory stands in for /tmp.
    sh.run("unshare", "-m", "sh", "-c", 'mount --bind "$0" /tmp && exec "$@"', top,
           "/tmp/bin/opcontrol", "--event=cpu-clock:1000000:0:0:1", "--",
           "sh", "-ec", script, "/tmp/secret")
    report = sh.run("opreport", "-l")
    assert SECRET not in report.stdout and "was ignored; it must be" in report.stderr


OFFER = """
import os, socket, struct, sys
for fd in map(int, sys.argv[1:]):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as call:
        call.connect(os.environ["OPMARK_SOCKET"].replace("@", "\\0"))
        socket.send_fds(call, [struct.pack("QII", 0x006b72616d706f89, 1, 0)], [fd])
"""


def test_what_is_offered_as_an_arena(scene, sh, daemon):
    scene.plant("fifo", scene.top / "fifo")
    fds = [os.open(scene.secret, os.O_RDWR), os.open(scene.secret, os.O_PATH),
           os.open(scene.vault, os.O_RDONLY), os.open(scene.top / "fifo", os.O_RDWR),
           os.memfd_create("opmark")]
    with scene.guarding(scene.secret), subprocess.Popen(
            ["cat"], stdin=subprocess.PIPE, pass_fds=fds, user=STRANGER):
        daemon.start()
        sh.run(sys.executable, "-c", OFFER, *fds, pass_fds=fds, user=STRANGER)
        daemon("--shutdown")
    for fd in fds:
        os.close(fd)
    report = sh.report(f"--session-dir={daemon.dir}")
    assert report["complete"] and "marks of process" in json.dumps(report)


def test_a_strangers_marks_leave_room_for_everyone_else(sh, nobody, daemon):
    marker = shutil.copy(program("marker"), nobody.directory)
    daemon.start("--max-size=4M")
    sh.run(marker, "begin=early", "end=early", user=STRANGER)
    for _ in range(12):
        sh.run(marker, "events=250000", user=STRANGER)
    daemon("--dump")
    sh.run(marker, "begin=late", "end=late", user=STRANGER)
    sh.run(marker, "begin=neighbours", "end=neighbours", user=NEIGHBOUR)
    sh.run(marker, "begin=roots", "end=roots")
    daemon("--dump")
    assert daemon("--status").startswith("Daemon running")
    marks = sh.run("opreport", "--marks", f"--session-dir={daemon.dir}")
    assert {"early", "late", "neighbours", "roots"} - set(marks.stdout.split()) == {"late"}
    assert f"user {STRANGER} has used up" in marks.stderr


def test_a_request_that_is_slow_to_close_does_not_stall_the_daemon(scene):
    assert scene.run("opcontrol", EVENT, "--start")
    try:
        with socket.create_server(("127.0.0.1", 0)) as deaf:
            pid = int((scene.session / "lock").read_text())
            os.kill(pid, signal.SIGSTOP)
            try:
                pass_lingering_socket(scene.session / "opd_socket", deaf)
            finally:
                os.kill(pid, signal.SIGCONT)
            assert scene.run("opcontrol", "--dump")
    finally:
        scene.run("opcontrol", "--shutdown")


def pass_lingering_socket(path, deaf):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as call, \
            socket.create_connection(deaf.getsockname()) as slow:
        with as_stranger():
            call.connect(str(path))
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 9999))
        slow.send(bytes(1 << 25), socket.MSG_DONTWAIT)
        socket.send_fds(call, [b"?"], [slow.fileno()])
