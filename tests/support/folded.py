# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads folded stacks, and holds them against what tests/programs/backtraces.c knows."""

OURS = {"touch", "probe", "recurse", "compare", "realign", "handle", "work", "large", "main",
        "generate", "spin", "juggle", "tell_time"}
CUT = "[cut"


def stacks(text: str) -> list[tuple[list[str], int]]:
    """Each stack from its root, without inlined frames, and its weight."""
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return [([frame for frame in stack.split(";") if not frame.endswith("_[i]")], int(weight))
            for stack, weight in lines if stack != "(unattributed)"]


def outline(frames: list[str]) -> str:
    return ";".join(name if name in OURS else CUT if CUT in name else "?"
                    for name in frames)


def faults_in_touch(text: str) -> set[str]:
    return {outline(frames) for frames, _ in stacks(text) if frames[-1] == "touch"}


def assert_spinning_is_whole(text: str) -> None:
    seen = [(outline(frames), weight) for frames, weight in stacks(text)]
    inner = {stack for stack, _ in seen if "juggle" in stack or "tell_time" in stack}
    for callee in "juggle", "tell_time":
        assert any(f"{callee};?" in stack for stack in inner)
    assert all(stack.startswith(("?;?;?;main;spin;juggle", "?;?;?;main;spin;tell_time"))
               for stack in inner), inner
    # A stack that skips the caller of a library's leaf would look like this.
    skipped = sum(weight for stack, weight in seen if stack.endswith("spin;?"))
    cut = sum(weight for stack, weight in seen if stack.startswith(CUT) and stack.count(";") < 3)
    assert skipped + cut < 0.02 * sum(weight for _, weight in seen), seen
