"""Installs, on first use, what tests and benchmarks need beyond the system's Debian packages.

Run with a name, it prints that package's folder."""

import fcntl
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEPS = Path(os.environ.get("ITTPROF_DEPS", ROOT / ".deps"))

CONDA = {
    "ittapi": ["--no-deps", "ittapi-static=3.26.7"],
    "old-ittapi": ["--no-deps", "ittapi=3.23.0"],
    "viztracer": ["--no-deps", "viztracer=0.17.1"],
    "binding": ["python=3.11", "ittapi"],
    "frameworks": ["python=3.11", "pytorch-cpu", "numba", "tbb", "libopencv"],
    "xpti": ["--no-deps", "intel-sycl-rt=2025.3.2", "intel-cmplr-lib-rt=2025.3.2"],
    "sycl": ["dpcpp_impl_linux-64=2025.3.2", "intel-sycl-rt=2025.3.2", "intel-opencl-rt=2025.3.2"],
}
X86_ONLY = {"ittapi", "old-ittapi", "binding", "xpti", "sycl"}
NPM = {"speedscope": "speedscope@1.25.0", "playwright": "playwright-core@1"}
# Unpacked and not installed, because they conflict with other packages.
DEBIAN = {"libomp5-13"}


class Unavailable(Exception):
    pass


def run(command: list[str], folder: Path) -> None:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise Unavailable(f"{' '.join(command)} failed: {result.stderr.strip()[-300:]}")


def install(name: str, folder: Path) -> None:
    if name in NPM:
        run(["npm", "install", "--silent", "--prefix", str(folder), NPM[name]], DEPS)
        return
    if name in DEBIAN:
        folder.mkdir()
        run(["apt-get", "download", name], folder)
        run(["dpkg-deb", "-x", str(next(folder.glob("*.deb"))), "."], folder)
        return
    tool = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not tool:
        raise Unavailable(f"{name} comes from conda-forge, and there is no micromamba, mamba or conda")
    if name in X86_ONLY and platform.machine() != "x86_64":
        raise Unavailable(f"conda-forge has {name} for x86-64 only")
    channel = ["--override-channels", "-c", "conda-forge"]
    run([tool, "create", "-y", "-q", "-p", str(folder), *channel, *CONDA[name]], DEPS)


def package(name: str) -> Path:
    folder, done = DEPS / name, DEPS / name / ".installed"
    DEPS.mkdir(parents=True, exist_ok=True)
    with open(DEPS / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(name, folder)
            done.touch()
    return folder


if __name__ == "__main__":
    try:
        print(package(sys.argv[1]))
    except Unavailable as reason:
        sys.exit(str(reason))
