"""Sampling finds all the CPU time, and the program never notices. Times are of its CPU clocks."""

import os
import platform
import resource
import shutil
import subprocess

import pytest
from folded import Paths
from pytest import approx
from support import (
    BUILD,
    ITTPROF,
    SANITIZE,
    TESTS,
    compile_program,
    counts,
    ittprof,
    package,
    report,
    require,
    run,
    warnings,
)

pytestmark = pytest.mark.timely
FASTEST = ("--rate", 10000)
BOTH_SOURCES = pytest.mark.parametrize("rate", [(), FASTEST], ids=["default", "fastest"])


def known():
    return compile_program("sampler/known.c", "-fno-optimize-sibling-calls")


def plain(*flags, **options):
    return compile_program("sampler/plain.c", *flags, itt=None, **options)


def plugin(name="in_plugin"):
    return compile_program("sampler/plugin.c", "-shared", "-fPIC", f"-DNAME={name}", itt=None)


def record(out, *command, options=(), **more):
    return ittprof("record", "-o", out, *options, "--", *command, **more)


def require_events(out):
    if report(out)["samples"]["source"] != "perf events":
        pytest.skip("perf events are not allowed here")


def assert_unharmed(out, *command, options=FASTEST):
    alone, sampled = run(command), record(out, *command, options=options)
    assert (alone.returncode, alone.stdout, alone.stderr.splitlines()) == (
        0,
        sampled.stdout,
        warnings(sampled),
    )
    assert report(out)["samples"]["count"] >= 5


@BOTH_SOURCES
def test_a_known_split_over_functions_and_tasks(out, rate):
    record(out, known(), "split", 600, options=rate)
    paths, samples = Paths(out), report(out)["samples"]
    for task, function, ms in [("seventy", "first", 420), ("twenty", "second", 120), ("ten", "third", 60)]:
        assert paths.ms(f"[app] {task}", "main", function) == approx(ms, abs=20, rel=0.2 if rate else 0)
    assert samples["partial"] <= samples["count"] // 100
    assert samples["rate_asked"] == (10000 if rate else 250)
    if rate:
        require_events(out)
        assert samples["rate_reached"] > 2000


def test_a_low_rate_keeps_the_total(out):
    record(out, known(), "split", 300, env={"ITTPROF_RATE": 10})
    samples = report(out)["samples"]
    assert samples["count"] <= 5
    assert 290e6 < samples["total_ns"] - samples["unsampled_ns"] < 360e6


@pytest.mark.unsanitized
def test_threads_of_a_millisecond(out):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    record(out, known(), "short_threads")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    paths = Paths(out)
    assert paths.ms() == approx(1000 * (sum(after[:2]) - sum(before[:2])), rel=0.1)
    assert paths.ms("brief", "first") > 850


def test_threads_that_block_signals_come_from_iso_c_or_never_end(out):
    record(out, known(), "kinds_of_thread")
    paths = Paths(out, "--creators")
    for function in "first", "second", "third":
        assert paths.ms("main", "kinds_of_thread", function) == approx(100, abs=20)
    assert "blocker" in [thread["name"] for thread in report(out)["processes"][0]["threads"]]
    assert not paths.under("run_pthread") or SANITIZE


def test_a_thread_started_by_a_constructor(out):
    library = compile_program("sampler/early_thread.c", "-shared", "-fPIC", itt=None)
    record(out, plain("-Wl,--no-as-needed", library))
    assert Paths(out).ms("early") == approx(100, abs=20)


@BOTH_SOURCES
def test_fork_and_exec_count_each_moment_once(out, rate):
    record(out, known(), "family", plain(), options=rate)
    paths = Paths(out)
    assert paths.ms("family", "first") > 70 and paths.ms("main", "plain") > 30
    assert 140 < paths.ms() < 190 or SANITIZE


@pytest.mark.unsanitized
def test_a_chain_of_short_images_loses_no_time(out):
    used = float(record(out, *["env"] * 100, known(), "cpu_time").stdout)
    assert Paths(out).ms() == approx(used, rel=0.05)


def test_a_process_that_outlives_its_recording_says_nothing(out):
    result = run([ITTPROF, "record", "-o", out, "sh", "-c", f"rm -r {out}; {plain()} 2>&1"])
    assert result.stdout == "done\n" and not out.exists()


def test_time_in_the_kernel_is_charged_to_the_call(out):
    record(out, known(), "in_kernel")
    paths = Paths(out)
    assert paths.ms("in_kernel") - paths.ms("first") == approx(100, abs=20)


def test_time_in_the_kernel_is_counted_at_a_high_rate(out):
    record(out, known(), "in_kernel", options=("--rate", 2000))
    require_events(out)
    paths = Paths(out)
    assert paths.ms("[kernel]") > 80 and paths.ms("first") == approx(100, abs=25)


def test_a_pause_stops_sampling(out):
    record(out, known(), "paused")
    paths = Paths(out)
    assert paths.ms("second") == 0 and paths.ms("main") == approx(200, abs=25)


def test_a_pause_reaches_children_below_a_shell(out):
    record(out, "sh", "-c", f"{known()} pause_child; true")
    assert counts(report(out)) == {"before": 2}


def test_code_loaded_in_the_place_of_other_code(out):
    first, second = plugin("plugin_a"), plugin("plugin_b")
    addresses = record(out, known(), "plugins", first, second, first).stdout.split()
    paths = Paths(out)
    assert (paths.ms("main", "plugin_a"), paths.ms("main", "plugin_b")) == approx((120, 60), abs=25)
    if addresses[1] not in (addresses[0], addresses[2]):
        pytest.skip("the loader did not reuse the address")


@BOTH_SOURCES
@pytest.mark.parametrize(
    "scenario",
    [
        *"loading allocating spawning waiting cancelling own_sigprof closing".split(),
        *(
            pytest.param(name, marks=pytest.mark.unsanitized)
            for name in "coroutines small_stacks every_signal alternate_stack".split()
        ),
    ],
)
def test_delicate_programs(out, scenario, rate):
    assert_unharmed(
        out, compile_program("sampler/delicate.c", "-Wl,-z,now"), scenario, plugin(), options=rate
    )


@pytest.mark.unsanitized
@pytest.mark.parametrize("call", [["prctl"], ["syscall"], ["syscall", "/bin/echo", "confined"]], ids=" ".join)
def test_sampling_stops_before_a_seccomp_filter(out, call):
    assert_unharmed(out, compile_program("sampler/delicate.c", "-Wl,-z,now"), "seccomp", *call)
    assert "seccomp" in report(out)["problems"]["messages"][0]


@pytest.mark.unsanitized
@pytest.mark.parametrize("action", ["kill", "trap", "error"])
@pytest.mark.parametrize(
    "call", "mremap madvise statfs prlimit64 tgkill prctl flock capget ftruncate openat uname reboot".split()
)
def test_tasks_under_a_seccomp_filter_are_kept_or_counted(out, call, action):
    record(out, compile_program("sampler/confined.c"), call, action)
    summary = report(out)
    kept, lost = counts(summary), summary["problems"]["lost_events"]
    assert kept["before"] == 10 and sum(kept.values()) + lost == 101010
    if call in ("prctl", "flock", "capget", "ftruncate", "openat", "uname", "reboot"):
        assert kept["work"] == 100000
    assert lost == 0 or call != "reboot"


@pytest.mark.unsanitized
@pytest.mark.parametrize("call, kept", [("madvise", 0), ("flock", 0), ("reboot", 5)])
def test_a_seccomp_filter_kills_no_program_that_inherits_it(out, call, kept):
    record(
        out, compile_program("sampler/confined.c"), call, "kill", compile_program("shapes.c"), "work", "w", 5
    )
    summary = report(out)
    assert counts(summary).get("w", 0) == kept
    assert any("are not recorded" in text for text in summary["problems"]["messages"]) == (not kept)


def test_a_library_named_by_a_relative_path_keeps_its_names_in_another_folder(out):
    library = plugin()
    program = compile_program("sampler/leaves_folder.c", itt=None)
    record(out, program, f"./{library.name}", cwd=library.parent)
    assert Paths(out).ms("main", "in_plugin") > 30


def test_cpp_exceptions(out):
    assert_unharmed(out, compile_program("sampler/exceptions.cpp", itt=None))


@pytest.mark.unsanitized
def test_node(out):
    script = "let s = 0; for (let i = 0; i < 1e6; i++) s += JSON.stringify({i}).length; console.log(s)"
    assert_unharmed(out, require("node"), "-e", script)


@pytest.mark.full
@pytest.mark.unsanitized
def test_java(out):
    assert_unharmed(out, require("java"), TESTS / "programs/sampler/Churn.java")


@pytest.mark.full
@pytest.mark.unsanitized
def test_go(out, tmp_path):
    build = [require("go"), "build", "-o", tmp_path / "preempt", TESTS / "programs/sampler/preempt.go"]
    subprocess.run(build, check=True, env={**os.environ, "GOCACHE": str(BUILD / "go-cache")})
    assert_unharmed(out, tmp_path / "preempt")


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_program_under_an_emulator(out):
    record(out, package("qemu-user-static") / f"usr/bin/qemu-{platform.machine()}-static", plain())
    assert Paths(out).ms("plain") > 30


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_programs_built_with_a_sanitizer(out, compiler, sanitizer):
    program = compile_program("sampler/known.c", compiler=require(compiler), sanitize=sanitizer)
    assert warnings(record(out, program, "blocking", options=FASTEST)) == []
    if sanitizer == "thread":
        assert "ThreadSanitizer" in report(out)["problems"]["messages"][0]
    else:
        assert Paths(out).ms("block_all", "first") > 50


def test_a_prefix_with_spaces(out, tmp_path):
    prefix = tmp_path / "my tools"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)
    assert warnings(run([prefix / "bin/ittprof", "record", "-o", out, plain()])) == []
    assert Paths(out).ms("plain") > 30


@pytest.mark.unsanitized
def test_the_users_variables_are_added_to(out):
    variables = {"LD_PRELOAD": plugin(), "ASAN_OPTIONS": "verbosity=0"}
    preload, options = record(out, "printenv", *variables, env=variables).stdout.splitlines()
    assert preload == f"{plugin()}:{BUILD}/lib/libittprof.so:{BUILD}/lib/ittprof/libittprof-preload.so"
    assert options == "verify_asan_link_order=0:verbosity=0"


@pytest.mark.parametrize("options, env", [(["--no-sample"], {}), ([], {"ITTPROF_NO_SAMPLE": 1})])
def test_no_sample(out, options, env):
    record(out, "sh", "-c", f'test -z "$LD_PRELOAD" && {known()} split 50', options=options, env=env)
    summary = report(out)
    assert len(counts(summary)) == 3 and summary["samples"]["count"] == 0


@pytest.mark.parametrize("rate", ["0", "10001", "fast", "-5", "1.5"])
def test_a_wrong_rate_is_refused(out, rate):
    assert "from 1 to 10000" in record(out, "true", options=[f"--rate={rate}"], status=2).stderr


@pytest.mark.unsanitized
def test_a_static_program_is_said_to_be_unsampled(out):
    program = plain("-static")
    result = record(out, program.name, env={"PATH": f"/nowhere:{program.parent}"})
    assert result.stdout == "done\n" and "could not be sampled: it is statically linked" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a program setuid to another user")
@pytest.mark.unsanitized
def test_a_setuid_program_is_said_to_be_unsampled(out, tmp_path):
    program = shutil.copy(plain(), tmp_path)
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    result = record(out, program)
    assert result.stdout == "done\n" and "could not be sampled: it is setuid" in result.stderr


@pytest.mark.unsanitized
def test_a_glibc_without_find_object(out, tmp_path):
    """A copy of the runtime that asks for a symbol of another name sees what it would on glibc 2.34."""
    for folder in "bin", "lib":
        shutil.copytree(BUILD / folder, tmp_path / folder)
    runtime = tmp_path / "lib/libittprof.so"
    runtime.write_bytes(runtime.read_bytes().replace(b"_dl_find_object\0", b"_dl_lack_object\0"))
    result = run([tmp_path / ITTPROF.relative_to(BUILD), "record", "-o", out, known(), "split", 10])
    assert result.returncode == 0, result.stderr
    summary = report(out)
    assert len(counts(summary)) == 3 and "glibc 2.35" in summary["problems"]["messages"][0]


def test_without_a_timer_the_time_is_unsampled(out):
    record(out, plain(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0)))
    assert Paths(out).ms("[unsampled]") >= 50
    assert "no CPU timer" in report(out)["problems"]["messages"][0]
