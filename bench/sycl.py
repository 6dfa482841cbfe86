"""What a tracepoint costs beside an ITT task, and what `record` adds to a real SYCL submission."""

import os
from pathlib import Path
from typing import Iterator

from harness import ITTPROF, WITH_API, Row, compile_program, fresh, report, run
from packages import ROOT, sycl_compiler

SUBMISSIONS = 50_000


def tracepoint_rows(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("tracepoint.c", scratch, *WITH_API), scratch / "out"
    for sites in 10_000, 1_000_000:
        result = run([ITTPROF, "record", "-o", fresh(folder), "--no-sample", program, sites])
        assert [row["count"] for row in report(folder)["tasks"]] == [10_000_000] * 2
        if sites == 10_000:
            yield Row(
                "a tracepoint's begin and end",
                result.number("visit_ns"),
                "ns",
                result.number("task_ns"),
                "an ITT task",
                at_most=1.1,
            )
        yield Row(
            f"making one of {sites:,} tracepoints",
            result.number("make_ns"),
            "ns",
            result.number("handle_ns"),
            "an ITT string handle",
            at_most=2.5,
        )
        yield Row(f"finding one of {sites:,} by its ID", result.number("find_ns"), "ns")


def sycl_program(scratch: Path) -> Path:
    (compiler, flags), program = sycl_compiler(), scratch / "sycl"
    run([compiler, *flags, "-O2", ROOT / "tests/programs/clients/sycl.cpp", "-o", program])
    return program


def submission_rows(scratch: Path) -> Iterator[Row]:
    program, folder, peak = sycl_program(scratch), scratch / "out", scratch / "peak"
    # On one processor, the device's threads add least noise.
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    record = [ITTPROF, "record", "-o", folder, "--no-sample", "--domains", "!tbb*"]
    ways: dict[str, list[object]] = {"untraced": []}
    for options in "system", "builtin", "system --xpti-detail", "builtin --xpti-detail":
        ways[options] = [*record, "--xpti", *options.split()]
    times: dict[str, list[float]] = {way: [] for way in ways}
    sizes, peaks = {}, {}
    for _ in range(3):
        for way, prefix in ways.items():
            fresh(folder)
            command = [*pinned, *prefix, "/usr/bin/time", "-f", "%M", "-o", peak, program, SUBMISSIONS]
            times[way].append(run(command).number("ns_per_submit"))
            peaks[way] = int(peak.read_text()) * 1024
            if prefix:
                counts = [row["count"] for row in report(folder)["tasks"] if row["name"] == "Tiny"]
                assert counts == [SUBMISSIONS + 1] * (3 if "detail" in way else 2)
                sizes[way] = sum(file.stat().st_size for file in folder.iterdir()) / SUBMISSIONS
    for way, size in sizes.items():
        yield Row(
            f"a SYCL submission, --xpti {way}", min(times[way]), "ns", min(times["untraced"]), "untraced"
        )
        yield Row(f"its records, --xpti {way}", size, "bytes")
        yield Row(
            f"the memory that it keeps, --xpti {way}", (peaks[way] - peaks["untraced"]) / SUBMISSIONS, "bytes"
        )


def measure(scratch: Path) -> Iterator[Row]:
    yield from tracepoint_rows(scratch)
    yield from submission_rows(scratch)
