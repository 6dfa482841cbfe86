"""Builds the drop-in for other systems, and has what all builds of test programs share."""

import fcntl
import hashlib
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Sequence

from packages import ROOT


def check(*command: object) -> None:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@contextmanager
def locked(folder: Path, name: str = "lock") -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / name, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def build_key(source: Path, command: Sequence[object]) -> str:
    """Changes with the command, the sources and archives that it names, and the headers within its reach."""
    folders = [ROOT / "tests/programs", ROOT / "include"]
    folders += [ROOT / "src"] if f"-I{ROOT}/src" in command else []
    inputs = {source, *source.parent.glob("*.h")}
    inputs |= {file for folder in folders for kind in ("*.h", "*.def") for file in folder.rglob(kind)}
    inputs |= {part for part in command if isinstance(part, Path) and part.suffix in (".a", ".c")}
    contents = b"".join(file.read_bytes() for file in sorted(inputs))
    return hashlib.sha1(repr(command).encode() + contents).hexdigest()[:12]


def build_drop_in(folder: Path, *options: object) -> Path:
    with locked(folder):
        check("cmake", "-S", ROOT, "-B", folder, "-DITTPROF_WERROR=ON", *options)
        check("cmake", "--build", folder, "--parallel", os.cpu_count())
    return folder
