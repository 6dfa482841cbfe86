"""The XPTI subscriber under Intel's SYCL runtime, on its CPU device."""

import os
import subprocess

import pytest
from packages import sycl_compiler
from support import (
    ITTPROF,
    compile_program,
    counts,
    environment,
    ittprof,
    package,
    report,
    rows,
    run,
    warnings,
)
from xpti_support import arrows, by_kind, named_arrows, spans

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
MIB = 1 << 20


def client(name):
    package("sycl")  # or skip
    compiler, flags = sycl_compiler()
    return compile_program(f"clients/{name}.cpp", *flags, "-g0", compiler=compiler, itt=None)


@pytest.fixture(params=["system", "builtin"])
def dispatcher(request):
    return request.param


@pytest.fixture
def record(dispatcher, out):
    def record(*words):
        result = ittprof("record", "-o", out, "--xpti", dispatcher, *words, timeout=300)
        assert warnings(result) == []
        return result.stdout

    return record


def assert_sound(summary):
    problems = summary["problems"]
    assert (problems["lost_events"], problems["stray_ends"], problems["messages"]) == (0, 0, [])
    assert not any(row["unfinished"] for row in summary["tasks"] if row["domain"].startswith(("sycl", "ur.")))


def test_every_notification_is_there(record, out):
    assert "result: 5 6 5" in record("--xpti-detail", client("sycl"))
    summary = report(out)
    assert_sound(summary)
    sycl, events = by_kind(summary, "sycl"), spans(out)
    markers = {"graph": 1, "signal": 22, "queue_create": 1, "queue_destroy": 1}
    assert {name: sycl["marker"].pop(name) for name in markers} == markers
    assert [sum(sycl[kind].values()) for kind in ("marker", "task", "wait")] == [25, 24, 5]
    assert by_kind(summary, "sycl.experimental.buffer") == {
        "marker": {"construct": 4, "destruct": 4, "associate": 4, "release": 4, "accessor": 13}
    }
    assert by_kind(summary, "sycl.experimental.mem_alloc") == {
        "call": {"mem_alloc": 5, "usm::alignedAlloc": 2, "mem_release": 5, "usm::free": 2},
        "marker": {"usm::alignedAlloc": 2, "usm::free": 2},
    }
    assert sum(by_kind(summary, "ur.call")["call"].values()) == 235
    assert ittprof("export", out, "--format", "text", "-o", "-").stdout.count("xpti_edge(") in (25, 26)
    assert [(row["max"], row["last"]) for row in summary["counters"] if row["name"] == "allocated bytes"] == [
        (20 * MIB, 0)
    ]
    slow = next(each for each in events if each["name"] == "Slow" and each["api"] == "marker")
    assert (slow["sycl_device_type"], slow["file"].split("/")[-1]) == ("CPU", "sycl.cpp")
    assert slow["enqueue_kernel_data"].startswith(f"global={MIB},")

    dependencies = [
        ("Init", "Left"),
        ("Init", "Right"),
        ("Left", "Join"),
        ("Right", "Join"),
        ("Slow", "virtual_node"),
        ("virtual_node", "host task"),
    ]
    assert set(dependencies) <= set(named_arrows(out))
    launches = [(call, kernel) for call, kernel in arrows(out) if call["name"] == "urEnqueueKernelLaunch"]
    assert sorted(kernel["name"] for _, kernel in launches) == [
        "Init",
        "Join",
        "Left",
        "Left",
        "Right",
        "Right",
        "Slow",
    ]
    assert all(
        call["inside"][-1] == kernel["name"] and kernel["track"].startswith("queue 1 on ")
        for call, kernel in launches
    )
    kernels = {kernel["name"]: kernel for _, kernel in launches}
    assert kernels["Init"]["end"] <= kernels["Join"]["ts"] < kernels["Slow"]["ts"]
    waited = [
        each["end"] for each in events if each["api"] == "wait" and each["ts"] > kernels["Slow"]["ts"] - 1e5
    ]
    assert kernels["Slow"]["end"] <= max(waited)


def test_a_kernel_takes_as_long_as_sycl_says(record, out):
    expected = int(record("--xpti-detail", client("sycl"), 0, "profile").split()[-1])
    summary = report(out)
    assert rows(summary, "kernel")["Slow"]["total_ns"] == pytest.approx(expected, rel=0.05)
    assert rows(summary)["Slow"]["total_ns"] < expected / 2


def test_ids_are_the_same_in_every_run_and_under_both_dispatchers(tmp_path):
    def ids(dispatcher):
        ittprof("record", "-o", tmp_path / dispatcher, "--xpti", dispatcher, client("sycl"))
        return {
            (row["kind"], row["name"], row["id"])
            for row in report(tmp_path / dispatcher)["tasks"]
            if "id" in row
        }

    first = ids("system")
    assert len(first) > 40 and first == ids("builtin")
    assert "time only the enqueue" in ittprof("report", tmp_path / "system").stdout


def test_exceptions_threads_and_kernels_without_names_or_events(record, out):
    assert record("--xpti-detail", client("sycl_odd")).splitlines() == ["caught"] * 2 + ["counted 2000"] * 4
    summary = report(out)
    assert_sound(summary)
    assert counts(summary, "kernel") == {"lambda in main": 1, "Rounded": 1, "Eventless": 8000}
    assert counts(summary)["Refused"] == counts(summary)["Refused2"] == 1


def peak_bytes(*command):
    with subprocess.Popen(list(map(str, command)), env=environment(), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
    return usage.ru_maxrss * 1024


@pytest.mark.parametrize("options", [[], ["--xpti-detail"]])
def test_a_long_job_stays_within_the_budget(dispatcher, tmp_path, options):
    def peak(count):
        folder = tmp_path / str(count)
        return peak_bytes(
            ITTPROF,
            "record",
            "-o",
            folder,
            "--no-sample",
            "--domains",
            "!tbb*",
            "--xpti",
            dispatcher,
            "--xpti-budget",
            "32MiB",
            *options,
            client("sycl"),
            count,
        )

    assert peak(400000) - peak(1) < (32 + 4) * MIB
    summary = report(tmp_path / "400000")
    assert [message[:51] for message in summary["problems"]["messages"]] == [
        "XPTI tracing stopped early, at its budget of 32 MiB"
    ]
    assert counts(summary)["Tiny"] > 30000 and not any(row["unfinished"] for row in summary["tasks"])
    assert not options or counts(summary)["Tiny"] - counts(summary, "kernel")["Tiny"] in range(257)


def test_without_its_dispatcher_the_program_runs_and_the_report_says_why(out):
    result = run(
        [ITTPROF, "record", "-o", out, client("sycl")], env={"XPTI_FRAMEWORK_DISPATCHER": "absent.so"}
    )
    assert (result.returncode, warnings(result)) == (0, [])
    assert "absent.so, the XPTI dispatcher, was not found" in report(out)["problems"]["messages"][0]
