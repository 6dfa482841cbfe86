"""How each command's cost for an item grows from n to 10 n, on awkward shapes, and what a window saves."""

from pathlib import Path
from typing import Any, Iterator

from harness import ITTPROF, REFCOL, WITH_API, Row, best, compile_program, fresh, report, run
from reading import peak_mib

# The shape in programs/shapes.c, its n, and what an item is.
SHAPES = [
    ("names", 100_000, "a task with a name of its own"),
    ("deep", 100_000, "a level of nesting"),
    ("threads", 1000, "a thread"),
    ("overlapped", 20_000, "a task that overlaps all others"),
    ("objects", 20_000, "a lock and a counter of its own"),
    ("metadata", 20_000, "a key and a value of its own"),
    ("locking", 50_000, "a task with an id, values and a lock"),
    ("lengths", 50_000, "a task of a nanosecond to minutes"),
]
# The same for programs/api_shapes.c.
API_SHAPES = [
    ("leaves", 20_000, "a function with a name of its own"),
    ("paths", 20_000, "a call path of its own"),
    ("chain", 20_000, "a level of one call path"),
    ("metrics", 5_000, "a metric of its own"),
    ("ranges", 20_000, "a named object with a sample"),
    ("sites", 20_000, "a tracepoint with a sample"),
    ("blocks", 50_000, "a block that stays allocated"),
]
METRICS = {shape: "leaked" if shape == "blocks" else "work" for shape, _, _ in API_SHAPES}
FILTERS = ["--task", "*1", "--thread", "*", "--domains", "bench", "--min-duration", "10ns"]
FORMATS = ["perfetto", "speedscope", "csv", "json", "text", "sqlite", "otf2", "pprof", "folded"]
# OTF2 has two files for each lane, so there it would be the file system that is timed.
MANY_LANES = ["overlapped", "objects"]
WINDOWED = 2_000_000


def reading_commands(shape: str, folder: Path, output: Path) -> dict[str, list[Any]]:
    commands: dict[str, list[Any]] = {
        "report": ["report", folder],
        "report --json --tree --by": ["report", folder, "--json", "--tree", "--by", "task_0"],
        "report, filtered": ["report", folder, *FILTERS],
        "view": ["view", folder, "-o", "-"],
        "diff": ["diff", folder, folder],
    }
    for name in FORMATS:
        if name != "otf2" or shape not in MANY_LANES:
            target = output / name if name in ("sqlite", "otf2") else "-"
            commands[f"export -f {name}"] = ["export", folder, "-f", name, "-o", target]
    if shape not in METRICS:
        return commands
    for option in "--top-down", "--bottom-up", "--lines", "--creators":
        commands[f"report {option}"] = ["report", folder, option]
    return {name: [*words, "--metric", METRICS[shape]] for name, words in commands.items()}


def costs(program: Path, shape: str, count: int, folder: Path, rounds: int) -> dict[str, float]:
    """Nanoseconds an item, for each command."""
    output = folder.with_name("output")

    def cost(command: list[Any], emptied: Path = output, **variables: Any) -> float:
        def once() -> float:
            fresh(emptied).mkdir()
            return run(command, None, True, **variables).cpu

        return best(once, rounds) * 1e9 / count

    client, options = [program, shape, count], ["--memory=all"] if shape == "blocks" else []
    found = {"record": cost([ITTPROF, "record", "-o", folder, *options, "--", *client], folder)}
    if shape not in METRICS:
        drop_in = {"INTEL_LIBITTNOTIFY64": REFCOL, "INTEL_LIBITTNOTIFY_LOG_DIR": output}
        found["drop-in"] = cost(client, output, INTEL_LIBITTNOTIFY_GEN_JSON=1, **drop_in)
    for name, words in reading_commands(shape, folder, output).items():
        found[name] = cost([ITTPROF, *words])
    return found


def window_rows(program: Path, shape: str, what: str, folder: Path) -> Iterator[Row]:
    run([ITTPROF, "record", "-o", fresh(folder), "--", program, shape, WINDOWED])
    tasks = [row for row in report(folder)["tasks"] if row["kind"] == "task"]
    assert sum(row["count"] for row in tasks) == WINDOWED
    length = sum(row["total_ns"] for row in tasks)  # which is a little less than the run's
    whole = best(lambda: run([ITTPROF, "report", folder], quiet=True).cpu, 2) * 1e3
    # Before a window, each sync call is read: any might begin a wait or a hold that lasts into it.
    for where, share, target in [("early", 0.1, 0.2), ("late", 1, None if shape == "locking" else 0.1)]:
        start = int(share * length)
        window = ["--from", f"{start}ns", "--to", f"{start + length // 100}ns"]
        taken = best(lambda: run([ITTPROF, "report", folder, *window], quiet=True).cpu, 2) * 1e3
        yield Row(f"`report` on 1% of {what}, {where}", taken, "ms", whole, "the whole:", target)


def measure(scratch: Path) -> Iterator[Row]:
    program, folder = compile_program("shapes.c", scratch), scratch / "out"
    api_program = compile_program("api_shapes.c", scratch, *WITH_API, itt=False)
    for shape, count, item in SHAPES + API_SHAPES:
        client = api_program if shape in METRICS else program
        few, many = costs(client, shape, count, folder, 2), costs(client, shape, 10 * count, folder, 1)
        worst = max(many, key=lambda name: many[name] / few[name])
        what = f"Of {10 * count:,}, {item}; grows most in `{worst}`"
        yield Row(what, many[worst], "ns", few[worst], "of a tenth:", at_most=2)
        if shape == "names":
            for name in "report", "view", "diff":
                command = [ITTPROF, *reading_commands(shape, folder, scratch)[name]]
                yield Row(f"Memory of `{name}` on those", peak_mib(command, scratch), "MiB")
    yield from window_rows(program, "described", "tasks with ids, metadata and counters", folder)
    yield from window_rows(program, "locking", "the same with waits", folder)
