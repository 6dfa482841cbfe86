"""A report is the same, byte for byte, however many workers share the files, and never partial."""

import random
import resource
import shutil
import struct

import pytest
from cluster import mpi_report, mpirun, open_mpi, write_rank
from forge import PARTIAL, REAL, UNSAMPLED, Process, bits
from support import (
    ITTPROF,
    ROOT,
    RUNTIME,
    SANITIZE,
    compile_program,
    counts,
    ittprof,
    package,
    report,
    run,
    strict_json,
)

VIEWS = "--json --tree --top-down --bottom-up --lines".split()


def assert_same(folder, *options, jobs=(2, 3, 7, 100)):
    alone = ittprof("report", folder, *options, "-j", 1).stdout
    for count in jobs:
        assert ittprof("report", folder, *options, "-j", count).stdout == alone, count
    return alone


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Ranks that use every kind of record between them, some in several processes."""
    folder = tmp_path_factory.mktemp("real") / "run"
    api, split = compile_program("api.c"), compile_program("profile/split.c")
    scenarios = "forms flows tracks counters metadata waits heap jit pauses odd".split()
    commands = [[api, name] for name in scenarios]
    commands += [["sh", "-c", '"$0" 0.03; "$0" 0.02', split], [compile_program("profile/inlined.cpp")]]
    commands += [["sh", "-c", 'for s; do "$0" $s; done', api, *scenarios]]
    commands += [[compile_program("itt/histogram_long.c")]] * 2
    commands += [
        [compile_program("clients/omp.c", "-fopenmp", itt=None, compiler="clang-14", sanitize="")]
    ] * 2
    linked = RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}"
    commands += [
        [compile_program("subscriber/tracepoints.c", *linked), name] for name in ("sites", "forked")
    ] * 2
    commands = [["--", *command] for command in commands]
    flags = [f"-I{ROOT}/src", "-isystem", package("xpti") / "include", "-rdynamic"]
    device = compile_program("subscriber/runtime.c", *flags, itt=None)
    commands += [["--xpti", "builtin", "--xpti-detail", device, "plain", 2]] * 2
    if not SANITIZE:  # which has an allocator of its own
        arrays = compile_program("memory/arrays.c", *linked)
        commands += [["--memory=all", arrays], ["--memory", arrays]]
    for rank, command in enumerate(commands):
        ittprof("record", "-o", folder, *command, env=open_mpi(rank, 99))
    return folder


@pytest.mark.parametrize(
    "options",
    ["", "--creators --by shape", "--rank 3-11 --from 1ms", "--task * --domains !lib --min-duration 1us"],
)
@pytest.mark.timely
def test_real_ranks(real, options):
    summary = strict_json(assert_same(real, *VIEWS, *options.split()))
    assert summary["tasks"] and summary["ranks"]["count"] >= 9
    if not options:
        parts = "counters histograms metadata allocators sync openmp jit tree".split()
        assert [part for part in parts if not summary[part]] == []
        assert {"kernel", "call"} < {row["kind"] for row in summary["tasks"]}
        assert any("line" in row for row in summary["tasks"])
        assert_same(real, "--top", 0)
        assert SANITIZE or strict_json(assert_same(real, *VIEWS, "--metric", "touched"))["memory"]


@pytest.mark.timely
def test_names_that_were_not_stored_and_damage(real, out):
    shutil.copytree(real, out)
    functions = report(out)["ranks"]["functions"]
    for file in out.glob("*.names"):
        file.unlink()
    assert functions and strict_json(assert_same(out, *VIEWS))["ranks"]["functions"] == functions
    for number, file in enumerate(sorted(out.glob("*.events"))[::3]):
        data = file.read_bytes()
        file.write_bytes(data[:-9] if number % 2 else data[:70] + b"oops" + data[74:])
    assert len(strict_json(assert_same(out, *VIEWS))["problems"]["messages"]) > 5


def random_process(choose, pid):
    """With many ties, and weights whose sum in floating point depends on the order."""
    process, depth = Process(pid), 0
    for name in choose.sample(["energy", "rows"], 2):
        process.add(153, name=process.string(name), data=choose.choice([b"", b"J"]))
    for _ in range(choose.choice([0, 20, 900])):
        what, path = choose.randrange(8), " ".join(choose.choices("abcdef", k=choose.randint(1, 4)))
        process.now += choose.choice([0, 0, 10**3, 10**9])
        if what < 2 and depth < 4:
            process.begin(choose.choice("stuv"), choose.choice(["app", "lib"]))
            depth += 1
        elif what < 4:
            process.end()
            depth = max(depth - 1, 0)
        elif what == 4:
            process.sample(choose.choice([path, UNSAMPLED, process.path(path, PARTIAL)]), 4)
        elif what == 5:
            weight = choose.uniform(-1, 1) * 10.0 ** choose.choice([-9, 0, 18])
            process.sample(path, bits(weight), name=process.string("energy"), variant=REAL)
        elif what == 6:
            process.sample(path, choose.choice([1, 2**63]), name=process.string("rows"))
        else:
            value = choose.choice([float("nan"), 0.0, -0.0, choose.random()])
            process.add(71, name=process.string(choose.choice("xy")), value=bits(value), variant=8)
    return process


@pytest.fixture(scope="module")
def forged(tmp_path_factory):
    folder, choose = tmp_path_factory.mktemp("forged") / "run", random.Random(1)
    for number in range(40):
        process = random_process(choose, 10 + number % 7)
        write_rank(process, folder, choose.randint(-1, 12), f"node{number % 3}", number % 3, number)
    return folder


@pytest.mark.parametrize("metric", ["cpu", "energy", "rows"])
def test_ties_and_real_weights(forged, metric):
    summary = strict_json(assert_same(forged, *VIEWS, "--metric", metric))
    assert len(summary["ranks"]["functions"]) >= 6 and len(summary["counters"]) == 2
    assert max(row["count"] for row in summary["tasks"]) > 128 and summary["problems"]["stray_ends"]


def test_small_weights_outlive_large_ones(out):
    for rank, weight in enumerate([2.0**70, 3.0, -(2.0**70), 0.0, 1024.0]):
        process = Process()
        process.sample("main", bits(weight), name=process.string("energy"), variant=REAL)
        write_rank(process, out, rank)
    assert strict_json(assert_same(out, "--json", "--metric", "energy"))["samples"]["total"] == 1027


def test_more_problems_than_are_listed(out):
    for rank in range(3):
        process = Process()
        for number in range(30 * rank, 30 * rank + 70):
            process.add(8, data=b"problem %d" % number)
        write_rank(process, out, rank)
    messages = strict_json(assert_same(out, "--json"))["problems"]["messages"]
    assert messages == [f"problem {number}" for number in range(100)] + ["and more problems"]


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_mpi_gives_the_same(real, forged, ranks):
    for folder, *options in (real, *VIEWS), (forged, *VIEWS, "--metric", "energy", "--rank", "1-9"), (real,):
        result = mpi_report(ranks, folder, *options)
        assert (result.returncode, result.stderr) == (0, "")
        assert result.stdout == ittprof("report", folder, *options).stdout


def test_mpi_with_more_ranks_than_files(out):
    write_rank(random_process(random.Random(0), 10), out, 0)
    assert mpi_report(3, out, "--json").stdout == ittprof("report", out, "--json").stdout


def test_mpi_says_what_is_wrong_once(out):
    for arguments, status in ([out], 1), ([out, "--oops"], 2):
        result = mpi_report(3, *arguments)
        assert (result.returncode, result.stdout, result.stderr.count("ittprof: ")) == (status, "", 1)
    assert mpi_report(3, "--help").stdout.count("usage: ") == 1


def test_an_mpi_rank_without_the_folder_fails_the_job(forged):
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', forged]
    command = mpi_report(1, forged, "--json").args[-4:]
    if run([*hide, "true"]).returncode:
        pytest.skip("only root can hide a folder from one rank")
    result = mpirun("-n", 2, *command, ":", "-n", 1, *hide, *command)
    assert result.returncode != 0 and result.stdout == ""
    assert "worker 2 on" in result.stderr and "cannot read the files" in result.stderr


@pytest.mark.parametrize("launcher", ["fork", "mpi"])
def test_a_killed_worker_leaves_no_report(forged, launcher):
    """The worker that comes to the last rank's file is killed as it starts on that."""
    victim = max(forged.glob("*.events"), key=lambda file: struct.unpack_from("<i", file.read_bytes(), 72))
    killer = compile_program("ranks/die_at_file.c", "-shared", "-fPIC", itt=None, sanitize="")
    variables = [f"LD_PRELOAD={killer}", f"FATAL_FILE={victim.name}"]
    variables += ["ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"]
    if launcher == "fork":
        result = run(["env", *variables, ITTPROF, "report", forged, "--json", "-j", 4])
        assert result.returncode == 1 and "signal 9" in result.stderr
    else:
        command = mpi_report(1, forged, "--json").args[-4:]
        result = mpirun("-n", 4, "env", *variables, *command)
        assert result.returncode == 137
    assert result.stdout == ""


def test_many_files_need_few_descriptors(out):
    for rank in range(300):
        process = Process(rank + 1)
        process.begin("work")
        write_rank(process, out, rank)
    limit = resource.RLIMIT_NOFILE, (16, 16)
    result = ittprof("report", out, "--json", "-j", 64, preexec_fn=lambda: resource.setrlimit(*limit))
    assert counts(strict_json(result.stdout)) == {"work": 300}
