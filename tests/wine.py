"""Cross-builds the drop-in and programs for Windows, and runs them under Wine."""

import hashlib
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from cross import build_drop_in, build_key, check, locked
from packages import ROOT, Unavailable, package

BUILD = Path(os.environ.get("ITTPROF_BUILD", ROOT / "build")).resolve()
FOLDER = BUILD / "windows"
DLL = FOLDER / "bin/libittnotify_refcol.dll"
COMPILER = "x86_64-w64-mingw32-gcc"
PROGRAMS = ROOT / "tests/programs"

# Wine is to fetch no Mono or Gecko, add no menu entries, and start no debugger after a crash.
VARIABLES = {
    "WINEPREFIX": str(FOLDER / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d",
    "LC_ALL": "C.UTF-8",
    "DISPLAY": "",
}


def need(*tools: str) -> None:
    for tool in tools:
        if not shutil.which(tool):
            raise Unavailable(f"{tool} is not installed")


def build_dll() -> Path:
    need(COMPILER)
    build_drop_in(FOLDER, f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/mingw-w64.cmake")
    return DLL


@contextmanager
def server() -> Iterator[None]:
    """Keeps Wine running, for one user of this build folder at a time."""
    need("wine", "wineserver", f"{COMPILER}-posix")

    def control(*command: str) -> int:
        # What is left running would keep a pipe open.
        quiet = subprocess.DEVNULL
        env = {**os.environ, **VARIABLES}
        return subprocess.run(command, env=env, stdin=quiet, stdout=quiet, stderr=quiet).returncode

    Path(VARIABLES["WINEPREFIX"]).mkdir(parents=True, exist_ok=True)
    with locked(FOLDER, "wine.lock"):
        try:
            control("wineserver", "-p")
            assert control("wine", "wineboot") == 0
            yield
        finally:
            control("wineserver", "-k")
            control("wineserver", "-w")


def path(place: object) -> str:
    """As a program under Wine names it."""
    return "Z:" + str(place).replace("/", "\\") if isinstance(place, Path) else str(place)


def variables(json: bool, folder: object) -> dict[str, str]:
    return {
        **VARIABLES,
        "INTEL_LIBITTNOTIFY64": path(DLL),
        "INTEL_JIT_PROFILER64": path(DLL),
        "INTEL_LIBITTNOTIFY_LOG_DIR": path(folder),
        "INTEL_LIBITTNOTIFY_GEN_JSON": str(int(json)),
    }


def graft_newer_calls(folder: Path) -> None:
    """Gives the static part the headers of 3.26.7, and has it make stubs for the calls that those add."""
    shutil.copytree(package("ittapi") / "include", folder, dirs_exist_ok=True)
    table, layouts = folder / "ittnotify_static.h", folder / "ittnotify_config.h"
    table.write_text(f'{table.read_text()}\n#include "{PROGRAMS}/windows/newer_slots.def"\n')
    last = "struct ___itt_histogram* histogram_list;"
    layouts.write_text(layouts.read_text().replace(last, f"{last} void *counter_metadata_list;"))


def static_part(newer: bool) -> Path:
    """A folder with the headers and the objects of ittapi 3.22.5, which is unchanged unless `newer`."""
    key = hashlib.sha1((PROGRAMS / "windows/newer_slots.def").read_bytes()).hexdigest()[:8]
    folder = FOLDER / (f"part-newer-{key}" if newer else "part")
    with locked(folder):
        if not (folder / "jitprofiling.o").exists():
            shutil.copytree(package("itt-source"), folder, dirs_exist_ok=True)
            if newer:
                graft_newer_calls(folder)
            for name in "ittnotify_static", "jitprofiling":
                check(
                    COMPILER, "-O2", "-w", "-DUNICODE", "-c", folder / f"{name}.c", "-o", folder / f"{name}.o"
                )
    return folder


def compile_program(source: Path, *flags: str, newer: bool = False) -> Path:
    part = static_part(newer)
    command = [f"{COMPILER}-posix", "-O2", "-D_GNU_SOURCE", f"-I{PROGRAMS}", f"-I{PROGRAMS}/windows"]
    command += ["-isystem", str(part), str(source), *map(str, sorted(part.glob("*.o"))), *flags]
    folder = FOLDER / "programs" / build_key(source, command)
    program = folder / (source.stem + (".dll" if "-shared" in flags else ".exe"))
    with locked(folder):
        if not program.exists():
            check(*command, "-static", "-pthread", "-o", program)
    return program
