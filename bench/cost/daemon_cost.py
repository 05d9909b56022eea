# SPDX-License-Identifier: GPL-2.0-or-later
"""What the daemon costs while processes come and go. Usage: daemon_cost.py [SECONDS]

It records 32 software events and tracepoints on 4 counters, at its default interval and periods.
Beside it, churn starts 100 processes a second. CPU time and resident memory are summed over the
daemon's threads and helper processes. Growth is judged over the last third of the run, by when
the caches are full. perf records the same load just afterwards. It cannot rotate these
events, so it gets eight times the periods, and takes as many samples. A bare rotation
on each CPU shows what this machine charges for the daemon's wake-ups and switches alone.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from common import Bench, bare_rotation, main
from harness import BUILD, OPCONTROL, OPREPORT

SECONDS = int(sys.argv[1]) if len(sys.argv) > 1 else 60
WARM_UP = 2
COUNTERS = 4
INTERVAL_MS = 10
SOFTWARE = "cpu-clock task-clock page-faults minor-faults major-faults context-switches " \
    "cpu-migrations alignment-faults"
TRACEPOINTS = {
    "sched": "sched_switch sched_wakeup sched_migrate_task sched_process_fork sched_process_exec "
             "sched_process_exit",
    "raw_syscalls": "sys_enter",
    "kmem": "kmalloc kfree kmem_cache_alloc kmem_cache_free mm_page_alloc mm_page_free",
    "irq": "irq_handler_entry softirq_entry",
    "timer": "hrtimer_start hrtimer_expire_entry timer_start",
    "filemap": "mm_filemap_add_to_page_cache mm_filemap_delete_from_page_cache",
    "block": "block_rq_issue block_rq_complete",
    "signal": "signal_generate",
    "workqueue": "workqueue_execute_start",
}
EVENTS = SOFTWARE.split() + [f"trace.{system}.{name}" for system, names in TRACEPOINTS.items()
                             for name in names.split()]


class Usage(NamedTuple):
    at: float
    cpu_seconds: float
    resident_mb: float
    descriptors: int


def family(pids: list[int]) -> list[int]:
    parents = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(status.parent.name)] = int(status.read_text().rsplit(")", 1)[1].split()[1])
        except OSError:
            continue
    members = list(pids)
    for member in members:
        members += [child for child, parent in parents.items() if parent == member]
    return members


def usage_of(pids: list[int]) -> Usage:
    ticks = kilobytes = descriptors = 0
    for process in (Path("/proc") / str(pid) for pid in pids):
        # User and system time: its own, and that of the children that it has waited for.
        ticks += sum(map(int, (process / "stat").read_text().rsplit(")", 1)[1].split()[11:15]))
        kilobytes += int((process / "status").read_text().split("VmRSS:")[1].split()[0])
        descriptors += len(os.listdir(process / "fd"))
    return Usage(time.monotonic(), ticks / os.sysconf("SC_CLK_TCK"), kilobytes / 1024, descriptors)


def watch(bench: Bench, pids: list[int], seconds: int) -> list[Usage]:
    """The usage of processes and their descendants, each second of churn after the warm-up."""
    with subprocess.Popen([BUILD / "bin" / "churn", str(WARM_UP + seconds)],
                          cwd=bench.directory) as churn:
        time.sleep(WARM_UP)
        series = [usage_of(family(pids))]
        for second in range(1, seconds + 1):
            time.sleep(max(0, series[0].at + second - time.monotonic()))
            series.append(usage_of(family(pids)))
    if churn.returncode:
        sys.exit("churn failed")
    return series


def cpu_percent(series: list[Usage]) -> float:
    return 100 * (series[-1].cpu_seconds - series[0].cpu_seconds) / (series[-1].at - series[0].at)


def watch_daemon(bench: Bench, seconds: int) -> tuple[list[Usage], Any]:
    session = Path(bench.directory) / "session"
    where = f"--session-dir={session}"
    bench.run(OPCONTROL, where, "--reset")
    try:
        bench.run(OPCONTROL, where, f"--counters={COUNTERS}", "--event=" + ",".join(EVENTS),
                  "--start")
        series = watch(bench, [int((session / "lock").read_text().split()[0])], seconds)
    finally:
        bench.run(OPCONTROL, where, "--shutdown")
    return series, json.loads(bench.run(OPREPORT, where, "--format=json"))


def watch_perf(bench: Bench, report: Any, seconds: int) -> list[Usage]:
    periods = {event["name"]: event["count"] * report["sets"] for event in report["events"]}
    # perf gives tracepoints no period of their own, only that of --count.
    # If it asks for the period with each sample, the kernel samples every occurrence.
    events = [f"--count={periods[EVENTS[-1]]}", "--no-period"]
    events += [f"--event={name}/period={periods[name]}/" for name in SOFTWARE.split()]
    events += ["--event=" + ":".join(name.split(".")[1:]) for name in EVENTS if "." in name]
    with subprocess.Popen(["perf", "record", "-q", "-a", "-N", "-B", "--no-bpf-event", "-o",
                           "perf.data", *events], cwd=bench.directory) as perf:
        try:
            return watch(bench, [perf.pid], seconds)
        finally:
            perf.send_signal(signal.SIGINT)


def watch_bare_rotation(bench: Bench, seconds: int) -> list[Usage]:
    with ExitStack() as stack:
        pids = [stack.enter_context(bare_rotation(cpu, INTERVAL_MS, 10**9, "cpu", cpu))
                for cpu in os.sched_getaffinity(0)]
        series = watch(bench, pids, seconds)
    return series


def judge_growth(bench: Bench, series: list[Usage]) -> None:
    sixth = max(len(series) // 6, 1)
    earlier, later = series[-2 * sixth:-sixth], series[-sixth:]

    def growth(part: str) -> float:
        return float(median(getattr(usage, part) for usage in later) -
                     median(getattr(usage, part) for usage in earlier))

    bench.at_most("opmux: late growth of memory", growth("resident_mb"), 0.25, "MB")
    bench.at_most("opmux: late growth of open files", growth("descriptors"), 50)


def measure(bench: Bench) -> None:
    if os.geteuid():
        print("  skipped: tracepoints need root")
        return
    os.environ["OPROFILE_STATE_DIR"] = f"{bench.directory}/state"
    os.environ["OPMARK_SOCKET"] = f"{bench.directory}/opmark.socket"
    series, report = watch_daemon(bench, SECONDS)
    samples = sum(event["samples"] for event in report["events"])
    seconds = max(SECONDS // 3, 1)

    bench.note("opmux: samples a second", samples // (SECONDS + WARM_UP), "")
    bench.at_most("opmux: samples lost", report["lost_samples"], 0)
    bench.at_most("opmux: CPU time", cpu_percent(series), 2, "%")
    bench.at_most("opmux: most memory", max(usage.resident_mb for usage in series), 64, "MB")
    judge_growth(bench, series)
    bench.note("bare rotation: CPU time", cpu_percent(watch_bare_rotation(bench, seconds)), "%")
    if not shutil.which("perf"):
        print("  comparison skipped: perf is not installed")
        return
    perfs = watch_perf(bench, report, seconds)
    bench.note("perf: samples a second", bench.perf_samples("perf.data") // (seconds + WARM_UP), "")
    bench.note("perf: CPU time", cpu_percent(perfs), "%", "it names and compresses nothing yet")
    bench.note("perf: most memory", max(usage.resident_mb for usage in perfs), "MB")


if __name__ == "__main__":
    main(f"The daemon with {len(EVENTS)} events, over {SECONDS} s of process churn", measure)
