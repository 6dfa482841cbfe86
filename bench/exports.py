"""What each export costs a task: time, bytes and memory."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterator

from harness import ITTPROF, Row, best, compile_program, run
from reading import peak_mib
from tasks import FEWER, folder_size, record, record_tasks

FORMATS = ["perfetto", "pprof", "speedscope", "otf2", "sqlite", "csv"]
MANY = 10**8


def export(folder: Path, name: str, target: Any, *options: str) -> list[Any]:
    return [ITTPROF, "export", folder, "--format", name, "-o", target, *options]


def remove(target: Path) -> None:
    shutil.rmtree(target) if target.is_dir() else target.unlink(missing_ok=True)


def each_ns(command: list[Any], count: int, target: Path) -> float:
    def once() -> float:
        remove(target)
        return run(command).cpu * 1e9 / count

    return best(once, 3)


def speed_rows(program: Path, scratch: Path) -> Iterator[Row]:
    folder, target, table = scratch / "out", scratch / "export", scratch / "spans.csv"
    floor = min(record_tasks(program, folder, FEWER).number("floor_ns") for _ in range(3))
    run(export(folder, "csv", table))
    assert table.read_bytes().count(b"\ntask,") == FEWER
    for name in FORMATS:
        time, perfetto = each_ns(export(folder, name, target), FEWER, target), name == "perfetto"
        size = (folder_size(target) if target.is_dir() else target.stat().st_size) / FEWER
        yield Row(f"`export --format {name}`, a task", time, "ns", floor, at_most=8 if perfetto else None)
        if name != "pprof":  # which has only samples
            yield Row("Its size", size, "bytes", at_most=10 if perfetto else None)
        if name == "sqlite":
            assert run(["sqlite3", target, "select count(*) from span"]).stdout == f"{FEWER}\n"
            imported = each_ns(["sqlite3", target, f".import --csv '{table}' spans"], FEWER, target)
            yield Row("The same beside sqlite3's import of the CSV", time, "ns", imported, "import")
    table.unlink()

    shorter = each_ns(export(folder, "perfetto", target, "--min-duration", "1us"), FEWER, target)
    yield Row("Perfetto with `--min-duration`, a task that is left out", shorter, "ns", floor)
    for call, what in [("task_with_ids", "task with an arrow"), ("counter_set", "counter's value")]:
        record(program, folder, call, FEWER)
        yield Row(
            f"Perfetto, a {what}", each_ns(export(folder, "perfetto", target), FEWER, target), "ns", floor
        )
    remove(target)


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("cost.c", scratch), scratch / "out"
    yield from speed_rows(program, scratch)
    record_tasks(program, folder, MANY, 2)

    def memory_row(name: str) -> Row:
        (own := scratch / name).mkdir()
        target = own / "export" if name == "sqlite" else "/dev/null"  # for which it would make a copy
        peak = peak_mib(export(folder, name, target), own)
        remove(own)
        return Row(f"Memory of `--format {name}`, 100 million tasks", peak, "MiB", at_most=256)

    with ThreadPoolExecutor(2) as pool:  # nothing is timed here
        yield from pool.map(memory_row, [*reversed(FORMATS), "json", "text", "folded"])
