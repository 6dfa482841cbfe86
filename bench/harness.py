"""What the benchmark modules share. Each has a function `measure(scratch)` that yields Rows."""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

from packages import ROOT, package

BUILD = Path(os.environ.get("ITTPROF_BUILD", ROOT / "build"))
ITTPROF = BUILD / "bin/ittprof"
REFCOL = BUILD / "lib/libittnotify_refcol.so"
WITH_API = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-littprof"]
ROUNDS = 5


@dataclass
class Row:
    """With a `base`, the target is for the ratio to it, and otherwise for the value."""

    what: str
    value: float
    unit: str
    base: Optional[float] = None
    base_name: str = "floor"
    at_most: Optional[float] = None
    at_least: Optional[float] = None

    @property
    def figure(self) -> float:
        return self.value / self.base if self.base else self.value

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.figure <= self.at_most) and self.figure >= (
            self.at_least or -1e18
        )


@dataclass
class Run:
    stdout: str
    wall: float
    cpu: float  # of the command and its children, in seconds

    def number(self, key: str) -> float:
        """From output of the form `key value key value`."""
        words = self.stdout.split()
        return float(words[words.index(key) + 1])


def run(command: Sequence[Any], cwd: Optional[Path] = None, quiet: bool = False, **variables: Any) -> Run:
    """With `quiet` the output is dropped."""
    env = {**os.environ, **{key: str(value) for key, value in variables.items()}}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        stdout = subprocess.DEVNULL if quiet else subprocess.PIPE
        result = subprocess.run(
            list(map(str, command)), cwd=cwd, env=env, stdout=stdout, stderr=errors, text=True
        )
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if result.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()}")
    return Run(result.stdout, wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def best(once: Callable[[], float], rounds: int = ROUNDS) -> float:
    return min(once() for _ in range(rounds))


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def compile_program(source: str, scratch: Path, *flags: str, itt: bool = True) -> Path:
    """Builds bench/programs/SOURCE."""
    folder, program = ROOT / "bench/programs", scratch / Path(source).stem
    part = (
        ["-isystem", package("ittapi") / "include", package("ittapi") / "lib/libittnotify.a"] if itt else []
    )
    run(
        [
            "cc",
            "-O2",
            "-g",
            "-D_GNU_SOURCE",
            f"-I{folder}",
            folder / source,
            *part,
            *flags,
            "-pthread",
            "-o",
            program,
        ]
    )
    return program


def report(folder: Path, *options: str) -> Any:
    """The report of a recording, which must have lost nothing."""
    summary = json.loads(run([ITTPROF, "report", folder, "--json", *options]).stdout)
    assert summary["problems"]["lost_events"] == 0, summary["problems"]
    return summary
