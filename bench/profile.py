"""From a sampled program's end to its report, beside perf's, at 1 kHz."""

import shutil
import time
from pathlib import Path
from typing import Any, Iterator, Sequence

from harness import ITTPROF, Row, best, compile_program, fresh, report, run
from packages import ROOT

PARTS = 8


def ours(command: Sequence[Any], scratch: Path) -> float:
    """Counts what `record` does after the program, which is where the names are looked up."""
    folder = fresh(scratch / "recording")
    stamped = ["sh", "-c", '"$@" >/dev/null && exec date +%s.%N', "sh", *command]
    ended = float(run([ITTPROF, "record", "-o", folder, "--rate", 1000, "--", *stamped]).stdout)
    run([ITTPROF, "report", folder])
    taken = time.time() - ended
    assert "main" in [row["name"] for row in report(folder)["functions"]]
    return taken


def perf(command: Sequence[Any], scratch: Path) -> float:
    """Counts only `perf report`, and not what `perf record` does after the program."""
    data = scratch / "perf.data"
    run(["perf", "record", "-N", "-F", 1000, "--call-graph", "dwarf", "-o", data, "--", *command])
    return best(lambda: run(["perf", "report", "--stdio", "-i", data], quiet=True).wall, rounds=2)


def template_programs(scratch: Path) -> Iterator[Path]:
    """The second holds ten copies of the first's code and DWARF, and runs through them all."""
    source = ROOT / "bench/programs/profile_templates.cpp"
    objects = [scratch / f"part{part}.o" for part in range(PARTS)]
    for part, file in enumerate(objects):
        run(["c++", "-O2", "-g", "-fno-gnu-unique", f"-DPART={part}", "-c", source, "-o", file])
    run(["c++", *objects, "-o", scratch / "templates"])
    yield scratch / "templates"
    whole, shared = scratch / "whole.o", ["main", "_ZZ8all_workvE3all", "_ZGVZ8all_workvE3all"]
    run(["ld", "-r", "--force-group-allocation", *objects, "-o", whole])
    run(["objcopy", *(f"--keep-global-symbol={name}" for name in shared), whole])
    copies = [shutil.copy(whole, scratch / f"copy{copy}.o") for copy in range(10)]
    run(["c++", *copies, "-Wl,--allow-multiple-definition", "-o", scratch / "copies"])
    yield scratch / "copies"


def row(what: str, command: Sequence[Any], scratch: Path) -> Row:
    taken = best(lambda: ours(command, scratch), rounds=3)
    base = perf(command, scratch)
    return Row(f"Program's end to report, {what}", 1e3 * taken, "ms", 1e3 * base, "perf report", at_most=0.2)


def measure(scratch: Path) -> Iterator[Row]:
    paths = compile_program("profile_paths.c", scratch, "-fomit-frame-pointer", itt=False)
    for depth in (16, 64, 256):
        yield row(f"depth {depth}", [paths, depth], scratch)
    for program in template_programs(scratch):
        yield row(f"C++ with DWARF, {program.stat().st_size / 1e6:.0f} MB", [program], scratch)
