# SPDX-License-Identifier: GPL-2.0-or-later
"""Uses a page with a real pointer and real keys, in either browser."""

import time
from typing import Any, Callable

# WebDriver's codes.
ENTER, ESCAPE, TAB, DOWN = "\ue007", "\ue00c", "\ue004", "\ue015"
PRESS, RELEASE = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


class Reader:
    def __init__(self, browser: Any, sh: Any) -> None:
        self.browser, self.sh = browser, sh

    def open(self, *argv: str) -> None:
        self.sh.run("opreport", "-o", "page.html", *argv)
        self.browser.get((self.sh.directory / "page.html").as_uri())

    def each(self, selector: str, expression: str) -> Any:
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})",
            selector)

    def texts(self, selector: str) -> Any:
        return self.each(selector, "node.textContent")

    def move_to(self, selector: str, text: str = "", across: float = 0.5) -> dict[str, Any]:
        """A move to the first such element that has this text."""
        x, y = self.browser.execute_script("""
            const [selector, text, across] = arguments;
            const node = [...document.querySelectorAll(selector)]
                .find(other => other.textContent.includes(text));
            node.scrollIntoView({block: "nearest"});
            const {left, top, width, height} = node.getBoundingClientRect();
            return [left + across * width, top + height / 2];""", selector, text, across)
        return {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}

    def act(self, kind: str, *actions: dict[str, Any]) -> None:
        self.browser.execute("actions", {"actions": [dict(type=kind, id=kind, actions=actions)]})

    def click(self, selector: str, text: str = "") -> None:
        self.act("pointer", self.move_to(selector, text), PRESS, RELEASE)

    def drag(self, selector: str, start: float, end: float) -> None:
        self.act("pointer", self.move_to(selector, across=start), PRESS,
                 self.move_to(selector, across=end), RELEASE)

    def press(self, *keys: str) -> None:
        self.act("key", *({"type": stroke, "value": key}
                          for key in "".join(keys) for stroke in ("keyDown", "keyUp")))

    def settles_on(self, look: Callable[[], Any], expected: Any) -> None:
        """For what a page draws a moment later, as after Back."""
        deadline = time.monotonic() + 20
        while look() != expected and time.monotonic() < deadline:
            time.sleep(0.02)
        assert look() == expected
