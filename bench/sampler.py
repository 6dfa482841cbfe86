"""Sampling: how many paths are whole, what they cost in time and bytes, and whether the totals are right."""

import random
import re
from pathlib import Path
from typing import Any, Iterator, Sequence

from harness import ITTPROF, ROUNDS, Row, Run, compile_program, fresh, report, run

DEPTHS = [16, 64, 256]


def record(folder: Path, command: Sequence[Any], *options: Any) -> Run:
    return run([ITTPROF, "record", "-o", fresh(folder), *options, "--", *command], quiet=command[0] == "xz")


def whole_share(folder: Path) -> float:
    samples = report(folder)["samples"]
    return float(100 - 100 * samples["partial"] / samples["count"])


def overhead(folder: Path, command: Sequence[Any], where: str) -> Iterator[Row]:
    gperftools = {
        "LD_PRELOAD": "libprofiler.so.0",
        "CPUPROFILE": folder.with_name("gperftools"),
        "CPUPROFILE_REALTIME": 1,
        "CPUPROFILE_FREQUENCY": 1000,
    }

    def one_round() -> list[float]:
        alone, peer = run(command), run(command, None, False, **gperftools)
        default, fast = record(folder, command), record(folder, command, "--rate", 1000)
        bare = run([ITTPROF, "record", "-o", fresh(folder), "--", *command], ITTPROF_DEBUG_PATH="")
        return [
            alone.cpu,
            peer.cpu,
            bare.cpu,
            default.number("cpu"),
            default.cpu,
            fast.number("cpu"),
            fast.cpu,
        ]

    alone, *others = [float(min(each)) for each in zip(*(one_round() for _ in range(ROUNDS)))]
    assert folder.with_name("gperftools").stat().st_size
    peer, bare, *ours = (100 * (cpu / alone - 1) for cpu in others)
    for scope, default, fast in zip(["in the program", "with `record` itself"], ours[:2], ours[2:]):
        yield Row(f"CPU overhead at 250 Hz {scope}, {where}", default, "%", at_most=1)
        yield Row(f"CPU overhead at 1 kHz {scope}, {where}", fast, "%", peer, "gperftools", at_most=0.333)
    yield Row(
        f"CPU overhead at 250 Hz with `record` itself and no debug files, {where}", bare, "%", at_most=1
    )


def size(folder: Path, command: Sequence[Any], where: str) -> Iterator[Row]:
    data = folder.with_name("perf.data")
    run(
        [
            "perf",
            "record",
            "-N",
            "-e",
            "task-clock:u",
            "-F",
            1000,
            "--call-graph",
            "dwarf",
            "-o",
            data,
            *command,
        ]
    )
    counted = re.search(r"SAMPLE events:\s+(\d+)", run(["perf", "report", "-i", data, "--stats"]).stdout)
    assert counted
    record(folder, command, "--rate", 1000)
    ours = sum(file.stat().st_size for file in folder.rglob("*")) / report(folder)["samples"]["count"]
    yield Row(
        f"Bytes a sample, {where}", ours, "B", data.stat().st_size / int(counted[1]), "perf", at_most=0.05
    )


def totals(folder: Path, command: Sequence[Any], what: str) -> Iterator[Row]:
    used = record(folder, command).cpu * 1e9
    samples = report(folder)["samples"]
    yield Row(
        f"Total's distance from getrusage, {what}",
        abs(100 * samples["total_ns"] / used - 100),
        "%",
        at_most=5,
    )
    placed = 100 * (samples["total_ns"] - samples["unsampled_ns"]) / used
    yield Row(f"CPU time with a path, {what}", placed, "%", at_least=90)


def measure(scratch: Path) -> Iterator[Row]:
    folder, text = scratch / "out", scratch / "text"
    program = compile_program("profile_paths.c", scratch, "-fomit-frame-pointer", itt=False)
    for depth in DEPTHS:
        command, where = [program, depth, int(run([program, depth]).number("rounds"))], f"depth {depth}"
        record(folder, command, "--rate", 10000)
        yield Row(f"Whole paths, {where}", whole_share(folder), "%", at_least=99.9)
        yield from overhead(folder, command, where)
        yield from size(folder, command, where)

    text.write_text(" ".join(map(str, random.Random(1).choices(range(50000), k=700000))))
    xz = ["xz", "-T2", "--block-size=1MiB", "-c", text]
    python = "import json, re\nfor i in range(200000): re.findall('[0-9]+', json.dumps([i, {'a': 0.5 * i}]))"
    sql = "select count(distinct hex(randomblob(8))) from generate_series(1, 1000000)"
    commands: list[list[Any]] = [["/usr/bin/python3", "-c", python], ["sqlite3", ":memory:", sql], xz]
    for real in commands:
        record(folder, real, "--rate", 5000)
        yield Row(f"Whole paths, {Path(real[0]).name}", whole_share(folder), "%", at_least=99)
    yield from totals(
        folder, [compile_program("short_threads.c", scratch, itt=False)], "1,000 threads of 1 ms"
    )
    yield from totals(folder, xz, "xz -T2")
