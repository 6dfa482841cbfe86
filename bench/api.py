"""What each call of ittprof.h costs, in a recording and outside one."""

from pathlib import Path
from typing import Iterator

from harness import ITTPROF, WITH_API, Row, compile_program, fresh, report, run

WALKING = ["sample", "sample_address", "capture_creator"]
OTHERS = ["insert_path", "append_leaf", "append_name", "define_metric", "add", "name_object"]
CHARGES = 3 * 5 * 200_000  # calls that add, rounds, and calls in each


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("api_calls.c", scratch, *WITH_API, itt=False), scratch / "out"
    times = run([ITTPROF, "record", "-o", fresh(folder), "--", program]).number
    assert report(folder, "--metric", "work")["samples"]["total"] == CHARGES
    for call in WALKING:
        yield Row(f"`ittprof_{call}`", times(call), "ns", times("backtrace"), "`backtrace`", at_most=0.5)
    for call in OTHERS:
        yield Row(f"`ittprof_{call}`", times(call), "ns", times("floor"))
    idle = run([program]).number
    slowest = max(idle(call) for call in WALKING + OTHERS)
    yield Row("The slowest of them outside a recording", slowest, "ns", times("floor"), at_most=0.5)
