"""`record --memory` beside heaptrack. CPU time is of all processes: the program, `record` and heaptrack's."""

from pathlib import Path
from typing import Any, Iterator, Optional, Sequence

from harness import ITTPROF, Row, Run, best, compile_program, fresh, report, run

DEPTHS = [16, 64]
PAIRS, SAMPLED_PAIRS = 2_000_000, 60_000_000
LIVE = 1024
ROUNDS = 3


def record(folder: Path, mode: str, command: Sequence[Any]) -> Run:
    return run(
        [ITTPROF, "record", "-o", fresh(folder), f"--memory={mode}", "--", *command], PYTHONMALLOC="malloc"
    )


def beside_heaptrack(
    scratch: Path, command: Sequence[Any], where: str, target: Optional[float] = None
) -> Iterator[Row]:
    folder, theirs = scratch / "out", scratch / "heaptrack"
    peer = best(
        lambda: run(["heaptrack", "-o", fresh(theirs) / "data", *command], PYTHONMALLOC="malloc").cpu, 2
    )
    ours = best(lambda: record(folder, "all", command).cpu, ROUNDS)
    each = 1e9 / report(folder)["memory"]["allocations"]
    yield Row(f"Exact malloc and free, {where}", ours * each, "ns", peer * each, "heaptrack", at_most=target)
    (data,) = theirs.iterdir()
    peer = best(lambda: run(["heaptrack_print", data], quiet=True).cpu, 2)
    ours = best(lambda: run([ITTPROF, "report", folder], quiet=True).cpu, ROUNDS)
    yield Row(f"Memory report, {where}", ours * 1e3, "ms", peer * 1e3, "heaptrack_print", at_most=target)


def sampled(folder: Path, command: Sequence[Any], where: str) -> Iterator[Row]:
    rounds = [(run(command).cpu, record(folder, "sampled", command).cpu) for _ in range(ROUNDS)]
    alone, ours = (min(each) * 1e9 / SAMPLED_PAIRS for each in zip(*rounds))
    yield Row(f"Added to a malloc and free by sampling, {where}", ours - alone, "ns", at_most=5)


def measure(scratch: Path) -> Iterator[Row]:
    folder = scratch / "out"
    pairs = compile_program("heap_pairs.c", scratch, "-fomit-frame-pointer", itt=False)
    for depth in DEPTHS:
        yield from beside_heaptrack(scratch, [pairs, depth, PAIRS, LIVE], f"depth {depth}", 0.5)
        yield from sampled(folder, [pairs, depth, SAMPLED_PAIRS, LIVE], f"depth {depth}")
    many = [pairs, 16, PAIRS, 2**19]
    yield from beside_heaptrack(scratch, many, "half a million blocks live")
    yield Row("Its malloc and free without a profiler", best(lambda: run(many).cpu) * 1e9 / PAIRS, "ns")
    script = "import json\nfor i in range(100000): json.loads(json.dumps([i, {'a': str(i)}]))"
    yield from beside_heaptrack(scratch, ["/usr/bin/python3", "-c", script], "Python")
    touch = compile_program("heap_touch.c", scratch, itt=False)
    alone = best(lambda: run([touch]).number("page"), ROUNDS)
    for mode in ["sampled", "all"]:
        ours = best(lambda: record(folder, mode, [touch]).number("page"), ROUNDS)
        yield Row(f"A first touch, --memory={mode}", ours, "ns", alone, "alone")
