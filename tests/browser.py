"""A page in headless Chromium. A script error, a console message or a request fails the call that met it."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from packages import ROOT, Unavailable, package


class Browser:
    def __init__(self) -> None:
        chromium = shutil.which("chromium")
        if not chromium:
            raise Unavailable("there is no chromium on PATH")
        playwright = package("npm") / "node_modules/playwright-core"
        self.driver = subprocess.Popen(
            ["node", ROOT / "tests/view/drive.js", playwright, chromium],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def close(self) -> None:
        self.driver.communicate(timeout=60)

    def __call__(self, method: str, *arguments: Any) -> Any:
        """Calls that method of Playwright's page, such as `click` or `keyboard.press`."""
        assert self.driver.stdin and self.driver.stdout
        print(json.dumps([method, *arguments]), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert not answer["faults"], answer["faults"]
        return answer["value"]

    def open(self, page: Path, width: int = 1280, height: int = 900, scheme: str = "light") -> None:
        self("setViewportSize", {"width": width, "height": height})
        self("emulateMedia", {"colorScheme": scheme})
        self("mouse.move", 0, 0)
        self("goto", page.resolve().as_uri())

    def each(self, selector: str, expression: str = "it.textContent") -> Any:
        """The JavaScript expression for each element, which it calls `it`."""
        return self(
            "evaluate", f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})"
        )

    def press(self, *keys: str) -> None:
        for key in keys:
            self("keyboard.press", key)
