# SPDX-License-Identifier: GPL-2.0-or-later
"""A comparison compares what was named, or refuses."""

import pytest


@pytest.fixture
def recorded(sh):
    for name, size in (("small", "1M"), ("large", "64M")):
        sh.record([f"--session-dir={name}", "--event=page-faults", "--event=minor-faults"],
                  "dd", "if=/dev/zero", "of=/dev/null", f"bs={size}", "count=1")
    return sh


@pytest.mark.parametrize("words", [
    "{ --session-dir=%s } { --session-dir=%s }",
    "{ --session-dir %s event:page-faults } { event:page-faults --session-dir %s }",
    "{ %s } { %s }",
    "--session-dir=%s { } { --session-dir=%s }",
    "{ %s } {} --session-dir=%s",
])
def test_a_directory_in_braces_is_that_sides(recorded, words):
    for order, status in ((("small", "large"), 2), (("large", "small"), 0)):
        recorded.run("opreport", "--diff", "--fail-over=200", *(words % order).split(),
                     status=status)


@pytest.mark.parametrize("words, cause", [
    ("{ small -l } { large }", "out of the braces"),
    ("{ small } { large --exclude-symbols=main }", "out of the braces"),
    ("{ small } { large --format=json }", "out of the braces"),
    ("{ small } { large } --session-dir=small", "its own directory"),
    ("{ small } { large nonsense }", "matches nothing"),
    ("{ small } { --session-dir=missing }", "does not exist"),
])
def test_what_cannot_be_honoured_is_refused(recorded, words, cause):
    assert cause in recorded.refused("opreport", "--diff", *words.split())


def test_a_recording_is_not_compared_with_itself(recorded):
    recorded.run("sh", "-ec", "ln -s large symbolic; cp -al large hard")
    for words in ("--diff large ./large/", "--diff large symbolic", "--diff large hard",
                  "--session-dir=large { } { session:cur* }", "{ small large } { hard small }",
                  "--diff { large event:a,b } { hard event:b event:a }"):
        assert "same recording" in recorded.refused("opreport", *words.split())


def test_two_selections_of_a_recording_are_compared(recorded):
    recorded.run("opreport", "--diff", *"{ large event:page-faults } { large }".split())
