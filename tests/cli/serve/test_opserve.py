# SPDX-License-Identifier: GPL-2.0-or-later
"""opserve on loopback, with known sessions, and with Prometheus, pprof and a browser as clients."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from pytest import approx

from browser import MISSING, start_browser
from harness import ROOT, SANITIZED, TIMEOUT, Shell
from privileges import IS_ROOT
from sessions import make_session

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opmux"
GO = shutil.which("go")
PROMETHEUS = shutil.which("prometheus") or shutil.which("prometheus", path=CACHE)
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs several users")

CSS = "css selector"
NOBODY, OWNER, STRANGER, GROUP = 65534, 1234566, 1234567, 1234568
DAC_READ_SEARCH = 1 << 2
SECOND = 10**9
FIXTURE_START = 1700000000  # 2023-11-14T22:13:20 UTC
PATHS = ["/", "/index.js", "/index.css", "/overview.json", "/report.html", "/report.json",
         "/profile.pb.gz", "/debug/pprof/profile?time=0-1", "/metrics?time=0-1"]

APP = [("event", "ticks", 10, -1), ("system",), ("image", "/bin/app"), ("task", 7, 7, 0),
       ("comms", "server", "server"), ("cgroup", "/web.service")]
# Two seconds: 100,000 ticks in the first and 300,000 in the second.
PAST = [*APP, ("slices", 2000), ("during", 0, 999), ("symbol", "early", 100),
        ("during", 1000, 1999), ("symbol", "late", 300)]


def ongoing():
    """100,000 ticks a second, from ten seconds ago until well after the test."""
    return [*APP, ("slices", 130000), ("later", (int(time.time()) - 10 - FIXTURE_START) * SECOND),
            ("symbol", "steady", 100)]


def fetch(port, path, headers={}, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        return response
    finally:
        connection.close()


@contextmanager
def running(sh, *argv, **options):
    with subprocess.Popen(argv, cwd=sh.directory, env=sh.env, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url, process.stderr.read()
        self.port = urlsplit(self.url).port
        self.token = parse_qs(urlsplit(self.url).query).get("token", [None])[0]

    def get(self, path, method="GET", **headers):
        return fetch(self.port, path, {"Authorization": f"Bearer {self.token}", **headers}, method)

    def functions(self, query):
        response = self.get(f"/report.json?{query}")
        assert response.status == 200, response.text
        return {row["symbol"]: row["events"][0]["estimate"]
                for row in json.loads(response.text)["symbols"] if row["events"][0]["samples"]}

    def reporter(self):
        return int(Path("/proc/{0}/task/{0}/children".format(self.process.pid)).read_text())


@pytest.fixture
def sh():
    """Where users other than root can reach, which pytest's own directories are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        shell = Shell(Path(name))
        shell.env.update(TZ="UTC", PPROF_TMPDIR=name, no_proxy="127.0.0.1")
        yield shell


@pytest.fixture
def serve(sh):
    def start(statements, *argv, owner=f"{OWNER}:{OWNER}", mode="go="):
        make_session(sh, statements)
        if IS_ROOT:
            sh.run("chown", "-R", owner, "oprofile_data/samples/current")
        sh.run("chmod", "-R", mode, "oprofile_data/samples/current")
        return Server(stack.enter_context(running(
            sh, "opserve", "--listen=127.0.0.1:0", *argv,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE)))

    with ExitStack() as stack:
        yield start


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (line.partition(":") for line in lines)}


def test_windows_and_selections_have_their_true_figures(serve):
    server = serve(PAST)

    assert server.functions("") == {"early": 100000, "late": 300000}
    assert server.functions("time=0-1&event=&comm=serv*&image=app") == {"early": 100000}
    assert server.functions("time=22:13:21-22:13:21.5&cgroup=web.service") == {"late": 150000}


def test_the_overview_covers_what_is_recorded_and_no_gap(sh, serve):
    make_session(sh, [*PAST, ("later", 3600 * SECOND)])
    bins = json.loads(serve(PAST).get("/overview.json").text)["bins"]
    stored = sum(run.stat().st_size for run in sh.directory.glob("*/samples/current/run-*"))

    assert bins[0]["time"].startswith("2023-11-14T22:13:20.0")
    assert bins[-1]["end_ns"] == 3602 * SECOND
    assert sum(each["end_ns"] - each["start_ns"] for each in bins) == 4 * SECOND
    assert sum(each["bytes"] for each in bins) == approx(stored, abs=len(bins))


def test_every_path_needs_the_token(serve):
    server = serve(PAST)

    assert fetch(server.port, f"/?token={server.token}").getheader("Set-Cookie") is None
    for path in PATHS:
        assert server.get(path).status == 200, path
        for wrong in ("", server.token[:-1], server.token[:-1] + "x", server.token + "0"):
            assert server.get(path, Authorization=f"Bearer {wrong}").status == 401


@needs_root
def test_a_second_user_gets_nothing(sh, serve):
    server = serve(PAST, "--token-file=token")
    token = (sh.directory / "token").read_text()
    script = """if True:
        import http.client, sys
        for path in sys.argv[2:]:
            connection = http.client.HTTPConnection("127.0.0.1", sys.argv[1])
            connection.request("GET", path)
            response = connection.getresponse()
            print(response.status, response.read())"""
    stranger = dict(user=STRANGER, group=STRANGER, extra_groups=[])
    answers = sh.run(sys.executable, "-c", script, server.port, *PATHS, **stranger).stdout

    assert len(answers.splitlines()) == len(PATHS)
    assert all(line.startswith("401 b'the token is missing") for line in answers.splitlines())
    assert "denied" in sh.refused("cat", "token", **stranger)
    assert token not in server.url
    assert fetch(server.port, f"/report.json?token={token}").status == 200


@needs_root
@pytest.mark.parametrize("owner, mode, uid, gid, capabilities", [
    (f"{OWNER}:{OWNER}", "go=", OWNER, OWNER, 0),
    (f"0:{GROUP}", "g=rX,o=", NOBODY, GROUP, 0),
    ("0:0", "go=", NOBODY, NOBODY, DAC_READ_SEARCH),
])
def test_root_keeps_only_what_reading_needs(serve, owner, mode, uid, gid, capabilities):
    if capabilities & ~int(status_of("self")["CapPrm"][0], 16):
        pytest.skip("root lacks CAP_DAC_READ_SEARCH")
    server = serve(PAST, owner=owner, mode=mode)

    assert server.functions("time=0-1") == {"early": 100000}
    for pid, expected in ((server.process.pid, (NOBODY, NOBODY, 0)),
                          (server.reporter(), (uid, gid, capabilities))):
        status = status_of(pid)
        assert (status["Uid"], status["Gid"]) == ([str(expected[0])] * 4, [str(expected[1])] * 4)
        assert (int(status["CapPrm"][0], 16), status["Groups"]) == (expected[2], [])


def test_hosts_and_methods(serve):
    server = serve(PAST, "--host=db1.test")

    for host in ("localhost:1", "[::1]:8732", "DB1.test"):
        assert server.get("/", Host=host).status == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.1.test", "a@localhost", ""):
        assert server.get("/", Host=host).status == 421
    for method in ("POST", "PUT", "DELETE"):
        assert server.get("/report.json", method).status == 405
    assert server.get("/report.json", "HEAD").status == 200
    assert server.get("/samples/current").status == 404


def test_bad_queries_name_their_cause(serve):
    server = serve(PAST)

    for path, words in {
        "/report.json?time=soon": "no window of time",
        "/report.json?time=5-6": "matches nothing",
        "/report.json?event=none": "ticks",
        "/report.json?output-file=x": 'unknown parameter "output-file"',
        "/report.json?view=--help": 'unknown view "--help"',
        "/report.json?cpu=0&cpu=1": "twice",
        "/report.json?session=../samples/current": "name",
        "/report.json?image=/bin/app": "no path",
        "/report.json?comm=server%00x": "%00",
        "/report.json?%1b%ff=1": r"\x1b\xff",
        "/profile.pb.gz?view=summary": "one view only",
        "/metrics?view=timeline": "cannot show",
        "/debug/pprof/profile?seconds=0": "from 1 to 3600",
        "/debug/pprof/profile?seconds=3601": "from 1 to 3600",
        "/metrics?seconds=1&time=0-1": "one of them",
        "/metrics": "matches nothing",
        "/overview.json?time=0-1": "no parameters",
    }.items():
        response = server.get(path)
        assert (response.status, response.text.count("\n")) == (400, 1), path
        assert words in response.text
    assert server.get("/report.json?comm=" + "x" * 5000).status == 414


@pytest.mark.parametrize("option", ["--max-time=1us", "--max-answer=1", "--max-memory=1"])
def test_a_report_is_ended_at_its_limit(serve, option):
    if option == "--max-memory=1" and SANITIZED:
        pytest.skip("a sanitizer maps its heap beforehand")
    server = serve([*APP, ("slices", 1), *(("symbol", f"f{i}" * 50, 10) for i in range(9000))],
                   option)
    response = server.get("/report.json")

    assert response.status == 422
    assert option.split("=")[0] in response.text
    assert server.get("/").status == 200


def test_requests_beyond_the_number_are_refused_without_waiting(serve):
    server = serve(PAST, "--max-reports=2", "--max-time=1m")

    with ThreadPoolExecutor(3) as pool:
        os.kill(server.reporter(), signal.SIGSTOP)
        try:
            answers = as_completed([pool.submit(server.get, "/report.json") for _ in range(3)])
            assert next(answers).result().status == 503
        finally:
            os.kill(server.reporter(), signal.SIGCONT)
        assert [answer.result().status for answer in answers] == [200, 200]
    assert server.get("/report.json").status == 200


def test_its_processes_end_together(serve):
    first, second = serve(PAST), serve(PAST, "--no-token")
    reporter = first.reporter()

    first.process.terminate()
    assert first.process.wait(TIMEOUT) == 0 and not Path(f"/proc/{reporter}").exists()
    assert fetch(second.port, "/report.json").status == 200
    os.kill(second.reporter(), signal.SIGKILL)
    assert second.process.wait(TIMEOUT) == 1 and "has died" in second.process.stderr.read()


def test_bad_starts(sh, serve):
    taken = serve(PAST).port
    for name, text, mode in (("open", "x" * 32, 0o644), ("short", "x", 0o600)):
        (sh.directory / name).write_text(text)
        (sh.directory / name).chmod(mode)

    for argv, words in (
        (["--listen=8732"], "ADDRESS:PORT"), (["--listen=127.0.0.1:70000"], "ADDRESS:PORT"),
        ([f"--listen=127.0.0.1:{taken}"], "in use"),
        (["--listen=0.0.0.0:0", "--no-token"], "to the network"),
        (["--token-file=open"], "chmod"), (["--token-file=short"], "16 to 256"),
        (["--token-file=."], "plain file"), (["--token-file=x", "--no-token"], "choose one"),
        (["--session-dir=missing"], "missing"), (["--max-reports=0"], "from 1"),
        (["time:1-2"], "in the URL"),
    ):
        assert words in sh.refused("opserve", *argv)


@pytest.mark.skipif(not GO, reason="go is missing")
def test_pprof_reads_the_latest_seconds_from_a_url(sh, serve):
    server = serve(ongoing())
    url = f"http://127.0.0.1:{server.port}/debug/pprof/profile?seconds=3&token={server.token}"
    raw = sh.run(GO, "tool", "pprof", "-symbolize=none", "-raw", url).stdout

    assert sum(map(int, re.findall(r"^ +(\d+): \d+ *$", raw, re.M))) == approx(300000, rel=0.001)
    for words in ("Duration: 3s", "steady", "process:[server]", "cgroup:[/web.service]"):
        assert words in raw


@pytest.mark.skipif(not PROMETHEUS, reason="prometheus is missing")
def test_prometheus_scrapes_it_as_the_manual_says(sh, serve):
    server = serve(ongoing(), "--token-file=token")
    manual = (ROOT / "docs" / "serving.md").read_text()
    config, query = (re.search(f"```{kind}\n(.*?)```", manual, re.S)[1]
                     for kind in ("yaml", "promql"))
    for old, new in (("60s", "1s"), ("60", "2"), ("/etc/opmux/", ""), ("8732", str(server.port))):
        config = config.replace(old, new)
    (sh.directory / "prometheus.yml").write_text(config)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(expression):
        with suppress(ConnectionError):
            response = fetch(port, f"/api/v1/query?query={quote(expression)}")
            return response.status == 200 and json.loads(response.text)["data"]["result"]

    with running(sh, PROMETHEUS, "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
                 f"--web.listen-address=127.0.0.1:{port}") as prometheus:
        deadline = time.monotonic() + TIMEOUT
        while not (up := ask("up")):
            assert time.monotonic() < deadline and prometheus.poll() is None
            time.sleep(0.1)
        assert up[0]["value"][1] == "1"
        [rate], [total] = ask(query), ask("opmux_events")
    assert rate["metric"]["event"] == "ticks"
    assert float(rate["value"][1]) == approx(100000, rel=0.001)
    assert float(total["value"][1]) == approx(200000, rel=0.001)


@pytest.fixture
def browser():
    driver = start_browser()
    if not driver:
        pytest.skip(MISSING)
    driver.implicitly_wait(TIMEOUT / 4)
    yield driver
    driver.quit()


def test_a_browser_opens_a_past_window_from_the_timeline(serve, browser):
    from selenium.webdriver import ActionChains

    def find(selector):
        return browser.find_element(CSS, selector)

    server = serve(PAST)
    browser.get(server.url)
    find("#series option[value=ticks]")
    assert browser.get_cookies() == []
    assert find("#kept").text == "Kept: 2023-11-14T22:13:20 to 2023-11-14T22:13:22"
    assert find("#status").text == "ticks: at most 300K a second, at 2023-11-14T22:13:21"

    bars = browser.find_elements(CSS, ".bin")
    ActionChains(browser, 0).drag_and_drop(bars[len(bars) // 2 - 1], bars[0]).perform()
    assert find("#time").get_attribute("value") == "2023-11-14T22:13:20..2023-11-14T22:13:21"
    find("#first").send_keys("\ue010")  # End: the sliders cross
    find("#last").send_keys("\ue010")
    find("#first").send_keys("\ue014")  # Right
    assert find("#time").get_attribute("value") == "2023-11-14T22:13:21..2023-11-14T22:13:22"

    find("#zoom").click()
    find("#chart:not([aria-busy])")
    assert find("#start").text == "2023-11-14T22:13:21"
    find("#open").click()
    browser.find_element("xpath", "//body//*[not(self::script)][text()='late']")
    assert "early" not in find("body").text
    assert not browser.get_log("browser")
