"""What a task costs in the drop-in for Windows, under Wine. The time of Wine's server is not counted."""

from pathlib import Path
from typing import Iterator

import wine
from harness import Row, Run, fresh, run
from packages import ROOT
from tasks import FEWER, cost_row


def measure(scratch: Path) -> Iterator[Row]:
    wine.build_dll()
    program = wine.compile_program(ROOT / "bench/programs/cost.c", newer=True)
    folder = scratch / "out"

    def once(json: bool, threads: int) -> Run:
        result = run(
            ["wine", program, "task", FEWER, threads], None, False, **wine.variables(json, fresh(folder))
        )
        assert next(folder.iterdir()).read_bytes().count(b'"ph":"E"' if json else b"__itt_task_end(") == FEWER
        return result

    with wine.server():
        for json, name in enumerate(["text", "JSON"]):
            yield cost_row(f"A task in the DLL under Wine, {name}", lambda: once(bool(json), 1))
            yield cost_row("The same on 2 threads", lambda: once(bool(json), 2))
