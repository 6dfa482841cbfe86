"""How much recording slows a PyTorch training loop. It installs PyTorch, which is large."""

from pathlib import Path
from typing import Iterator

from harness import ITTPROF, Row, fresh, report, run
from packages import ROOT, package

STEPS = 1000


def measure(scratch: Path) -> Iterator[Row]:
    command = [package("frameworks") / "bin/python", ROOT / "bench/programs/train.py", STEPS]
    alone, recorded = [], []
    for _ in range(8):
        alone.append(run(command).number("step_us"))
        recorded.append(
            run([ITTPROF, "record", "-o", fresh(scratch / "out"), "--", *command]).number("step_us")
        )
        assert (
            sum(row["count"] for row in report(scratch / "out")["tasks"] if row["name"] == "convolution")
            >= STEPS
        )
    yield Row("A PyTorch training step under `record`", min(recorded), "us", min(alone), "alone", 1.01)
