# SPDX-License-Identifier: GPL-2.0-or-later
"""The HTML report of 10,000 functions that each have samples of all 32 events, with stacks."""

import random
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

from browser import MISSING, start_browser
from common import Bench, main
from harness import BUILD, OPREPORT

FUNCTIONS, EVENTS, SETS, METRICS, ACTIVITIES = 10_000, 32, 8, 4, 1_000_000
THREADS = 4
PERIOD = 1_000_003
SLICES = 2 * SETS
CALLEES = 4  # of each function, which makes stacks of up to 8 frames

# Answers once the browser has drawn what the action changed.
TIMED = """
    const done = arguments[0], start = %s;
    %s;
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""
ACTIONS = {
    "sorting": "document.querySelectorAll('.slanted')[5].click()",
    "switching event": "document.querySelectorAll('#event-list input')[9].click()",
    "searching": "const box = document.getElementById('search'); box.value = '99';"
                 "box.dispatchEvent(new Event('input'))",
}
SELECTIONS = {
    "a time range": "time: [0, 0.01]",
    "a phase": "phase: 'phase1'",
    "a thread": "thread: 2",
}
SELECT = "store.select({ time: null, phase: null, process: null, thread: null, %s })"


def name_of(function: int) -> str:
    return f"storage::engine::Component{function}::handle_request(Context const&)"


def stack_of(function: int) -> str:
    callers = f",{stack_of((function - 1) // CALLEES)}" if function else ""
    return name_of(function) + callers


def statements() -> Iterator[tuple[object, ...]]:
    chance = random.Random(1)
    yield from (("event", f"e{i}", PERIOD, i % SETS) for i in range(EVENTS))
    yield from (("slices", SLICES), ("depth", 16), ("image", "/bin/app"))
    yield from (("symbol", name_of(i)) for i in range(FUNCTIONS))
    for i in range(FUNCTIONS):
        if i % (FUNCTIONS // THREADS) == 0:
            yield from (("task", 1, 1 + i * THREADS // FUNCTIONS, 0), ("comms", "app", "worker"))
        yield "stack", stack_of(i), *(chance.randrange(PERIOD, 3 * PERIOD) for _ in range(EVENTS))
    for i in range(ACTIVITIES):
        yield "mark", "begin", SLICES * i, 1, 1, f"phase{i % 5}"
        yield "mark", "end", SLICES * i + SLICES // 2, 1, 1, f"phase{i % 5}"


def drive(bench: Bench, browser: Any, page: Path) -> None:
    browser.get(page.as_uri())
    bench.at_most("from opening it until it is drawn",
                  browser.execute_async_script(TIMED % ("0", "")) / 1000, 2, "s")
    shown = browser.find_element("id", "matches").text
    bench.at_least("functions in it", int(shown.split()[0].replace(",", "")), FUNCTIONS)
    for label, action in ACTIONS.items():
        bench.note(label, browser.execute_async_script(TIMED % ("performance.now()", action)), "ms")
    for label, selection in SELECTIONS.items():
        taken = browser.execute_async_script(TIMED % ("performance.now()", SELECT % selection))
        bench.at_most(f"selecting {label}", taken / 1000, 0.3, "s")
    bench.at_most("errors on the console", len(browser.get_log("browser")), 0)


def measure(bench: Bench) -> None:
    page = Path(bench.directory) / "report.html"
    subprocess.run([BUILD / "tests" / "programs" / "make_session", "oprofile_data", "current"],
                   input="".join("\t".join(map(str, words)) + "\n" for words in statements()),
                   cwd=bench.directory, text=True, check=True)
    start = time.perf_counter()
    bench.run(OPREPORT, "--format=html", "-o", str(page),
              *(f"--metric=m{i}=e{i}/e{i + 1}" for i in range(METRICS)))
    bench.note("writing it", time.perf_counter() - start, "s")
    bench.at_most("size", page.stat().st_size / 1e6, 15, "MB")
    browser = start_browser()
    if not browser:
        print(f"  skipped: {MISSING}")
        return
    with browser:
        drive(bench, browser, page)


if __name__ == "__main__":
    main("A page of 10,000 functions and 32 events", measure)
