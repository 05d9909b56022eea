# SPDX-License-Identifier: GPL-2.0-or-later
"""ophelp's answers, and the Bash completion that draws on them."""

import re

import pytest

from harness import ROOT


def test_the_list_is_that_of_opcontrol(sh):
    listing = sh.run("ophelp").stdout
    assert "\npage-faults: (counter: all)\n" in listing
    assert listing == sh.run("opcontrol", "--list-events").stdout
    assert f'CPU type "{sh.run("ophelp", "-r").stdout.strip()}"' in listing


@pytest.mark.parametrize("argv, output", [
    ("PAGE-FAULTS", "2"),  # PERF_COUNT_SW_PAGE_FAULTS
    ("-u page-faults", "0"),
    ("-E page-faults", "0"),
    ("-e page-faults:10:0:0:1 cpu-clock --callgraph=8", "0 1 "),
    ("-e --counters=2 page-faults,cpu-clock minor-faults", "0 1 2 "),
    ("-e -i cpu-clock:1:0:0:1", "0 "),
])
def test_answers(sh, argv, output):
    assert sh.run("ophelp", *argv.split()).stdout == output + "\n"


def test_the_default_event_has_five_fields_and_is_accepted(sh):
    spec = sh.run("ophelp", "-d").stdout.strip()
    assert re.fullmatch(r"[\w-]+:[1-9]\d*:0:1:1", spec)
    sh.run("ophelp", "-u", spec)


@pytest.mark.parametrize("argv, cause", [
    ("-X", "--xml"), ("-c i386/core_2", "--cpu-type"), ("page-fualts", "page-faults"),
    ("-e", "nothing"), ("-u", "name one"), ("-e cpu-clock:1", "bad count"),
    ("-d -r", "two questions"), ("-e --callgraph=deep cpu-clock", "deep"),
    ("-e " + "cpu-clock " * 33, "33rd"),
])
def test_refusals(sh, argv, cause):
    assert cause in sh.refused("ophelp", *argv.split())


def complete(sh, line):
    """What Bash would offer for the text after the last character at which it splits words."""
    script = """. "$1"; COMP_LINE=$2 COMP_POINT=${#2}
        read -r _ _ _ _ function _ < <(complete -p "${2%% *}")
        "$function" "${2%% *}" "${2##*[ =:]}"; printf '%s\\n' "${COMPREPLY[@]}" """
    result = sh.run("bash", "-c", script, "bash", ROOT / "completion/opmux.bash", line)
    assert not result.stderr
    return result.stdout.split()


@pytest.mark.parametrize("line, offers", [
    ("opcontrol --star", ["--start-daemon", "--start"]),
    ("opcontrol --verb", ["--verbose"]),
    ("opcontrol --engine=d", ["driver"]),
    ("opcontrol --event=page-f", ["page-faults"]),
    ("opcontrol -e PAGE-F", ["page-faults"]),
    ("opcontrol --pin cpu-clock,page-f", ["cpu-clock,page-faults"]),
    ("opcontrol --event=cpu-clock:50000,page-f", ["50000,page-faults"]),
    ("opcontrol --vmlinux=page-f", []),
    ("opcontrol -- opanno --sta", []),
    ("opcontrol -- ophel", ["ophelp"]),
    ("opreport -e page-f", []),
    ("ophelp -e page-f", ["page-faults"]),
])
def test_completion(sh, line, offers):
    assert list(dict.fromkeys(complete(sh, line))) == offers


@pytest.mark.parametrize(
    "command", sorted(path.name.removesuffix("_main.c") for path in ROOT.glob("op*/cli/*_main.c")))
def test_completion_offers_every_option(sh, command):
    shown = sh.run(command, "--help")
    listed = re.findall(r"^(?:  -., | {6})(--[\w-]+)", shown.stdout + shown.stderr, re.M)
    assert "--version" in listed
    assert [offer.rstrip("=") for offer in complete(sh, f"{command} --")] == listed
