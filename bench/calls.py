"""What the other calls cost, and what names do."""

from pathlib import Path
from typing import Any, Callable, Iterator

from harness import Row, Run, best, compile_program, report
from tasks import cost_row, record, record_tasks

CALLS = 4_000_000


def total(key: str, field: str = "count") -> Callable[[Any], int]:
    return lambda summary: sum(row[field] for row in summary[key])


# The call, its row, its target, and how many of them a report holds.
CASES: list[tuple[str, str, float, Callable[[Any], int]]] = [
    ("marker", "A marker", 1, total("tasks")),
    ("counter_inc", "A counter's increment", 1, total("counters", "last")),
    ("counter_set", "A counter's new value", 1, total("counters")),
    ("sync", "A sync call", 1, lambda summary: 2 * total("sync", "waits")(summary)),
    ("task_with_ids", "A task with an id and a parent", 2, total("tasks")),
    ("metadata", "Metadata, one number", 2, total("metadata")),
    ("metadata_string", "Metadata, a short string", 2, total("metadata")),
    ("formatted", "Formatted metadata, `%s`", 3, total("metadata")),
]


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("cost.c", scratch), scratch / "out"

    def checked(call: str, recorded: Callable[[Any], int]) -> Run:
        result = record(program, folder, call, CALLS)
        assert recorded(report(folder)) == CALLS
        return result

    for call, what, target, recorded in CASES:
        yield cost_row(what, lambda: checked(call, recorded), target)

    def new_names(count: int) -> float:
        return best(lambda: record_tasks(program, folder, count, call="new_name").number("call_ns"), 2)

    yield Row(
        "A task with a new name, of a million",
        new_names(10**6),
        "ns",
        new_names(10**5),
        "of 100,000:",
        1.5,
    )
    yield cost_row(
        "Looking up a known name, of a thousand", lambda: record(program, folder, "known_of_1024", CALLS), 2
    )
    yield cost_row("The same, of a million", lambda: record(program, folder, "known_of_1048576", CALLS), 2)
