"""Recording the ranks of a job, and comparing them."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from cluster import in_slurm, mpirun, on_host, open_mpi, record_job, write_rank
from forge import UNSAMPLED, Process
from support import (
    ITTPROF,
    RUNTIME,
    compile_program,
    counts,
    environment,
    export,
    ittprof,
    package,
    perfetto,
    report,
    rows,
    run,
    tell,
)

MS = 1_000_000


def spreads(summary, what):
    return {row["name"]: row for row in summary["ranks"][what]}


def ranks_of(summary):
    return [process["rank"] for process in summary["processes"]]


def start_rank(folder, env, *options, prefix=(), **more):
    """A player that is ready for calls."""
    command = [*prefix, ITTPROF, "record", "-o", folder, *options, "--", compile_program("player.c")]
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    player = subprocess.Popen(list(map(str, command)), env=environment(**env), text=True, **pipes, **more)
    tell(player)
    return player


def finish(players):
    """What they printed."""
    errors = [player.communicate()[1] for player in players]
    assert [player.returncode for player in players] == [0] * len(players), errors
    return "".join(errors).splitlines()


def work(folder, env, name="work", status=0, **options):
    output = ["-o", folder] if folder else []
    return ittprof(
        "record", *output, compile_program("shapes.c"), "work", name, 1, env=env, status=status, **options
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job") / "run"
    result = record_job(folder, "spin", 2)
    assert result.returncode == 0, result.stderr
    assert result.stderr == f"ittprof: recorded this job's ranks in {folder}; next: ittprof report {folder}\n"
    return folder


@pytest.mark.timely
def test_the_report_names_the_slow_rank(job):
    summary = report(job)
    ranks, compute = summary["ranks"], spreads(summary, "tasks")["compute"]["total"]
    assert ranks_of(summary) == [0, 1, 2, 3] and summary["problems"]["messages"] == []
    assert (ranks["slow_rank"], ranks["slow_task"]["name"], compute["max_rank"]) == (2, "compute", 2)
    each = [rows(report(job, "--rank", rank))["compute"]["total_ns"] for rank in range(4)]
    assert (compute["min_ns"], compute["max_ns"]) == (min(each), max(each))
    assert abs(compute["mean_ns"] - sum(each) / 4) <= 0.5
    solve = spreads(summary, "functions")["solve"]["total"]
    assert solve["max_rank"] == 2 and solve["max_ns"] > 2 * solve["min_ns"] > 0
    tables = ittprof("report", job).stdout
    assert "4 ranks on 1 host\nThe slow rank is 2, on " in tables
    assert "Tasks over ranks" in tables and "Functions over ranks" in tables


@pytest.mark.timely
@pytest.mark.parametrize("options", [[], ["--no-sample"]])
def test_a_rank_that_sleeps_is_slow_while_the_others_spin(out, options):
    assert record_job(out, "sleep", 1, options=options).returncode == 0
    assert report(out)["ranks"]["slow_rank"] == 1


@pytest.mark.timely
def test_exports_have_four_ranks(job, tmp_path):
    ittprof("export", job, "--format", "perfetto", "-o", tmp_path / "trace")
    table = perfetto(
        tmp_path / "trace",
        "select p.name, count(*) from slice s join thread_track k on k.id = track_id join thread using (utid)"
        " join process p using (upid) where s.name = 'compute' group by upid order by 1",
    )
    assert [(f"rank {rank}" in name, count) for rank, (name, count) in enumerate(table)] == [(True, "5")] * 4
    ittprof("export", job, "--format", "otf2", "-o", tmp_path / "otf2")
    printed = run(["otf2-print", "-Werror", "-A", next((tmp_path / "otf2").glob("*.otf2"))])
    assert printed.returncode == 0, printed.stderr
    lines = printed.stdout.splitlines()
    groups = [line for line in lines if line.startswith("LOCATION_GROUP")]
    assert [f"rank {rank}" in line.lower() for rank, line in enumerate(groups)] == [True] * 4
    assert sum(line.startswith("ENTER") and '"compute"' in line for line in lines) == 20


@pytest.mark.timely
def test_a_second_job_is_refused(job):
    before = report(job)
    result = record_job(job, "spin", 0)
    assert result.returncode == 125 and "holds another run" in result.stderr
    assert report(job) == before


@pytest.mark.timely
def test_a_killed_rank_leaves_all_data(out):
    assert record_job(out, "kill", 3).returncode != 0
    assert report(out)["problems"]["messages"] == []
    each = [rows(report(out, "--rank", rank)) for rank in range(4)]
    assert (each[3]["compute"]["count"], each[3]["compute"]["unfinished"]) == (3, 1)
    assert [tasks["exchange"]["count"] - tasks["exchange"]["unfinished"] for tasks in each] == [2] * 4


def test_a_rank_that_is_killed_with_its_record(out):
    players = [start_rank(out, open_mpi(rank, 3)) for rank in range(3)]
    for rank, player in enumerate(players):
        tell(player, f"tasks 1000 rank{rank}", "begin 0 open")
    players[0].send_signal(signal.SIGKILL)
    players[0].communicate()
    finish(players[1:])
    summary = report(out)
    assert counts(summary) == {"rank0": 1000, "rank1": 1000, "rank2": 1000, "open": 3}
    assert summary["problems"]["messages"] == []


def test_without_a_folder_each_job_gets_one(tmp_path):
    for name in "first", "second":
        result = mpirun(
            "-n", 8, ITTPROF, "record", compile_program("shapes.c"), "work", name, 1, cwd=tmp_path
        )
        assert result.returncode == 0 and len(result.stderr.splitlines()) == 1, result.stderr
        summary = json.loads(ittprof("report", "--json", cwd=tmp_path).stdout)
        assert counts(summary) == {name: 8} and ranks_of(summary) == list(range(8))
    assert len(list(tmp_path.iterdir())) == 2


def test_two_commands_of_one_job_are_not_mixed(out, tmp_path):
    for name in "first", "second":
        for rank in range(2):
            work(None, open_mpi(rank, 2), name, cwd=tmp_path)
    assert [counts(report(folder)) for folder in sorted(tmp_path.iterdir())] == [{"first": 2}, {"second": 2}]
    work(out, open_mpi(0, 2))
    assert "holds another run" in work(out, open_mpi(0, 2), status=125).stderr


def test_a_job_whose_command_cannot_run_leaves_the_folder_free(out):
    for rank in range(2):
        ittprof("record", "-o", out, "no-such-command", env=open_mpi(rank, 2), status=127)
    work(out, open_mpi(0, 2, "another"))


def test_record_around_mpirun_and_no_record_at_all(tmp_path):
    command = [compile_program("shapes.c"), "work", "work", 1]
    launch = mpirun(
        "-n", 3, "-x", f"INTEL_LIBITTNOTIFY64={RUNTIME}", "-x", "ITTPROF_OUTPUT=a", *command, cwd=tmp_path
    )
    assert launch.returncode == 0
    ittprof(
        "record",
        "-o",
        "b",
        "--no-sample",
        *launch.args[: -len(command) - 4],
        *command,
        cwd=tmp_path,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
    )
    assert [ranks_of(report(folder)) for folder in tmp_path.iterdir()] == [[0, 1, 2]] * 2


STEP = {"SLURM_JOB_ID": 40, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2}


@pytest.mark.parametrize(
    "variables, other_job",
    [
        (lambda rank: {**STEP, "SLURM_PROCID": rank}, {"SLURM_STEP_ID": 1}),
        (lambda rank: {**STEP, "SLURM_PROCID": rank}, {"SLURM_RESTART_COUNT": 1}),
        (lambda rank: {**STEP, "PMI_RANK": rank, "PMI_SIZE": 2, "PMI_JOBID": "40.0"}, {"PMI_JOBID": "41.0"}),
        (
            lambda rank: {**STEP, "PMIX_RANK": rank, "PMIX_NAMESPACE": "slurm.pmix.40.0"},
            {"PMIX_NAMESPACE": "x"},
        ),
        # mpirun in a batch script: the second rank is on another host, under a daemon that srun started.
        (
            lambda rank: {**open_mpi(rank, 2), "SLURM_PROCID": 0, **(STEP if rank else {})},
            {"PMIX_NAMESPACE": "x"},
        ),
    ],
)
def test_launchers(out, variables, other_job):
    work(out, variables(0))
    work(out, {**variables(1), **other_job}, status=125)
    work(out, variables(1))
    assert ranks_of(report(out)) == [0, 1]


@pytest.mark.parametrize(
    "env",
    [
        {"SLURM_JOB_ID": 40, "SLURM_PROCID": 0},
        {**STEP, "SLURM_PROCID": 0, "SLURM_STEP_ID": 4294967290},
        {**STEP, "SLURM_PROCID": 0, "SLURM_PTY_PORT": 1},
        {"PMI_RANK": "many"},
    ],
)
def test_scripts_and_shells_are_no_ranks(out, env):
    work(out, env)
    summary = report(out)
    assert ranks_of(summary) == [None] and summary["ranks"] is None


@pytest.mark.full
@pytest.mark.timely
def test_mpich(out):
    tools, headers = package("mpich") / "usr/bin", next(package("libmpich-dev").rglob("mpi.h")).parent
    library = next(package("libmpich12").rglob("libmpich.so.12"))
    libraries = f"{library.parent}:{next(package('libslurm38').rglob('libslurm.so.38')).parent}"
    program = compile_program("ranks/job.c", f"-I{headers}", library)
    # Hydra listens on every interface, so it gets a network that has only loopback.
    alone = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    hydra = [*alone, tools / "mpiexec.hydra", "-launcher", "fork", "-localhost", "127.0.0.1"]
    env = {"LD_LIBRARY_PATH": libraries, "UCX_TLS": "self,posix", "ASAN_OPTIONS": "detect_leaks=0"}
    record = ["-hosts", "127.0.0.1,127.0.0.2", "-n", 4, ITTPROF, "record"]
    result = run([*hydra, *record, "-o", out, program, "spin", 3], env=env)
    assert result.returncode == 0 and result.stderr.count("recorded") == 1, result.stderr
    summary = report(out)
    assert ranks_of(summary) == [0, 1, 2, 3] and summary["ranks"]["slow_rank"] == 3
    assert "holds another run" in run([*hydra, *record, "-o", out, "true"], env=env).stderr
    for _ in range(2):
        assert run([*hydra, *record, "true"], env=env, cwd=out.parent).returncode == 0
    assert sorted(len(folder.name) for folder in out.parent.glob("ittprof-job-*")) == [20, 20]


@pytest.mark.full
@pytest.mark.unsanitized  # LeakSanitizer looks for its own pid in the wrong /proc
def test_slurm(tmp_path):
    script = """
        srun -n 3 ittprof record -o run -- "$0" work plain 1
        srun -n 3 ittprof record -o run -- "$0" work refused 1
        srun --mpi=pmi2 -n 2 ittprof record "$0" work pmi 1
        sbatch -W -n 2 --wrap "ittprof record -o script $0 work a 1; srun ittprof record -o step $0 work b 1"
    """
    result = in_slurm(tmp_path, script, compile_program("shapes.c"))
    assert result.stderr.count("ittprof: recorded") == 2 and "holds another run" in result.stderr
    folders = [tmp_path / name for name in ("run", "script", "step")] + [*tmp_path.glob("ittprof-job-*")]
    assert [ranks_of(report(folder)) for folder in folders] == [[0, 1, 2], [None], [0, 1], [0, 1]]


def test_a_rank_touches_no_file_of_another(out):
    """So the cost of a job is linear in its ranks."""
    work(out, open_mpi(0, 2))
    (file,) = out.glob("*.events")
    os.utime(file, (0, 0))
    os.utime(out, (0, 0))
    work(out, open_mpi(1, 2))
    assert file.stat().st_atime == out.stat().st_atime == 0
    assert all(file.stat().st_size < 65536 for file in out.glob("*.events"))
    report(out)
    assert file.stat().st_atime > 0


def test_one_warning_for_all_ranks(out):
    players = [start_rank(out, open_mpi(rank, 4), "--max-size", "200k") for rank in range(4)]
    for player in players:
        tell(player, "tasks 100000 work")
    assert sum("warning:" in line for line in finish(players)) == 1
    summary = report(out)
    assert counts(summary)["work"] + summary["problems"]["lost_events"] == 400000


@pytest.mark.unsanitized  # LeakSanitizer looks for its own pid in the wrong /proc
def test_hosts_are_aligned_and_equal_pids_stay_apart(out):
    players = [
        start_rank(out, open_mpi(rank, 2, local=1), prefix=on_host(f"node{rank}", 5000 * (2 - rank)))
        for rank in range(2)
    ]
    began = time.time()
    for turn in range(4):
        tell(players[turn % 2], f"tasks 1 turn{turn}")
    elapsed = time.time() - began
    finish(players)
    summary = report(out)
    assert [process["host"] for process in summary["processes"]] == ["node0", "node1"]
    assert len({process["pid"] for process in summary["processes"]}) == 1
    assert summary["hosts"] == {"count": 2, "aligned_by": "wall clock"}
    assert "2 ranks on 2 hosts, aligned by wall clock" in ittprof("report", out).stdout
    begins = sorted((event for event in export(out) if event["ph"] == "B"), key=lambda event: event["ts"])
    assert [event["name"] for event in begins] == [f"turn{turn}" for turn in range(4)]
    assert begins[-1]["ts"] - begins[0]["ts"] < elapsed * 1e6
    assert begins[0]["pid"] == begins[2]["pid"] != begins[1]["pid"]


def test_a_host_whose_clock_is_set_stays_in_step(out):
    for rank, (boot, late, uptime) in enumerate([(1, 0, 1), (2, 500 * MS, 1), (2, 9000 * MS, 1 + 10 * MS)]):
        process = Process()
        process.now = uptime - 1
        timed_task(process, f"rank{rank}", 2)
        write_rank(process, out, rank, f"node{boot}", boot, late, uptime)
    assert [event["ts"] for event in export(out) if event["ph"] == "B"] == [1000, 501000, 511000]


def test_local_folders_are_copied_together(tmp_path, out):
    for rank in range(2):
        work(tmp_path / f"local{rank}", open_mpi(rank, 2, local=1))
    assert "1 of the job's 2 ranks" in ittprof("report", tmp_path / "local1").stdout
    out.mkdir()
    for rank in range(2):
        assert run(["cp", "-r", f"local{rank}/.", out], cwd=tmp_path).returncode == 0
    summary = report(out)
    assert counts(summary) == {"work": 2} and summary["problems"]["messages"] == []
    assert summary["ranks"]["count"] == summary["ranks"]["launched"] == 2


@pytest.mark.unsanitized
def test_a_container_with_its_own_clock_is_still_this_host(out):
    player = start_rank(out, {}, prefix=on_host("box", 5000))
    ittprof("control", out, "pause")
    tell(player, "tasks 1 hidden")
    ittprof("control", out, "resume")
    tell(player, "tasks 1 shown")
    finish([player])
    assert counts(report(out)) == {"shown": 1}


@pytest.fixture
def mounts(tmp_path):
    """Two views of `server`, each with its own page cache and locks, as two clients of NFS have."""
    folders = [tmp_path / name for name in ("server", "a", "b")]
    for folder in folders:
        folder.mkdir()
    mounted = [
        view
        for view in folders[1:]
        if shutil.which("bindfs") and not run(["bindfs", "--no-allow-other", folders[0], view]).returncode
    ]
    try:
        if len(mounted) < 2:
            pytest.skip("bindfs cannot mount here")
        yield [folder / "run" for folder in folders]
    finally:
        for view in mounted:
            run(["fusermount", "-uz", view])


def start_on_hosts(views, *options, **more):
    """Four ranks, of which the even ones are on one host."""
    return [
        start_rank(
            views[rank % 2],
            open_mpi(rank, 4, local=2),
            *options,
            prefix=on_host(f"node{rank % 2}", 1000 + rank % 2),
            **more,
        )
        for rank in range(4)
    ]


@pytest.mark.unsanitized
def test_hosts_with_caches_of_their_own_lose_nothing(mounts):
    server, *views = mounts
    players = start_on_hosts(views)
    for player in players:
        tell(player, "tasks 100000 work")
    control = run([*on_host("node0", 1000), ITTPROF, "control", views[0], "pause"])
    assert control.returncode == 0 and "other hosts" in control.stderr
    for player in players:
        tell(player, "tasks 10 later")
    finish(players[0::2])
    for player in players[1::2]:
        tell(player, "tasks 200000 last")
    players[1].kill()
    players[1].communicate()
    finish(players[3:])
    summary = report(server)
    assert counts(summary) == {"work": 400000, "later": 20, "last": 400000}
    assert summary["problems"]["messages"] == []


@pytest.mark.unsanitized
def test_hosts_with_caches_of_their_own_count_their_losses(mounts):
    server, *views = mounts
    players = start_on_hosts(
        views, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))
    )
    for player in players * 2:
        tell(player, "tasks 1000 work")
    finish(players)
    assert report(server)["problems"]["lost_events"] == 8000


@pytest.mark.unsanitized
def test_hosts_share_the_size_limit(mounts):
    server, *views = mounts
    players = start_on_hosts(views, "--max-size", "1MB")
    for player in players:
        tell(player, "tasks 200000 work")
    finish(players)
    summary = report(server)
    assert 800_000 < sum(file.stat().st_size for file in server.iterdir() if file.is_file()) <= 1_000_000
    assert counts(summary)["work"] + summary["problems"]["lost_events"] == 800000


def test_a_file_system_without_locks(out):
    """As Lustre is, unless it is mounted with `flock`."""
    env = {
        "LD_PRELOAD": compile_program("ranks/no_locks.c", "-shared", "-fPIC", itt=None, sanitize=""),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }

    def running():
        summary = json.loads(ittprof("report", out, "--json", env=env).stdout)
        assert counts(summary) == {"work": 2000} and summary["problems"]["messages"] == []
        return [process["running"] for process in summary["processes"]]

    players = [start_rank(out, {**open_mpi(rank, 2), **env}) for rank in range(2)]
    for player in players:
        tell(player, "tasks 1000 work")
    finish(players[:1])
    assert running() == [False, True]
    finish(players[1:])
    assert running() == [False, False]


def timed_task(process, name, milliseconds, *samples):
    began = process.now
    process.begin(name)
    for path, weight in samples:
        process.sample(path, weight * MS)
    process.now = began + milliseconds * MS
    process.end()


def test_spreads_are_exact(out):
    for rank, pid, length, walk in [
        (0, 10, 100, 1),
        (1, 10, 200, 2),
        (1, 11, 400, 4),
        (2, 12, 300, 8),
        (5, 13, 0, 0),
    ]:
        process = Process(pid)
        process.sample("main", 16 * MS)
        if length:
            timed_task(process, "solve", length, ("main walk walk leaf", walk), ("main walk", 32))
        write_rank(process, out, rank)
    outsider = Process(20)
    timed_task(outsider, "solve", 9000, ("main walk", 64))
    summary = report(write_rank(outsider, out, -1))

    def numbers(spread):
        return [spread[key] / MS for key in ("min_ns", "mean_ns", "max_ns")] + [spread["max_rank"]]

    solve, walk, main = spreads(summary, "tasks")["solve"], *map(
        spreads(summary, "functions").get, ("walk", "main")
    )
    assert (solve["ranks"], numbers(solve["total"])) == (3, [0, 250, 600, 1])
    assert (numbers(walk["self"]), numbers(walk["total"])) == ([0, 32, 64, 1], [0, 35.75, 70, 1])
    assert (main["ranks"], numbers(main["self"])) == (4, [16, 20, 32, 1])
    assert [(row["rank"], row["work_ns"] / MS) for row in summary["ranks"]["each"]] == [
        (0, 116),
        (1, 632),
        (2, 316),
        (5, 16),
    ]


@pytest.mark.parametrize(
    "times, meeting, waits_in, slow",
    [
        ([100, 100, 300, 100], "exchange", "MPI_Allreduce poll", 2),
        ([100, 300], "exchange", "MPI_Allreduce poll", 1),
        ([300, 100], "barrier", None, 0),
        ([290, 20, 300, 290], "exchange", "PMPI_Wait", 2),  # the idle one stands out most, and is not slow
        ([100, 300, 100, 100], "exchange", None, 1),
        ([100, 101, 102, 100], "exchange", "MPI_Allreduce", None),
    ],
)
def test_the_slow_rank_is_not_one_that_waits(out, times, meeting, waits_in, slow):
    for rank, length in enumerate(times):
        process, wait = Process(), 310 - length
        timed_task(process, "compute", length)
        timed_task(process, meeting, wait, *([(f"main {waits_in}", wait)] if waits_in else []))
        write_rank(process, out, rank)
    assert report(out)["ranks"]["slow_rank"] == slow
    assert (f"The slow rank is {slow}," if slow is not None else "No rank stands out") in ittprof(
        "report", out
    ).stdout


def test_ranks_that_share_cores_wait_off_them_too(out):
    """The slow one sleeps in the task in which all meet, and another has CPU time without a path."""
    for rank in range(2):
        process = Process()
        process.sample(UNSAMPLED, 0 if rank else 900 * MS)
        samples = [("main MPI_Barrier", 4)] if rank else [("main solve", 10), ("main MPI_Barrier", 90)]
        timed_task(process, "step", 400, *samples)
        write_rank(process, out, rank)
    ranks = report(out)["ranks"]
    assert [row["work_ns"] / MS for row in ranks["each"]] == [40, 368] and ranks["slow_rank"] == 1


def test_one_rank_with_samples_shows_a_task_to_be_waiting_in_all(out):
    for rank, length in enumerate([100, 300]):
        process = Process()
        timed_task(process, "compute", length, ("main solve", 4))
        timed_task(process, "exchange", 400 - length + 90 * (not rank), *[("main MPI_Recv", 4)] * rank)
        write_rank(process, out, rank)
    ranks = report(out)["ranks"]
    assert ranks["each"][0]["work_ns"] > ranks["each"][1]["work_ns"]
    assert (ranks["slow_rank"], ranks["slow_task"]["name"]) == (1, "compute")
