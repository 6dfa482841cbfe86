"""include/ittprof.h. The program checks what the calls return, and these tests what they record."""

import re
import subprocess

import pytest
from folded import Paths
from support import BUILD, LINK, ROOT, SANITIZE, compile_program, ittprof, report, run


@pytest.fixture
def program():
    return compile_program("sampler/api.c", "-fno-optimize-sibling-calls", *LINK)


@pytest.fixture
def record(program, out):
    return lambda scenario, *options: ittprof("record", "-o", out, *options, program, scenario)


def weights(out, *options, metric="bytes"):
    """By path, without the frames around the scenario's."""
    paths = Paths(out, "--metric", metric, *options)
    return {re.sub("_start;.*run_scenario;", "", ";".join(path)): weight for path, weight in paths.items()}


def test_without_a_recording_nothing_happens(program, tmp_path):
    result = run([program, "inactive"], cwd=tmp_path)
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (0, "", [])


@pytest.mark.parametrize("options", [[], ["--no-sample"]])
def test_samples_and_skipped_frames(record, out, options):
    record("samples", *options)
    expected = {"samples;outer;inner": 10, "samples;outer": 200, "_start": 3000}
    assert weights(out) == {**expected, "[app] task;samples;inner": 40000}


def test_without_the_launcher(program, out):
    assert run([program, "metrics"], env={"ITTPROF_OUTPUT": out}).returncode == 0
    assert weights(out, metric="energy") == {"metrics": 1.75}
    assert {"name": "energy", "unit": "J", "count": 1, "total": 1.75} in report(out)["metrics"]


def test_a_timestamp_of_the_programs_own(record, out):
    record("timestamps")
    assert weights(out, "--to", "500s") == {"timestamps;inner": 1}
    assert weights(out, "--from", "500s") == {"timestamps;outer;inner": 2}


def test_built_paths_stay_valid_in_a_forked_child(record, out):
    record("building")
    assert weights(out) == {"heap;outer;inner;leaf": 7, "heap;outer;inner": 9}


def test_a_very_long_path_is_recorded_whole(record, out):
    record("chain")  # in quadratic time, this would take minutes
    assert Paths(out, "--metric", "bytes") == {("link",) * 300000: 1}


def test_threads_agree_on_nodes(record, out):
    record("racing")
    assert not Paths(out, "--metric", "bytes").under("[partial]")
    assert sum(weights(out).values()) == 80000


@pytest.mark.timely
@pytest.mark.unsanitized  # they lose track of a thread that is cancelled asynchronously
def test_cancellation_waits_for_the_end_of_a_sample(record, out):
    record("cancelled")
    assert Paths(out).under("await_cancellation") > 0


@pytest.mark.timely
def test_editors(record, out):
    record("editing")
    assert weights(out) == {"edited;inner": 4}
    paths = Paths(out)
    assert paths["edited", "spin"] > 35e6 and paths.ms("[unsampled]") > 35 and not paths.under("other_spin")


def test_samples_from_a_handler_that_interrupts_samples(record, out):
    taken = int(record("from_signals", "--rate", 10000).stdout)
    paths = Paths(out, "--metric", "bytes")
    assert paths.under() == taken
    if "thread" not in SANITIZE:  # it calls the handler late, with the context of frames that are gone
        assert paths.under("main", "from_signals") > taken * 0.9 and not paths.under("on_alarm")


@pytest.mark.timely
def test_disabling_and_pausing(record, out):
    record("switching")
    assert weights(out) == {"switching;inner": 17}
    paths = Paths(out)
    assert paths.ms("spin") > 35 and not paths.under("other_spin")


def test_a_creator_of_the_programs_choice(record, out):
    record("creators")
    assert Paths(out, "--metric", "bytes", "--creators").under("submit", "worker", "inner") == 1


@pytest.mark.unsanitized
@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_example_builds_against_an_installed_copy(tmp_path, out, tool):
    def call(*command, **variables):
        result = run(command, env=variables, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    prefix, example = tmp_path / "prefix", ROOT / "examples/metric.c"
    call("cmake", "--install", BUILD, "--prefix", prefix)
    if tool == "cmake":
        (tmp_path / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 4.4)\nproject(example C)\nfind_package(ittprof 0.1 REQUIRED)\n"
            f"add_executable(example {example})\ntarget_link_libraries(example ittprof::ittprof)\n"
        )
        call("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}")
        call("cmake", "--build", ".")
    else:
        flags = call(tool, "--cflags", "--libs", "ittprof", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
        for compiler in ["c++", "-std=c++98"], ["cc", "-std=c99"]:
            call(*compiler, "-Wall", "-Wpedantic", "-Werror", example, *flags.split(), "-o", "example")
    call(prefix / "bin/ittprof", "record", "-o", out, "./example")
    assert Paths(out, "--metric", "sent").under("main", "send_header") == 64


def test_the_drop_in_has_no_sampler():
    symbols = subprocess.check_output(["nm", "-D", BUILD / "lib/libittnotify_refcol.so"], text=True)
    assert "__itt_api_init" in symbols and "ittprof_sample" not in symbols
