"""Runs the benchmark modules and prints their rows as one Markdown table. Exits 1 if a target is missed."""

import importlib
import sys
import tempfile
from pathlib import Path

from harness import Row

FIRST = ["tasks", "calls", "reading"]


def show(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def line(row: Row) -> str:
    unit = " x" if row.base else f" {row.unit}"
    target = f"at most {row.at_most:g}{unit}" if row.at_most is not None else ""
    target = f"at least {row.at_least:g}{unit}" if row.at_least is not None else target
    base = f"{row.base_name} {show(row.base)}" if row.base else ""
    cells = [
        row.what,
        f"{show(row.value)} {row.unit}",
        base,
        f"{row.figure:.3f}".rstrip("0").rstrip(".")[:5] if row.base else "",
    ]
    return "| " + " | ".join([*cells, target + ("" if row.met else ", **missed**")]) + " |"


def main() -> int:
    others = {path.stem for path in Path(__file__).parent.glob("*.py")} - {"main", "harness", *FIRST}
    print("| What | Measured | Beside | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    met = True
    for name in sys.argv[1:] or FIRST + sorted(others):
        with tempfile.TemporaryDirectory(prefix="ittprof-bench-") as scratch:
            for row in importlib.import_module(name).measure(Path(scratch)):
                print(line(row), flush=True)
                met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
