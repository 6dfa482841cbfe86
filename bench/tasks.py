"""What a task costs the program: time, bytes and memory, in the runtime, the drop-in and two peers."""

import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator

from harness import ITTPROF, REFCOL, ROUNDS, Row, Run, best, compile_program, fresh, report, run

TASKS = 20_000_000
FEWER = 2_000_000


def cost_row(what: str, once: Callable[[], Run], at_most: float | None = None) -> Row:
    runs = [once() for _ in range(ROUNDS)]
    floor = min(each.number("floor_ns") for each in runs)
    return Row(what, min(each.number("call_ns") for each in runs), "ns", floor, at_most=at_most)


def record(program: Path, folder: Path, call: str, count: int, *threads: int) -> Run:
    return run([ITTPROF, "record", "-o", fresh(folder), "--", program, call, count, *threads])


def record_tasks(program: Path, folder: Path, count: int, *threads: int, call: str = "task") -> Run:
    result = record(program, folder, call, count, *threads)
    assert sum(row["count"] - row["unfinished"] for row in report(folder)["tasks"]) == count
    return result


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))


def writing_row(folder: Path, tasks: int) -> Row:
    """What the kernel takes for as many bytes as the folder holds, which this replaces."""
    size = folder_size(folder)

    def once() -> float:
        fresh(folder).mkdir()
        return run(["dd", "if=/dev/zero", f"of={folder}/zeros", "bs=1M", f"count={size}B"]).cpu

    return Row(f"`dd` writing that task's {size / tasks:.0f} bytes", best(once) * 1e9 / tasks, "ns")


def drop_in(program: Path, folder: Path, json: bool, threads: int) -> Run:
    result = run(
        [program, "task", FEWER, threads],
        INTEL_LIBITTNOTIFY64=REFCOL,
        INTEL_LIBITTNOTIFY_LOG_DIR=fresh(folder),
        INTEL_LIBITTNOTIFY_GEN_JSON=int(json),
    )
    assert next(folder.iterdir()).read_bytes().count(b'"ph":"E"' if json else b"__itt_task_end(") == FEWER
    return result


def build_for_uftrace(scratch: Path) -> Path:
    (scratch / "uftrace").mkdir()
    others = "-finstrument-functions-exclude-function-list=main,run,task,ticks,_ns,_kib,ato,__itt"
    return compile_program("cost.c", scratch / "uftrace", "-DPEER_UFTRACE", "-finstrument-functions", others)


def uftrace(program: Path, folder: Path, count: int) -> Run:
    result = run(
        ["uftrace", "record", "--no-libcall", "--no-event", "-d", fresh(folder), program, "task", count]
    )
    assert f" {count}  traced" in run(["uftrace", "report", "-d", folder]).stdout
    return result


def lttng_rows(scratch: Path) -> Iterator[Row]:
    (scratch / "lttng").mkdir()
    program = compile_program("cost.c", scratch / "lttng", "-DPEER_LTTNG", "-llttng-ust", "-ldl")
    folder = scratch / "out"

    def lttng(*words: object) -> None:
        run(["lttng", "--no-sessiond", *words], LTTNG_HOME=scratch)

    def once() -> Run:
        lttng("create", "ittprof-bench", "--output", fresh(folder))
        lttng("enable-channel", "-u", "--subbuf-size=4M", "--num-subbuf=8", "--blocking-timeout=inf", "tasks")
        lttng("enable-event", "-u", "-c", "tasks", "bench:*")
        lttng("start")
        result = run([program, "task", FEWER], LTTNG_UST_ALLOW_BLOCKING=1, LTTNG_HOME=scratch)
        lttng("destroy", "ittprof-bench")
        counted = run(["babeltrace2", folder, "-c", "sink.utils.counter", "-p", "step=+0"]).stdout
        assert f" {2 * FEWER} Event messages" in counted
        return result

    with subprocess.Popen(
        ["lttng-sessiond", "--no-kernel", "--quiet"], env={**os.environ, "LTTNG_HOME": str(scratch)}
    ) as daemon:
        try:
            time.sleep(1)
            yield cost_row("A task in LTTng-UST, without its daemons", once)
            yield Row("Size of a task in LTTng-UST", folder_size(folder) / FEWER, "bytes")
        finally:
            daemon.send_signal(signal.SIGTERM)


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("cost.c", scratch), scratch / "out"

    def added_memory(count: int, *threads: int) -> float:
        alone = run([program, "task", count, *threads]).number("peak_kib")
        return (record_tasks(program, folder, count, *threads).number("peak_kib") - alone) / 1024

    yield cost_row("A task under `record`, 1 thread", lambda: record_tasks(program, folder, TASKS, 1), 1.25)
    yield cost_row("A task under `record`, 2 threads", lambda: record_tasks(program, folder, TASKS, 2), 1.25)
    yield Row("Size of a task", folder_size(folder) / TASKS, "bytes", at_most=8)
    yield writing_row(folder, TASKS)
    for json, name in enumerate(["text", "JSON"]):
        yield cost_row(f"A task in the drop-in, {name}", lambda: drop_in(program, folder, bool(json), 1), 9)
        yield cost_row("The same on 2 threads", lambda: drop_in(program, folder, bool(json), 2))
        yield writing_row(folder, FEWER)
    peer = build_for_uftrace(scratch)
    yield cost_row("A task in uftrace, without its recording process", lambda: uftrace(peer, folder, FEWER))
    yield Row("Size of a task in uftrace", folder_size(folder) / FEWER, "bytes")
    yield from lttng_rows(scratch)

    yield Row("Memory added, 10 million tasks", added_memory(10_000_000), "MiB", at_most=4)
    yield Row("Memory added, 100 million tasks", added_memory(100_000_000), "MiB", at_most=4)
    yield Row("Memory added, 10,000 short threads", added_memory(50_000, 10_000, 8), "MiB", at_most=4)
    yield Row("Memory added, 100,000 short threads", added_memory(500_000, 100_000, 8), "MiB", at_most=4)
    yield Row("Memory added, 2,000 busy threads", added_memory(100_000_000, 2000), "MiB", at_most=64)
    start = best(lambda: run([ITTPROF, "record", "-o", fresh(folder), "--", "true"]).wall, 20)
    yield Row("`ittprof record -- true`", start * 1000, "ms", at_most=10)
