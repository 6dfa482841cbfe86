"""What reading a task costs, beside uftrace."""

from pathlib import Path
from typing import Any, Iterator, Sequence

from harness import ITTPROF, Row, best, compile_program, run
from tasks import FEWER, build_for_uftrace, record_tasks, uftrace


def peak_mib(command: Sequence[Any], scratch: Path) -> float:
    run(["/usr/bin/time", "-f", "%M", "-o", scratch / "peak", *command], quiet=True)
    return int((scratch / "peak").read_text()) / 1024


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("cost.c", scratch), scratch / "out"

    def each(command: Sequence[Any], count: int, rounds: int = 5) -> float:
        return best(lambda: run(command, quiet=True).cpu, rounds) * 1e9 / count

    floor = record_tasks(program, folder, 10**8, 2).number("floor_ns")
    floor = min(floor, run([program, "task", 1]).number("floor_ns"))
    whole = each([ITTPROF, "report", folder], 10**8)
    yield Row("`report` on 100 million tasks, a task", whole, "ns", floor, at_most=1)
    yield Row("Its memory", peak_mib([ITTPROF, "report", folder], scratch), "MiB", at_most=64)
    window = each([ITTPROF, "report", folder, "--from", "0.5s", "--to", "0.51s"], 10**8)
    yield Row("The same for a window of 10 ms", window, "ns", whole, "the whole:")

    record_tasks(program, folder, FEWER)
    target = scratch / "trace"
    for name, marker, limit in [("json", b'"ph":"E"', 8), ("text", b"__itt_task_end(", None)]:

        def export() -> float:
            target.unlink(missing_ok=True)
            return run([ITTPROF, "export", folder, "--format", name, "-o", target]).cpu * 1e9 / FEWER

        yield Row(f"`export --format {name}` to a file, a task", best(export), "ns", floor, at_most=limit)
        assert target.read_bytes().count(marker) == FEWER

    uftrace(build_for_uftrace(scratch), folder, FEWER)
    yield Row("`uftrace report`, a task", each(["uftrace", "report", "-d", folder], FEWER), "ns", floor)
    dump = ["sh", "-c", f"uftrace dump --chrome -d '{folder}' >'{target}'"]
    yield Row("`uftrace dump --chrome` to a file, a task", each(dump, FEWER, 3), "ns", floor)
