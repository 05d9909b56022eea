# SPDX-License-Identifier: GPL-2.0-or-later
"""What opcontrol records of a program whose marks are known."""

import json
import os
import shutil
import signal
import socket
import statistics
import struct
import subprocess
from collections import defaultdict, namedtuple
from contextlib import contextmanager

import pytest

from harness import TIMEOUT, program

MARKER = program("marker")
RING_EVENTS = 1 << 18
KINDS = ["event", "begin", "end", "sync", "loss", "name", "reset"]
RESET = ("reset", 0)

Mark = namedtuple("Mark", "kind time pid tid stream value name")


class Running:
    """A process that stops at each of the marker's "wait" steps."""

    def __init__(self, sh, argv, env):
        self.process = subprocess.Popen(
            [str(word) for word in argv], cwd=sh.directory, env={**sh.env, **env}, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def gate(self):
        return self.process.stdout.readline().strip()

    def step(self):
        print(file=self.process.stdin, flush=True)
        return self.gate()

    @contextmanager
    def stopped(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        yield
        self.process.send_signal(signal.SIGCONT)

    def finish(self):
        errors = self.process.communicate(timeout=TIMEOUT)[1]
        assert self.process.returncode == 0, errors
        return " ".join(errors.split())


@pytest.fixture
def spawn(sh):
    started = []

    def start(*argv, **env):
        started.append(Running(sh, argv, env))
        return started[-1]

    yield start
    for running in started:
        with running.process:
            running.process.kill()


@pytest.fixture
def daemon(sh):
    probe = sh.run("opcontrol", "--system-wide", "--", "true", status=None)
    if "perf_event_paranoid" in probe.stderr and probe.returncode:
        pytest.skip("no permission to profile the whole system")
    shutil.rmtree(sh.directory / "oprofile_data")

    def act(*argv):
        return sh.run("opcontrol", "--session-dir=oprofile_data", *argv)

    yield act
    act("--shutdown")


def run_marker(sh, *steps, settings=()):
    return sh.record(settings, MARKER, *steps)


def marks(sh, pid=None):
    """The session's marks as they are stored, with the kinds that no report lists."""
    lines = sh.run(program("stored_marks"), "oprofile_data/samples/current").stdout.splitlines()
    found = (Mark(KINDS[int(kind)], *map(int, numbers), name)
             for kind, *numbers, name in (line.split("\t") for line in lines))
    return [mark for mark in found if pid in (None, mark.pid)]


def values(found, kind="event"):
    return [mark.value for mark in found if mark.kind == kind]


def story(found):
    return [(mark.kind, mark.name or mark.value) for mark in found]


def by_thread(found):
    threads = defaultdict(list)
    for mark in found:
        threads[mark.pid, mark.tid].append(mark)
    return threads


@contextmanager
def another_user():
    if os.geteuid():
        pytest.skip("needs two users")
    os.seteuid(1)
    try:
        yield
    finally:
        os.seteuid(0)


def attach(spawn, target):
    """The recorder takes marks once it says that it has started."""
    recorder = spawn("operf", f"--pid={target.process.pid}")
    assert any("Profiler started" in line for line in recorder.process.stderr)
    return recorder


def test_each_thread_keeps_its_order(sh):
    run_marker(sh, "threads=6")
    threads = by_thread(marks(sh))
    assert len(threads) == 6
    for found in threads.values():
        assert values(found) == list(range(1000))
        assert [mark.stream for mark in found[:1000]] == [0, 1, 2, 3] * 250
        assert found[-1].kind == "reset"


def test_threads_that_follow_each_other_in_a_ring_stay_apart(sh):
    run_marker(sh, *["threads=1", "clock=2"] * 30)
    assert sum(values(found) == list(range(1000)) for found in by_thread(marks(sh)).values()) == 30


def test_times_are_those_of_the_monotonic_clock(sh):
    run_marker(sh, "clock=100")
    offsets = [mark.time % 2**48 - mark.value for mark in marks(sh) if mark.kind == "event"]
    assert len(offsets) == 100
    assert abs(statistics.median(offsets)) < 100_000


def test_short_lived_processes(sh):
    run_marker(sh, "forks=200")
    threads = by_thread(marks(sh))
    assert len(threads) == 200
    for (pid, tid), found in threads.items():
        assert pid == tid and story(found) == [("begin", "child"), RESET]


def test_an_orphan_is_still_profiled(sh):
    sh.run("opcontrol", "--", "sh", "-c", f"'{MARKER}' orphan events=5 | cat")
    assert values(marks(sh)) == list(range(5))


def test_exec_ends_what_was_begun(sh):
    run_marker(sh, "begin=a", "exec", "end=a")
    assert story(marks(sh)) == [("begin", "a"), RESET, ("end", "a"), RESET]


def test_an_exec_is_noticed_even_if_the_new_program_never_marks(sh, spawn):
    target = spawn(MARKER, "events=1", "wait", "begin=a", "exec", "wait")
    target.gate()
    recorder = attach(spawn, target)
    target.step()
    recorder.process.terminate()
    recorder.finish()
    assert story(marks(sh)) == [("begin", "a"), RESET]


def test_threads_of_another_pid_namespace_get_our_numbers(sh, spawn):
    unshare = ["unshare", "--user", "--pid", "--fork"]
    if not shutil.which("unshare") or sh.run(*unshare, "true", status=None).returncode:
        pytest.skip("no pid namespaces")
    target = spawn(*unshare, MARKER, "events=1", "wait", "wait", "events=2", "wait")
    target.gate()
    recorder = attach(spawn, target)
    assert [target.step(), target.step()] == ["on", "on"]
    recorder.process.terminate()
    recorder.finish()
    (pid, tid), = by_thread(marks(sh))
    assert pid == tid > 1


def test_a_process_that_is_not_profiled_is_turned_away(sh, spawn):
    recorder = spawn("opcontrol", "--", "sh", "-c", f"echo $OPMARK_SOCKET; '{MARKER}' wait end=b")
    address = recorder.gate()
    stranger = spawn(MARKER, "events=5", "wait", "wait", OPMARK_SOCKET=address)
    stranger.gate()
    sh.env["OPMARK_SOCKET"] = address
    assert "another user or command" in sh.refused("opcontrol", "--mark-begin=a")
    assert stranger.step() == "off"
    recorder.finish()
    assert story(marks(sh)) == [("end", "b"), RESET]


def test_a_running_program_is_found_and_let_go(sh, spawn):
    target = spawn(MARKER, "events=3", "wait", "events=4", "wait", "events=5", "wait")
    assert target.gate() == "off"
    recorder = attach(spawn, target)
    assert target.step() == "on"
    recorder.process.terminate()
    recorder.finish()
    assert target.step() == "off"
    assert story(marks(sh)) == [("event", value) for value in (3, 4, 5, 6)]


def test_a_program_that_begins_to_mark_later_is_found_with_a_note(sh, spawn):
    target = spawn(MARKER, "wait", *["clock=25", "wait"] * 200)
    target.gate()
    recorder = attach(spawn, target)
    assert any(target.step() == "on" for _ in range(199))
    target.step()
    recorder.process.terminate()
    recorder.finish()
    assert len(values(marks(sh))) >= 25
    assert "its first marks are missing" in json.dumps(sh.report())


def test_a_dead_recorder_is_taken_over_and_a_live_one_is_not(sh, spawn):
    target = spawn(MARKER, "events=1", "wait", f"events={RING_EVENTS + 9}", "wait", "events=2")
    target.gate()
    first = attach(spawn, target)
    second = spawn("operf", f"--pid={target.process.pid}", "--session-dir=second")
    assert any("Profiler started" in line for line in second.process.stderr)
    second.process.terminate()
    second.finish()
    assert "go to another recorder" in json.dumps(sh.report("--session-dir=second"))

    first.process.kill()
    first.process.wait()
    assert target.step() == "on"
    third = attach(spawn, target)
    target.finish()
    third.finish()
    assert story(marks(sh)) == [
        ("event", RING_EVENTS + 10), ("event", RING_EVENTS + 11), RESET]


def test_a_full_ring_drops_and_counts(sh, spawn):
    recorder = spawn("opcontrol", "--", MARKER, "wait", f"events={RING_EVENTS + 77}", "wait")
    recorder.gate()
    with recorder.stopped():
        recorder.step()
    recorder.finish()
    found = marks(sh)
    assert values(found) == list(range(RING_EVENTS))
    assert story(found[-2:]) == [("loss", 77), RESET]


def test_a_full_queue_of_calls_is_noted(spawn):
    recorder = spawn("opcontrol", "--", MARKER, "wait", "forks=4100", "wait")
    recorder.gate()
    with recorder.stopped():
        recorder.step()
    assert "programs called faster than" in recorder.finish()


def test_an_arena_that_cannot_be_sent_is_noted(sh, spawn):
    """The limit on open files also holds for those on their way, except with these rights."""
    drop = [] if os.geteuid() else ["setpriv", "--bounding-set=-sys_resource,-sys_admin"]
    recorder = spawn("opcontrol", "--", *drop, "prlimit", "--nofile=20", MARKER, "wait",
                     "forks=40", "wait")
    recorder.gate()
    with recorder.stopped():
        recorder.step()
    assert "could not hand over" in recorder.finish()


def test_many_programs_leave_the_recorder_its_descriptors(sh):
    result = sh.run("prlimit", "--nofile=200", "opcontrol", "--", MARKER, "crowd=150")
    assert "too many processes mark at once" in " ".join(result.stderr.split())
    assert "Too many open files" not in result.stderr
    assert len(by_thread(marks(sh))) >= 10


def test_another_user_at_an_abstract_address_gets_no_arena(nobody):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind("")
        with another_user():
            listener.listen()
        nobody.env["OPMARK_SOCKET"] = "@" + listener.getsockname()[1:].decode()
        marker = shutil.copy(MARKER, nobody.directory)
        assert nobody.run(marker, "events=1", "wait").stdout == "off\n"
        with listener.accept()[0] as call:
            assert not socket.recv_fds(call, 64, 1)[1]


@pytest.fixture
def pass_slow_socket():
    """Calls a stopped recorder as another user, and leaves it a socket whose closing waits."""
    def call_with_it(address, place):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as call, \
                socket.create_connection(deaf.getsockname()) as slow:
            with another_user():
                call.connect("\0" + address[1:])
            slow.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 9999))
            slow.send(bytes(1 << 25), socket.MSG_DONTWAIT)
            if place == "later":
                call.send(b"?")
            socket.send_fds(call, [b"?"], [0] * (place == "extra") + [slow.fileno()])

    with socket.create_server(("127.0.0.1", 0)) as deaf:
        yield call_with_it


@pytest.mark.parametrize("place", ["first", "extra", "later"])
def test_a_descriptor_that_is_slow_to_close_holds_nothing_up(sh, spawn, pass_slow_socket, place):
    recorder = spawn("opcontrol", "--", "sh", "-c",
                     f"echo $OPMARK_SOCKET; read go; '{MARKER}' begin=a")
    address = recorder.gate()
    with recorder.stopped():
        pass_slow_socket(address, place)
    recorder.finish()
    assert story(marks(sh)) == [("begin", "a"), RESET]


def test_many_slow_descriptors_cost_only_a_note(spawn, pass_slow_socket):
    recorder = spawn("prlimit", "--nofile=200", "opcontrol", "--", "sh", "-c",
                     "echo $OPMARK_SOCKET; cat")
    address = recorder.gate()
    with recorder.stopped():
        for _ in range(40):
            pass_slow_socket(address, "first")
    assert "calls cannot be ended" in recorder.finish()


def test_filling_a_ring_adds_no_page_faults_to_a_phase(sh):
    if tuple(map(int, os.uname().release.split(".")[:2])) < (5, 14):
        pytest.skip("needs MADV_POPULATE_WRITE")
    run_marker(sh, "begin=a", f"events={RING_EVENTS - 9}", "end=a",
               settings=["--event=page-faults:1"])
    phase, = sh.report("--phases")["phases"]
    assert phase["events"][0]["samples"] < 20


def test_refusals_become_notes(sh):
    notes = " ".join(run_marker(sh, "refused", "refused").stderr.split())
    for cause in ("a bad stream", "an event over 48 bits", "a bad name"):
        assert f"2 marks were refused for {cause}" in notes


def test_none_takes_no_marks(sh):
    assert run_marker(sh, "events=1", "wait", settings=["--marks=none"]).stdout == "off\n"


def test_a_script_marks_for_every_task(sh):
    sh.run("opcontrol", "--", "sh", "-ec",
           "opcontrol --mark-begin='a b'; sleep 0.05; opcontrol --mark-end='a b'")
    begin, end = found = marks(sh)
    assert story(found) == [("begin", "a b"), ("end", "a b")]
    assert list(by_thread(found)) == [(0, 0)]
    assert end.time - begin.time >= 50_000_000


def test_a_script_runs_on_without_a_recorder(sh):
    assert "nobody is recording" in sh.run("opcontrol", "--mark-begin=a").stderr
    assert "1 to 255" in sh.refused("opcontrol", "--mark-begin=")
    assert "1 to 255" in sh.refused("opcontrol", "--mark-end=" + "x" * 256)
    assert "one in each call" in sh.refused("opcontrol", "--mark-end=a", "--mark-end=b")


def test_the_daemon_stops_and_starts(sh, spawn, daemon):
    sh.env["OPMARK_SOCKET"] = "marks.socket"
    target = spawn(MARKER, *["events=2", "wait"] * 4)
    pid = target.process.pid
    assert target.gate() == "off"
    daemon("--start")
    assert target.step() == "on"
    daemon("--mark-begin=script")
    sh.run(MARKER, "begin=newcomer")
    daemon("--dump")
    assert values(marks(sh, pid=pid)) == [2, 3]
    assert {("begin", "script"), ("begin", "newcomer")} <= set(story(marks(sh)))

    daemon("--stop")
    assert target.step() == "off"
    assert not (sh.directory / "marks.socket").exists()
    daemon("--start")
    assert target.step() == "on"
    daemon("--stop")
    assert values(marks(sh, pid=pid)) == [2, 3, 6, 7]


def test_the_daemon_takes_other_users_programs_but_not_their_scripts(sh, nobody, daemon):
    if os.geteuid():
        pytest.skip("needs two users")
    nobody.env["OPMARK_SOCKET"] = sh.env["OPMARK_SOCKET"]
    daemon("--start")
    nobody.run(shutil.copy(MARKER, nobody.directory), "begin=program")
    assert "another user" in nobody.refused("opcontrol", "--mark-begin=script")
    daemon("--stop")
    assert {mark.name for mark in marks(sh)} & {"program", "script"} == {"program"}


def test_a_socket_that_is_taken_costs_only_a_note(sh, daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as taken:
        taken.bind("\0" + sh.env["OPMARK_SOCKET"][1:])
        sh.run("opcontrol", "--system-wide", "--", MARKER, "begin=own")
    assert "cannot listen" in json.dumps(sh.report())
    assert ("begin", "own") in story(marks(sh))


@pytest.mark.parametrize("adapter, cause", [
    ("printer", "no such adapter"),
    ("output:0x10000", "not a number"),
    ("bus:window@8", "not aligned"),
    ("bus:missing", "No such file"),
    ("bus:window@4096", "256 bytes at that offset"),
])
def test_a_bad_adapter_leaves_the_session_alone(sh, adapter, cause):
    (sh.directory / "window").write_bytes(bytes(4096))
    run_marker(sh, "events=1")
    assert cause in sh.refused("opcontrol", f"--marks={adapter}", "--", "touch", "ran")
    assert not (sh.directory / "ran").exists()
    assert values(marks(sh)) == [0]


def test_a_port_is_refused_without_root(nobody):
    assert "cannot open --marks=direct:0x80" in nobody.refused(
        "opcontrol", "--marks=direct:0x80", "--", "true")


def test_a_bus_gets_the_marks_and_the_session_their_syncs(sh):
    window = sh.directory / "window"
    window.write_bytes(bytes(4096))
    sh.run("opcontrol", "--marks=bus:window@256", "--", "sh", "-c",
           f"cd /; '{MARKER}' events=8; opcontrol --mark-end=a; sleep 0.4; opcontrol --mark-end=b")
    slots = struct.unpack_from("32Q", window.read_bytes(), 256)
    assert slots[:4] == (4, 5, 6, 7)

    found = marks(sh)
    syncs = values(found, "sync")
    assert not values(found)
    assert syncs == sorted(set(syncs)) and 0 <= slots[12] - syncs[-1] < 8
    kinds = "".join(mark.kind[0] for mark in found)
    assert all(kinds.split("e")), "before, while and after the command runs"


def test_the_daemon_stores_its_adapter_and_keeps_names_for_each_run(sh, spawn, daemon):
    window = sh.directory / "window"
    window.write_bytes(bytes(4096))
    assert f"OPMARK_ADAPTER=bus:{window}" in daemon("--start", "--marks=bus:window").stderr
    assert f"Marks: bus:{window}\n" in daemon("--status").stdout
    target = spawn(MARKER, "begin=kept", "wait", OPMARK_ADAPTER=f"bus:{window}")
    target.gate()
    daemon("--reset")
    daemon("--stop")
    assert ("name", "kept") in story(marks(sh))
