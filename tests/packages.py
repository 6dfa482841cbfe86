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
    "frameworks": ["python=3.11", "pytorch-cpu", "numba", "tbb", "libopencv", "ittapi"],
    "arm-gcc": ["gcc_impl_linux-aarch64>=15"],  # Debian's is too old for C23
    "zig": ["zig_impl_linux-64=0.15.2"],  # for FreeBSD's headers and its libc's list of symbols
    "xpti": ["--no-deps", "intel-sycl-rt=2025.3.2", "intel-cmplr-lib-rt=2025.3.2"],
    "sycl": ["dpcpp_impl_linux-64=2025.3.2", "intel-sycl-rt=2025.3.2", "intel-opencl-rt=2025.3.2"],
}
X86_ONLY = {"ittapi", "old-ittapi", "binding", "xpti", "sycl", "zig", "arm-gcc"}
# Unpacked and not installed, because they conflict with other packages or change the system.
DEBIAN = {"libomp5-13", "qemu-user-static", "mpich", "libmpich12", "libmpich-dev", "libslurm38"}
DEBIAN |= {"slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins"}
# With all that they depend on, these make the root folder of an aarch64 system.
ARM = """libc6-dev libstdc++6 libdw-dev libdeflate-dev libxxhash-dev libsqlite3-dev libotf2-trace-dev
libcmocka-dev libomp-14-dev libdnnl-dev libjemalloc2 xz-utils""".split()


class Unavailable(Exception):
    pass


def run(command: list[str], folder: Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise Unavailable(f"{' '.join(command)} failed: {result.stderr.strip()[-300:]}")
    return result.stdout


def private_apt(folder: Path, kind: str, architecture: str) -> list[str]:
    """An apt-get that fetches `kind` from this machine's Debian mirrors, and changes nothing outside."""
    fields = f"{kind} $(REPO_URI) $(RELEASE) main"
    mirrors = run(["apt-get", "indextargets", "--format", fields, "Origin: Debian"], DEPS).splitlines()
    state = folder / "apt"
    for part in "lists/partial", "archives/partial":
        (state / part).mkdir(parents=True)
    (state / "status").touch()
    (state / "sources.list").write_text("".join(f"{line}\n" for line in sorted(set(mirrors))))
    settings = {
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    run([*apt, "update"], folder)
    return apt


def install_arm_root(folder: Path) -> None:
    apt = private_apt(folder, "deb", "arm64")
    run([*apt, "install", "--download-only", "--no-install-recommends", *ARM], folder)
    for archive in folder.glob("apt/archives/*.deb"):
        run(["dpkg-deb", "-x", str(archive), "."], folder)
    shutil.rmtree(folder / "apt")
    for link in list(folder.rglob("*")):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(folder / target.relative_to("/"), link.parent))


def install_itt_source(folder: Path) -> None:
    """The sources of ITT's static part, for other processors and systems, as oneDNN has them."""
    run([*private_apt(folder, "deb-src", "amd64"), "source", "--download-only", "onednn"], folder)
    archive = str(next(folder.glob("onednn_*.orig.tar.*")))
    run(["tar", "-xf", archive, "--strip-components=4", "--wildcards", "*/src/common/ittnotify"], folder)
    shutil.rmtree(folder / "apt")
    for download in folder.glob("onednn_*"):
        download.unlink()


def install_arm_ittapi(folder: Path) -> None:
    """Laid out as `ittapi` is."""
    source = shutil.copytree(package("itt-source"), folder / "include")
    (folder / "lib").mkdir()
    parts = [str(source / name) for name in ("ittnotify_static.c", "jitprofiling.c")]
    run(["aarch64-linux-gnu-gcc", "-O2", "-fPIC", "-c", *parts], folder)
    run(["aarch64-linux-gnu-ar", "rcs", "lib/libittnotify.a", "ittnotify_static.o", "jitprofiling.o"], folder)


def install_npm(folder: Path) -> None:
    folder.mkdir()
    shutil.copy(ROOT / "package.json", folder)
    run(["npm", "install", "--engine-strict", "--loglevel=error"], folder)


OTHERS = {
    "npm": install_npm,
    "arm-root": install_arm_root,
    "arm-ittapi": install_arm_ittapi,
    "itt-source": install_itt_source,
}


def install(name: str, folder: Path) -> None:
    if name in OTHERS:
        OTHERS[name](folder)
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


def sycl_compiler() -> tuple[Path, list[str]]:
    """With its flags. By itself it finds the C++ library only of a GCC in the usual folders."""
    sycl, gcc = package("sycl"), Path(run(["c++", "-print-libgcc-file-name"], DEPS).strip()).parent
    return sycl / "bin/icpx", ["-fsycl", f"--gcc-install-dir={gcc.resolve()}", f"-Wl,-rpath,{sycl}/lib"]


if __name__ == "__main__":
    try:
        print(package(sys.argv[1]))
    except Unavailable as reason:
        sys.exit(str(reason))
