# SPDX-License-Identifier: GPL-2.0-or-later
"""The programs that are profiled live, each with events that it causes alike in every run."""

import platform
from dataclasses import dataclass, replace
from enum import Enum


class Group(Enum):
    TUNED = "tuned"
    HELD_OUT = "held-out"  # no change to the estimator may be guided by their figures
    PITFALLS = "pitfalls"


class Mode(Enum):
    COMMAND = "command"
    PID = "--pid"
    SYSTEM_WIDE = "--system-wide"
    OCOUNT = "ocount"


@dataclass(frozen=True)
class Program:
    name: str
    group: Group
    command: str  # for sh, in the directory of inputs.py
    events: tuple[str, ...]
    counters: int = 4
    mode: Mode = Mode.COMMAND
    settings: tuple[str, ...] = ()
    known: tuple[int, ...] = ()  # the totals, where the events cannot all be counted at once
    brief: bool = False  # a run is cheap and noisy, so more are made
    error_target: float | None = None  # percent, whatever the length of the run


def events(calls: str, others: str = "") -> tuple[str, ...]:
    return (*(f"trace.syscalls.sys_enter_{call}" for call in calls.split()),
            *(f"trace.{name}" if "." in name else name for name in others.split()))


MEMORY = "page-faults kmem.mm_page_alloc kmem.kmem_cache_alloc mmap_lock.mmap_lock_released"
FILES = "page-faults kmem.kmem_cache_alloc filemap.mm_filemap_get_pages"
EXECS = f"{MEMORY} filemap.mm_filemap_map_pages exceptions.page_fault_kernel"
TREES = " ".join(["tree"] * 8)

TAR = Program("tar", Group.TUNED, f"tar cf /dev/zero --hard-dereference {TREES}",
              events("write openat close newfstat newfstatat getdents64 fcntl", FILES))
SQLITE = Program("sqlite3", Group.TUNED, "sqlite3 -init /dev/null out/db <work.sql",
                 events("pread64 pwrite64 fcntl newfstat newfstatat openat unlink",
                        f"{FILES} ext4.ext4_da_write_begin"))
PYTHON = Program("python", Group.TUNED, "/usr/bin/python3 work.py",
                 events("read openat newfstatat lseek mmap munmap", MEMORY))
GIT = Program("git", Group.TUNED,
              "git -C history log -p --stat && git -C history fsck && "
              "git -C history grep --threads=1 -c include",
              events("openat close newfstatat mmap munmap write read", MEMORY))
DD = Program("dd", Group.TUNED, "dd if=/dev/zero of=/dev/null bs=512 count=500000",
             events("read write", "raw_syscalls.sys_enter raw_syscalls.sys_exit")
             + events("openat close mmap brk"))

OTHERS_PROGRAMS = [
    TAR, DD, SQLITE, GIT, PYTHON,
    Program("gcc", Group.TUNED, "gcc -O2 -c large.c -o out/large.o",
            events("read openat readlink mmap brk", f"{MEMORY} kmem.rss_stat")),
    Program("make", Group.TUNED, "make -s -j4 -C project",
            events("read openat close readlink mmap rt_sigaction", EXECS)),
    Program("server", Group.TUNED, "/usr/bin/python3 serve.py",
            events("accept4 sendto openat newfstat connect setsockopt shutdown",
                   "sock.inet_sock_set_state tcp.tcp_destroy_sock filemap.mm_filemap_get_pages")),
    Program("perl", Group.HELD_OUT, "perl work.pl",
            events("read openat close newfstatat lseek ioctl brk", MEMORY)),
    Program("find", Group.HELD_OUT,
            f"find {TREES} -type f -exec grep -cE 'sum = [0-9]+7;' {{}} + && "
            f"find {TREES} -size +8k -printf '%s %p\\n'",
            events("read openat close newfstat newfstatat getdents64 fcntl", FILES)),
    Program("sort", Group.HELD_OUT, "sort --parallel=1 -S 2M -T out lines | gzip -1 >out/lines.gz",
            events("write read openat close", f"{FILES} ext4.ext4_da_write_begin "
                   "filemap.mm_filemap_add_to_page_cache pagemap.mm_lru_insertion")),
    Program("node", Group.HELD_OUT, "node --single-threaded --predictable work.js",
            events("read openat close statx getdents64 write", FILES)),
]

ERRANDS = events("getsid getpgid sched_getscheduler getpriority times sched_get_priority_max",
                 "page-faults exceptions.page_fault_user")
FAULTS = ("page-faults", "minor-faults", "trace.exceptions.page_fault_user")
AMONG_32 = (*FAULTS, "trace.kmem.mm_page_alloc", *["alignment-faults"] * 28)
ERRANDS_PER_MS = 160
HEAT_ROUNDS = 40_000


def pitfall(name: str, arguments: str, watched: tuple[str, ...] = ERRANDS) -> Program:
    return Program(name, Group.PITFALLS, f"./pitfalls {arguments}", watched,
                   counters=2 if watched is ERRANDS else 4)


def short_run(ms: int) -> Program:
    return replace(pitfall(f"{ms}ms", f"errands {ms * ERRANDS_PER_MS}"), brief=True,
                   error_target=6 if ms == 25 else None)


def watchpoints() -> list[Program]:
    if platform.machine() != "x86_64":
        return []
    return [Program("heat", Group.PITFALLS, f"./heat {HEAT_ROUNDS} 3200",
                    ("watch.heat", *(f"watch.heat+{8 * word}" for word in range(1, 32))),
                    known=tuple(HEAT_ROUNDS * (word // 4 + 1) // 8 for word in range(32)))]


PITFALLS = [
    pitfall("busy-set", "loop 5000 12", AMONG_32),
    replace(pitfall("busy-stacks", "loop 5000 12", AMONG_32), settings=("--callgraph=16",)),
    pitfall("loop-23", "loop 4000 12", FAULTS),
    pitfall("loop-11", "loop 8000 6", FAULTS),
    pitfall("threads", "threads 1500", FAULTS),
    pitfall("processes", "processes 1000", FAULTS),
    Program("true", Group.PITFALLS, "for i in $(seq 1000); do /bin/true; done", FAULTS),
    *map(short_run, (20, 25, 50, 100)),
    pitfall("tick-4ms", "ticks 200 4000"),
    pitfall("tick-10ms", "ticks 80 10000"),
    pitfall("tick-16.7ms", "ticks 48 16667"),
    pitfall("churn", "churn 8000 4"),
    *watchpoints(),
    pitfall("long-phases", "phases 8 4000"),
    pitfall("short-phases", "phases 800 40"),
    replace(pitfall("system-wide", "errands 120000", ERRANDS[:-1]), counters=2,
            mode=Mode.SYSTEM_WIDE),
]

OTHER_MODES = [
    replace(SQLITE, name="sqlite3-pid", mode=Mode.PID),
    replace(DD, name="dd-25ms", command=DD.command.replace("500000", "9000"), brief=True,
            error_target=6),
    replace(TAR, name="tar-ocount", mode=Mode.OCOUNT),
    replace(DD, name="dd-ocount", mode=Mode.OCOUNT),
]

PROGRAMS = OTHERS_PROGRAMS + OTHER_MODES + PITFALLS
