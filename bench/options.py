"""What each option of `record` does to a task's cost and to starting, and each filter to reading."""

from pathlib import Path
from typing import Any, Iterator

from harness import ITTPROF, Row, Run, best, compile_program, fresh, report, run
from tasks import cost_row, record_tasks

TASKS = 5_000_000
# These leave every task recorded.
OPTIONS = [
    "--no-sample",
    "--rate 1000",
    "--domains bench",
    "--max-size 1GB",
    "--memory",
    "--memory=all",
    "--xpti off",
    "--xpti builtin --xpti-detail --xpti-budget 1GB",
]
# These leave out all tasks, or nearly all.
LEAVING_OUT = ["--paused", "--domains !bench", "--max-size 100kB"]
FILTERS = [
    "--from 1ms --to 1h",
    "--min-duration 1ns",
    "--pid {pid}",
    "--thread *",
    "--domains bench",
    "--task task_*",
    "--tree",
    "--by key",
]


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("cost.c", scratch), scratch / "out"

    def record(options: str, *command: Any) -> Run:
        return run([ITTPROF, "record", "-o", fresh(folder), *options.split(), "--", *command])

    for options in OPTIONS + LEAVING_OUT:
        target = 1.25 if options in OPTIONS else 1
        yield cost_row(f"A task with `{options}`", lambda: record(options, program, "task", TASKS), target)
    starts = {options: best(lambda: record(options, "true").wall, 10) for options in OPTIONS + LEAVING_OUT}
    slowest = max(starts, key=starts.__getitem__)
    yield Row(f"`record -- true` is slowest with `{slowest}`", starts[slowest] * 1e3, "ms", at_most=10)

    record_tasks(program, folder, TASKS)
    pid = report(folder)["processes"][0]["pid"]

    def reading(options: str) -> float:
        command = [ITTPROF, "report", folder, *options.format(pid=pid).split()]
        return best(lambda: run(command, quiet=True).cpu, 3) * 1e9 / TASKS

    plain = reading("")
    for options in FILTERS:
        yield Row(f"`report {options.format(pid='PID')}`, a task", reading(options), "ns", plain, "plain", 2)
