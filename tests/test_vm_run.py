# SPDX-License-Identifier: GPL-2.0-or-later
"""tests/vm/run itself. The guest suite means nothing unless its failures can fire."""

import pytest

from harness import ROOT

RUN = ROOT / "tests" / "vm" / "run"
HARNESS_FAILED = 125


@pytest.fixture
def guest(sh, monkeypatch):
    # The first boot fetches and builds everything.
    monkeypatch.setattr("harness.TIMEOUT", 1200)
    return lambda command, *options, status: sh.run(
        RUN, *options, "arm64", "6.1", command, status=status)


def test_output_and_status_are_exactly_the_commands(guest, tmp_path):
    (tmp_path / "a file").write_text("copied\n")
    result = guest(
        "cat 'a file'; as-user id -un; nproc; grep -o extra=1 /proc/cmdline; lsmod | grep oprofile;"
        "sleep 1000 & printf é >/dev/stderr; exit 7",
        "--copy", "a file", "--cpus", "3", "--append", "extra=1", status=7)
    assert (result.stdout, result.stderr) == ("copied\nuser\n3\nextra=1\n", "é")


@pytest.mark.parametrize("command, cause", [
    ("echo '<4>WARNING: planted' >/dev/kmsg", "WARNING: planted"),
    ("echo c >/proc/sysrq-trigger", "Kernel panic"),
    ("poweroff -f", "stopped before the command ended"),
])
def test_kernel_trouble_fails(guest, command, cause):
    assert cause in guest(command, status=HARNESS_FAILED).stderr.splitlines()[-1]


def test_time_out_fails(guest):
    assert "timed out" in guest("sleep 1000", "--timeout", "1", status=HARNESS_FAILED).stderr


@pytest.mark.parametrize("line, is_trouble", [
    ("WARNING: possible circular locking dependency detected", True),
    ("BUG: KASAN: slab-use-after-free in f+0x1/0x2", True),
    ("BUG: sleeping function called from invalid context at a.c:1", True),
    ("BUG kmalloc-64 (Tainted: G O): Right Redzone overwritten", True),
    ("rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:", True),
    ("INFO: task sh:1 blocked for more than 120 seconds.", True),
    ("refcount_t: underflow; use-after-free.", True),
    ("unreferenced object 0xffff888001234000 (size 64):", True),
    ("oprofile: loading out-of-tree module taints kernel.", False),
    ("INFO: NMI handler (perf_event_nmi_handler) took too long to run: 1.2 msecs", False),
])
def test_console_patterns(sh, line, is_trouble):
    sh.run("grep", "-Ef", RUN.parent / "lib" / "trouble", input=line, status=0 if is_trouble else 1)


@pytest.mark.parametrize("arguments, cause", [
    ("arm64 7.3 true", "no arm64 guest"),
    ("--icount --cpus 2 arm64 6.1 true", "one CPU"),
    ("--copy absent arm64 6.1 true", "cannot read absent"),
    ("arm64 6.1", "expected ARCH"),
])
def test_bad_arguments(sh, arguments, cause):
    assert cause in sh.refused(RUN, *arguments.split())
