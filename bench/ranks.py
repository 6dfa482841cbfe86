"""How recording and reading grow with the ranks of a job, and shrink with the cores that read."""

import os
from pathlib import Path
from typing import Any, Iterator

from harness import ITTPROF, Row, best, compile_program, report, run
from reading import peak_mib

FEW, MANY = 512, 4096


def record_ranks(program: Path, folder: Path, ranks: range, tasks: int) -> float:
    """The CPU time of a rank, with its `record`."""
    job: dict[str, Any] = {"OMPI_COMM_WORLD_SIZE": MANY, "PMIX_NAMESPACE": "bench"}
    command = [ITTPROF, "record", "-o", folder, "--rate", 2000, program, tasks]
    return sum(run(command, OMPI_COMM_WORLD_RANK=rank, **job).cpu for rank in ranks) / len(ranks)


def check(folder: Path, ranks: int, tasks: int) -> None:
    summary = report(folder)
    assert summary["ranks"]["count"] == ranks and summary["ranks"]["functions"]
    assert sum(row["count"] for row in summary["tasks"]) == ranks * tasks


def cores(program: Path, folder: Path) -> Iterator[Row]:
    record_ranks(program, folder, range(64), 10**6)
    check(folder, 64, 10**6)
    allowed = sorted(os.sched_getaffinity(0))

    def on(count: int) -> float:
        command = ["taskset", "-c", ",".join(map(str, allowed[:count])), ITTPROF, "report", folder]
        return run(command, quiet=True).wall * 1e3

    turns = [(on(1), on(2)) for _ in range(7)]
    one, two = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
    yield Row("`report` on 64 ranks of a million tasks, one core", one, "ms", two, "two:", at_least=1.7)


def files(program: Path, folder: Path) -> Iterator[Row]:
    def reading(ranks: int) -> float:
        check(folder, ranks, 10000)
        return best(lambda: run(limited, quiet=True).cpu) * 1e6 / ranks

    limited: list[Any] = ["prlimit", "--nofile=256", ITTPROF, "report", folder, "--json"]
    first = record_ranks(program, folder, range(FEW), 10000) * 1e3
    few = reading(FEW)
    record_ranks(program, folder, range(FEW, MANY - FEW), 10000)
    last = record_ranks(program, folder, range(MANY - FEW, MANY), 10000) * 1e3
    yield Row("`record` of one of the last of 4,096 ranks", last, "ms", first, "the first:", at_most=1.5)
    what = "`report` on 4,096 ranks with `ulimit -n 256`, a rank"
    yield Row(what, reading(MANY), "us", few, f"on {FEW}:", at_most=1.3)
    # `time` gives the peak of the largest process.
    yield Row("Its memory in one process", peak_mib([*limited, "-j", 1], folder.parent), "MiB", at_most=512)
    workers = len(os.sched_getaffinity(0))
    total = workers * peak_mib(limited, folder.parent)
    yield Row(
        f"In {workers} processes together, at most", total, "MiB", at_most=512 if workers <= 8 else None
    )


def measure(scratch: Path) -> Iterator[Row]:
    program = compile_program("rank.c", scratch)
    yield from cores(program, scratch / "large")
    yield from files(program, scratch / "many")
