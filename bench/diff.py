"""What comparing two recordings costs, beside reporting on each."""

import json
from pathlib import Path
from typing import Iterator

from harness import ITTPROF, Row, best, compile_program, fresh, run
from reading import peak_mib
from tasks import record_tasks


def beside_reports(what: str, old: Path, new: Path, *options: str) -> Iterator[Row]:
    diffs, reports = [], []
    for _ in range(3):
        diffs.append(run([ITTPROF, "diff", old, new, *options], quiet=True))
        reports.append([run([ITTPROF, "report", folder, *options], quiet=True) for folder in (old, new)])
    cpu, wall = min(a.cpu + b.cpu for a, b in reports), min(a.wall + b.wall for a, b in reports)
    yield Row(f"{what}, CPU time", min(each.cpu for each in diffs), "s", cpu, "two reports", 1.25)
    yield Row("The same, elapsed", min(each.wall for each in diffs), "s", wall, "two reports", 1)


def measure(scratch: Path) -> Iterator[Row]:
    old, new = scratch / "old", scratch / "new"
    program = compile_program("cost.c", scratch)
    for folder in (old, new):
        record_tasks(program, folder, 5 * 10**7)
    yield from beside_reports("`diff` on 50 million tasks each", old, new)
    yield Row("Its memory", peak_mib([ITTPROF, "diff", old, new], scratch), "MiB", at_most=64)

    program, cost = compile_program("names.c", scratch), {}
    for names in (10**5, 10**6):
        for folder in (old, new):
            run([ITTPROF, "record", "-o", fresh(folder), "--", program, names, 2])
        cost[names] = best(lambda: run([ITTPROF, "diff", old, new], quiet=True).cpu, 3) * 1e9 / names
        if names == 10**5:
            rows = json.loads(run([ITTPROF, "diff", old, new, "--json"]).stdout)["tasks"]
            assert sum(bool(row["old"] and row["new"]) for row in rows) == names
    yield from beside_reports("`diff` on a million names each", old, new)
    yield from beside_reports("`diff --json` on those", old, new, "--json")
    yield Row("A name among a million", cost[10**6], "ns", cost[10**5], "among 100,000:", 2)
