"""Builds the drop-in for other systems."""

import fcntl
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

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


def build_drop_in(folder: Path, *options: object) -> Path:
    with locked(folder):
        check("cmake", "-S", ROOT, "-B", folder, "-DITTPROF_WERROR=ON", *options)
        check("cmake", "--build", folder, "--parallel", os.cpu_count())
    return folder
