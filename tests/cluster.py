"""Launchers, stand-ins for hosts, and forged ranks."""

import os
import shutil
import struct

import pytest
from forge import check
from support import BUILD, ITTPROF, SANITIZE, compile_program, package, run

ITTPROF_MPI = BUILD / "bin/ittprof-mpi"
# Shared memory between ranks, and loopback to the launcher.
LOCAL = """--allow-run-as-root --oversubscribe --mca plm isolated --mca pml ob1 --mca btl self,vader
    --mca oob_tcp_if_include lo""".split()


def mpirun(*arguments, **options):
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Open MPI is not installed")
    # Open MPI leaks. ittprof-mpi's own code is checked for leaks where `ittprof report` runs it.
    env = {"ASAN_OPTIONS": "detect_leaks=0"} if SANITIZE else {}
    return run(["mpirun.openmpi", *LOCAL, *arguments], env=env, **options)


def mpi_report(ranks, folder, *options, **more):
    if not ITTPROF_MPI.exists():
        pytest.skip("ittprof-mpi was not built")
    return mpirun("-n", ranks, ITTPROF_MPI, "report", folder, *options, **more)


def job_program():
    if not shutil.which("mpicc.openmpi"):
        pytest.skip("Open MPI is not installed")
    return compile_program("ranks/job.c", compiler="mpicc.openmpi")


def record_job(folder, *arguments, options=()):
    return mpirun("-n", 4, ITTPROF, "record", "-o", folder, *options, "--", job_program(), *arguments)


SLURM_SETTINGS = """ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmUser=root AuthType=auth/none
    CredType=cred/none ProctrackType=proctrack/pgid TaskPlugin=task/none MailProg=/bin/true
    SlurmdParameters=config_overrides PluginDir={plugins} StateSaveLocation={state}
    SlurmdSpoolDir={state}/spool SlurmctldPidFile={state}/controller.pid SlurmdPidFile={state}/node.pid"""
SLURM_NODES = [
    "NodeName=localhost NodeAddr=127.0.0.1 CPUs=8",
    "PartitionName=all Nodes=localhost Default=YES",
]
# Slurm looks up no address unless one besides 127.0.0.1 is configured.
SLURM_START = """ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost || exit
    slurmctld-wlm -D 2>controller.log &
    slurmd-wlm -D -d "$(command -v slurmstepd-wlm)" 2>node.log &
    until sinfo -h -o %t 2>/dev/null | grep -qx idle; do sleep 0.2; done
"""


def in_slurm(folder, script, *arguments):
    """Runs a script on a cluster of one node, which has a network of its own and ends with the script."""
    if os.geteuid():
        pytest.skip("Slurm's daemons need root")
    parts = map(package, ["slurmctld", "slurmd", "slurm-client", "libslurm38", "slurm-wlm-basic-plugins"])
    roots, state = [part / "usr" for part in parts], folder / "slurm"
    libraries = [
        str(found)
        for root in roots
        for found in [*root.glob("lib/*-linux-gnu"), *root.glob("lib/*/slurm-wlm")]
    ]
    programs = [
        *(root / name for root in roots for name in ("bin", "sbin")),
        ITTPROF.parent,
        os.environ["PATH"],
    ]
    settings = [line.format(plugins=libraries[-1], state=state) for line in SLURM_SETTINGS.split()]
    (state / "spool").mkdir(parents=True)
    (state / "slurm.conf").write_text("\n".join([*settings, *SLURM_NODES, ""]))
    (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    env = {
        "SLURM_CONF": state / "slurm.conf",
        "LD_LIBRARY_PATH": ":".join(libraries),
        "PATH": ":".join(map(str, programs)),
    }
    alone = "unshare --net --uts --pid --mount-proc --kill-child".split()
    return run([*alone, "sh", "-c", SLURM_START + script, *arguments], env=env, cwd=folder, timeout=120)


def open_mpi(rank, size, job="one", local=None):
    """The variables of a rank, for tests that start ranks themselves."""
    return {
        "OMPI_COMM_WORLD_RANK": rank,
        "OMPI_COMM_WORLD_SIZE": size,
        "OMPI_COMM_WORLD_LOCAL_SIZE": local or size,
        "PMIX_NAMESPACE": job,
    }


def on_host(name, uptime):
    """What to put before a command to give it a host name, pids and a CLOCK_MONOTONIC of its own."""
    unshare = f"unshare --map-root-user --uts --pid --mount-proc --time --monotonic {uptime} --kill-child"
    if run([*unshare.split(), "true"]).returncode:
        pytest.skip("this user may not make namespaces")
    return [*unshare.split(), "sh", "-c", 'hostname "$0" && exec "$@"', name]


def write_rank(process, folder, rank, host="host", boot=1, late=0, uptime=1):
    """Writes a forged process as that rank. By the wall clock it starts `late` ns after the run."""
    start = struct.pack("<4Q", 7, 1, 1, 10**18) + bytes(16)
    written = process.write(folder) / f"host-{process.pid}-0.events"
    (folder / "run").write_bytes(b"ittprofR\1\0\0\0" + check(start) + start + bytes(24))
    fixed = struct.pack(
        "<6Q4i64s", 7, boot, uptime, 10**18 + late, uptime - 1, 0, process.pid, 1, rank, 0, host.encode()
    )
    data = written.read_bytes()
    written.unlink()
    name = f"{host}-{process.pid}-{len(list(folder.iterdir()))}.events"
    (folder / name).write_bytes(data[:12] + check(fixed) + fixed + data[16 + len(fixed) :])
    return folder
