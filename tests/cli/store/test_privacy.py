# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings and their reports are their maker's alone, and no report replaces a recording."""

import grp
import os
import shutil
import stat

import pytest

from harness import Shell
from privileges import IS_ROOT
from sessions import TWO_EVENTS, make_session

pytestmark = pytest.mark.usefixtures("open_umask")
two_users = pytest.mark.skipif(not IS_ROOT, reason="needs two users")

EVENT = "--event=page-faults:1:0:0:1"
RUN = "oprofile_data/samples/current/run-000001.opmux"
NOBODY = 65534
IN_PLACE_AND_ATOMIC = ["--format=html", "--format=prometheus"]


@pytest.fixture
def open_umask():
    old = os.umask(0o022)
    yield
    os.umask(old)


@pytest.fixture
def root(nobody):
    """Root's shell, in the other user's directory."""
    shell = Shell(nobody.directory)
    shell.env.pop("SUDO_UID", None)
    return shell


def can_read(shell, path):
    assert (shell.directory / path).exists()
    return shell.run("test", "-r", path, status=None).returncode == 0


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def record_with_source(sh):
    """Returns where opannotate -o out puts its copy."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    source = sh.directory / "hot.c"
    source.write_text("char pages[1 << 20];\nint main(void) { pages[1 << 19] = 1; }\n")
    sh.run("cc", "-g", "-Wl,--build-id", "-o", "hot", source)
    sh.record([EVENT], "./hot")
    return sh.directory / "out" / source.resolve().relative_to("/")


@two_users
@pytest.mark.parametrize("recorder", [["opcontrol", EVENT], ["operf", "-e", "page-faults"]])
def test_a_recording_is_private_until_it_is_shared(root, nobody, recorder):
    root.run(*recorder, "--", "true")
    assert "no permission" in nobody.refused("opreport", "--summary")
    root.run(*recorder, "--share=all", "--", "true", umask=0o077)
    assert nobody.report("--summary")["complete"]
    assert {s["name"]: (s["state"], bool(s["command"]))
            for s in nobody.report("--sessions")["sessions"]} == {
        "previous": ("unreadable", False), "current": ("complete", True)}


@two_users
def test_appending_closes_a_session_that_was_open(root, nobody):
    root.record([EVENT], "true")
    root.run("chmod", "-R", "a+rX", "oprofile_data")
    assert can_read(nobody, RUN)
    root.run("operf", "--append", "-e", "page-faults", "true")
    assert not can_read(nobody, RUN) and not can_read(nobody, RUN.replace("1.", "2."))


@two_users
def test_under_sudo_everything_is_the_callers(root, nobody):
    root.env["SUDO_UID"] = str(NOBODY)
    copy = record_with_source(root)
    root.run("opannotate", "-s", "-o", "out")
    for number, option in enumerate(IN_PLACE_AND_ATOMIC):
        root.run("opreport", option, "-o", number)
    for path in (root.directory / name for name in (RUN, "0", "1", copy)):
        assert can_read(nobody, path) and mode(path) == 0o600


@two_users
@pytest.mark.parametrize("option", IN_PLACE_AND_ATOMIC)
def test_a_report_is_private_until_it_is_shared(root, nobody, option):
    make_session(root, TWO_EVENTS)
    root.run("opreport", option, "-o", "report")
    assert not can_read(nobody, "report")
    root.run("opreport", option, "-o", "report", "--share=all")
    assert can_read(nobody, "report")
    root.run("opreport", option, "-o", "report")
    assert can_read(nobody, "report")


@two_users
@pytest.mark.parametrize("option", IN_PLACE_AND_ATOMIC)
def test_another_users_file_in_a_shared_directory_is_not_filled(root, nobody, option):
    make_session(root, TWO_EVENTS)
    nobody.run("touch", "report")
    assert f"user {NOBODY}" in root.refused(
        "opreport", "--session-dir=oprofile_data", option, "-o", "report")
    assert not (root.directory / "report").read_bytes()


@two_users
def test_an_annotation_is_private_until_it_is_shared(root, nobody):
    copy = record_with_source(root)
    root.run("opannotate", "-s", "-o", "out")
    assert not can_read(nobody, copy)
    root.run("chmod", "-R", "a+rX", "out")
    root.run("opannotate", "-s", "-o", "out")
    assert can_read(nobody, copy)
    shutil.rmtree(root.directory / "out")
    root.run("opannotate", "-s", "-o", "out", "--share=all")
    assert can_read(nobody, copy)


@two_users
def test_sharing_with_the_group_works_or_is_refused(sh):
    argv = ("opcontrol", EVENT, "--share=oprofile", "--", "true")
    try:
        group = grp.getgrnam("oprofile").gr_gid
    except KeyError:
        assert "create it and join it" in sh.refused(*argv)
        return
    sh.run(*argv)
    assert ((sh.directory / RUN).stat().st_gid, mode(sh.directory / RUN)) == (group, 0o640)


@pytest.mark.parametrize("options, expected", [([], 0), (["--share=all"], stat.S_IROTH)])
def test_the_daemons_log_is_as_private_as_its_session(daemon, options, expected):
    daemon.start(*options)
    for name in ("oprofiled.log", "current/run-000001.opmux"):
        assert mode(daemon.dir / "samples" / name) & stat.S_IROTH == expected


def test_a_dangling_link_leads_to_a_private_file(sh):
    make_session(sh, TWO_EVENTS)
    (sh.directory / "link").symlink_to("report")
    sh.run("opreport", "-o", "link")
    assert mode(sh.directory / "report") == 0o600


@pytest.mark.parametrize("option", IN_PLACE_AND_ATOMIC)
@pytest.mark.parametrize("damaged", [False, True])
def test_no_report_replaces_a_recording(sh, option, damaged):
    make_session(sh, TWO_EVENTS)
    make_session(sh, TWO_EVENTS, "kept", "elsewhere")
    run = sh.directory / "elsewhere/samples/kept/run-000001.opmux"
    if damaged:
        run.write_bytes(bytes(30) + run.read_bytes()[30:])
    content = run.read_bytes()
    (sh.directory / "symbolic").symlink_to(run)
    os.link(run, sh.directory / "hard")

    for path in (RUN, run, "symbolic", "hard", run.with_name("run-000002.opmux")):
        assert "is a recording" in sh.run("opreport", option, "-o", path, status=1).stderr
    sh.run("sh", "-c", f"opreport {option} -o /dev/stdout >>hard", status=1)
    assert run.read_bytes() == content and os.listdir(run.parent) == [run.name]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_no_annotation_replaces_a_recording(sh, link):
    copy = record_with_source(sh)
    content = (sh.directory / RUN).read_bytes()
    copy.parent.mkdir(parents=True)
    link(sh.directory / RUN, copy)
    for directory in ("out", RUN):
        sh.refused("opannotate", "-s", "-o", directory)
    assert copy.read_bytes() == content


def test_counts_are_private_and_replace_no_recording(sh):
    make_session(sh, TWO_EVENTS)
    assert "is a recording" in sh.refused("ocount", "-e", "page-faults", "-f", RUN, "true")
    sh.run("ocount", "-e", "page-faults", "-f", "counts", "true")
    assert mode(sh.directory / "counts") == 0o600
