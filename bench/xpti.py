"""Our XPTI dispatcher beside Intel's: each call by itself, and a real SYCL submission."""

import os
import statistics
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from harness import BUILD, Row, Run, compile_program, run
from packages import ROOT, package
from sycl import sycl_program

OURS = BUILD / "lib/ittprof/libxptifw.so"
ROUNDS = {10_000: 5, 100_000: 3, 1_000_000: 2}
# The key that xpti_calls prints, what it is, and the largest ratio to Intel's.
CALLS = [
    ("string_new", "new string", 0.5),
    ("string_repeat", "known string", 0.5),
    ("event_new", "event of a new site", 0.5),
    ("event_repeat", "event of a known site", 0.5),
    ("find", "find an event", 0.5),
    ("notify", "notify", 0.25),
    ("hot", "make and release at a hot site", 0.25),
    ("hot_address", "the same with a code address", 0.25),
]
MEMORY = [("event_new_bytes", "memory of a new tracepoint"), ("event_repeat_bytes", "memory of a visit")]
SUBMISSIONS = 100_000


def survive(command: list[object]) -> Run:
    """Intel's string table is not thread-safe, so a run with two threads can crash."""
    for _ in range(19):
        try:
            return run(command)
        except RuntimeError:
            pass
    return run(command)


def calls(scratch: Path) -> Iterator[Row]:
    program = compile_program("xpti_calls.c", scratch, f"-I{ROOT / 'src'}", itt=False)
    intel = package("xpti") / "lib/libxptifw.so"
    for count, rounds in ROUNDS.items():
        for threads in (1, 2):
            runs = [
                (run([program, OURS, count, threads]), survive([program, intel, count, threads]))
                for _ in range(rounds)
            ]

            def typical(figures: list[float]) -> float:
                """The best run of two threads would be one in which they hardly met."""
                return min(figures) if threads == 1 else statistics.median(figures)

            def row(key: str, what: str, unit: str) -> Row:
                ours, theirs = (typical([pair[side].number(key) for pair in runs]) for side in (0, 1))
                where = f"{count:,} sites, {threads} thread{'s' * (threads > 1)}"
                return Row(f"XPTI: {what}, {where}", ours, unit, theirs, "Intel")

            for key, what, target in CALLS:
                yield replace(row(key, what, "ns"), at_most=target)
            if threads == 1:
                yield replace(
                    row("find_site", "find by a site's ID (Intel: by a visit's)", "ns"), at_most=0.5
                )
                yield from (replace(row(key, what, "B"), at_most=0.5) for key, what in MEMORY)


def submissions(scratch: Path) -> Iterator[Row]:
    prefix, program = package("sycl"), sycl_program(scratch)
    flags = [f"-I{ROOT / 'src'}", "-shared", "-fPIC", "-Wl,--no-as-needed", str(OURS)]
    subscriber = compile_program("xpti_empty.c", scratch, *flags, itt=False)
    settings: list[dict[str, object]] = [{}]
    for layers in ("", "UR_LAYER_TRACING"):
        for dispatcher in (OURS, prefix / "lib/libxptifw.so"):
            settings.append(
                {
                    "XPTI_FRAMEWORK_DISPATCHER": dispatcher,
                    "XPTI_SUBSCRIBERS": subscriber,
                    "UR_ENABLE_LAYERS": layers,
                }
            )
    # On one core, the time holds all the work of the runtime's threads.
    command = ["taskset", "-c", max(os.sched_getaffinity(0)), program, SUBMISSIONS]
    rounds = [
        [run(command, None, False, **each).number("ns_per_submit") for each in settings] for _ in range(3)
    ]
    untraced, *traced = (min(each[i] for each in rounds) for i in range(len(settings)))
    yield Row("XPTI: a SYCL submission, untraced", untraced, "ns")
    for what, ours, theirs in zip(["", ", with Unified Runtime calls"], traced[::2], traced[1::2]):
        name = f"XPTI: added to a SYCL submission{what}"
        yield Row(name, ours - untraced, "ns", theirs - untraced, "Intel", at_most=0.5)


def measure(scratch: Path) -> Iterator[Row]:
    yield from calls(scratch)
    yield from submissions(scratch)
