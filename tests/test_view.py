"""What `ittprof view` writes, and where."""

import resource
import time

import pytest
from folded import folded
from forge import Process, two_processes
from support import ittprof, play, report
from view_support import MS, NO_DISPLAY, contents, crowd, stacks, training, view


@pytest.mark.parametrize(
    "options", [[], ["--task", "gemm"], ["--from", "5ms", "--to", "15ms"], ["--creators"]]
)
def test_holds_the_report_and_the_folded_stacks(out, options):
    page, expected = view(two_processes(out), *options), report(out, *options)
    summary, data = contents(page)
    for key in ["processes", "tasks", "counters", "samples", "problems"]:
        assert summary[key] == expected[key]
    assert stacks(page, "cpu") == folded(out, *options) != {}
    shown = data["profiles"][1]["functions"]
    reported = [
        {"name": row["name"], "module": row["module"], "self": row["self_ns"], "total": row["total_ns"]}
        for row in expected["functions"]
    ]
    busy = sum(row["self"] > 0 for row in reported)
    assert shown[:busy] == reported[:busy]
    assert {row["name"]: row for row in shown} == {row["name"]: row for row in reported}


def test_time_in_tasks_is_a_flame_too(out):
    assert stacks(view(training(out)), "") == {
        "[app] step": 12 * MS,
        "[app] step;[io] load": 24 * MS,
        "[app] step;[app] solve": 75 * MS,
    }


def test_histograms(out):
    lengths = {"few": [10, 10, 1000, 100000], "many": [100] * 300 + [10000] * 20, "same": [5, 5]}
    lines, now = ["clock 0"], 0
    for name, each in lengths.items():
        for length in each:
            lines += [f"begin_at {now} {name}", f"end_at {(now := now + length * 1000)}"]
    play("record", out, *lines, "begin 0 open")
    summary, data = contents(view(out))
    found = {row["name"]: counts for row, counts in zip(summary["tasks"], data["durations"])}
    assert sum(found["same"]) == 2 and found["open"] == []
    assert found["many"] == [300, *[0] * 22, 20]
    assert found["few"][0] == 2 and sum(found["few"][11:13]) == 1 and found["few"][23] == 1


def test_threads_and_counters_over_time(out):
    process = Process()
    level = process.string("level")
    for moment, act in [
        (100, lambda: process.begin("outer")),
        (200, lambda: process.begin("inner")),
        (300, process.end),
        (350, lambda: process.add(67, name=level, value=3, variant=1, serial=1)),
        (400, process.end),
        (500, lambda: process.add(95, address=8)),
        (600, lambda: process.add(97, address=8)),
        (700, lambda: process.add(67, name=level, value=9, variant=1, serial=2)),
        (800, lambda: process.sample("main", 50 * MS)),
    ]:
        process.now = (moment - 1) * MS
        act()
    process.write(out)
    for options in [[], ["--from", "40ms"]]:
        summary, data = contents(view(out, *options))
        (lane,), (series,) = data["lanes"], data["series"]
        item = {row["name"]: 2 + place for place, row in enumerate(summary["tasks"])}

        def at(bins, moment):
            return bins[(moment * MS - data["time"]["origin_ns"]) // data["time"]["bin_ns"]]

        assert [at(lane["bins"], moment) for moment in range(50, 800, 100)][:7] + [at(lane["bins"], 775)] == [
            [],
            [0, 0, 100, item["outer"], 100],
            [0, 0, 100, item["inner"], 100],
            [0, 0, 100, item["outer"], 100],
            [],
            [0, 100],
            [],
            [100],
        ]
        assert (lane["task_ns"], lane["wait_ns"], lane["cpu_ns"]) == (300 * MS, 100 * MS, 50 * MS)
        assert [at(series["bins"], moment) for moment in (300, 500, 700, 790)] == [[], [3], [3, 9], [9]]


def test_a_bin_shows_the_short_task_that_fills_it(out):
    lines, now = ["clock 0"], 0
    for name, length in [*((f"first{i}", 2000) for i in range(8)), *[("short", 1000)] * 50] * 20:
        lines += [f"begin_at {now} {name}", f"end_at {(now := now + length)}"]
    play("record", out, *lines, "begin_at 10000000000 last", "end_at 10000000001")
    summary, data = contents(view(out))
    assert summary["tasks"][0]["name"] == "short"
    assert any(2 in shares[3::2] for lane in data["lanes"] for shares in lane["bins"])


def test_many_threads_are_folded(out):
    summary, data = contents(crowd(out, 0, "threads", 1000))
    *own, others = data["lanes"]
    assert "latecomer" in [lane["name"] for lane in own]
    assert len(own) + others["threads"] == 1001
    assert sum(lane["task_ns"] for lane in data["lanes"]) == sum(row["self_ns"] for row in summary["tasks"])


def test_workers_make_the_same_page(out):
    for pid in range(1, 41):
        process = Process(pid)
        for _ in range(pid):
            process.begin("step")
            process.add(67, name=process.string("level"), value=pid, variant=1, serial=process.now)
            process.sample("main work", MS)
            process.end()
        process.write(out)
    (summary, alone), (_, shared) = (contents(view(out, "--jobs", jobs)) for jobs in (1, 5))
    assert [lane.get("pid") for lane in alone["lanes"]] == [*range(9, 41), None]
    assert {**shared, "lanes": None} == {**alone, "lanes": None}
    for ours, theirs in zip(alone["lanes"], shared["lanes"], strict=True):
        assert {**ours, "bins": None} == {**theirs, "bins": None}
        assert sum(ours["bins"], []) == pytest.approx(sum(theirs["bins"], []), abs=1)


def test_many_names_keep_the_task_inside_them(out):
    page, expected = crowd(out, 0, "names", 20000), report(out)["tasks"]
    *shown, rest = contents(page)[0]["tasks"]
    assert shown == expected[: len(shown)] and len(shown) + rest["omitted"] == 20001
    lines = stacks(page, "")
    assert sum(lines.values()) == sum(row["self_ns"] for row in expected)
    assert lines["other;[app] parse"] > 0


def test_a_huge_tree_keeps_its_weight_and_its_hot_function(out):
    page = crowd(out, 0, "calls", 40000)
    lines, expected = stacks(page, "metric 3"), report(out, "--metric", "metric 3")
    assert any("folded" in line for line in lines)
    assert sum(lines.values()) == expected["samples"]["total"]
    assert sum(lines[line] for line in lines if line.endswith(";hot")) == expected["functions"][0]["self"]
    for task in expected["task_code"]:
        assert (
            sum(lines[line] for line in lines if line.startswith(f"[app] {task['name']};")) == task["total"]
        )
    assert contents(page)[1]["omitted_metrics"] == 2
    assert contents(view(out, "--metric", "metric 13"))[1]["profiles"][1]["metric"] == "metric 13"


def test_a_failed_write_leaves_the_earlier_page(out, tmp_path):
    page = view(training(out))
    before = page.read_bytes()
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)), "status": 1}
    assert "File too large" in ittprof("view", out, "-o", page, **small).stderr
    assert "nope" in ittprof("view", out, "-o", page, "--metric", "nope", status=1).stderr
    assert "No such file" in ittprof("view", out, "-o", tmp_path / "no/page.html", status=1).stderr
    assert "No space" in ittprof("view", out, "-o", "/dev/full", status=1).stderr
    ittprof("view", tmp_path / "nothing", "-o", page, status=1)
    assert page.read_bytes() == before == ittprof("view", out, "-o", "-").stdout.encode()
    assert sorted(tmp_path.iterdir()) == [out, page]


@pytest.mark.parametrize("display", ["DISPLAY", "WAYLAND_DISPLAY"])
def test_opens_a_browser_only_with_a_display_and_no_output(tmp_path, display):
    training(tmp_path / "my run")
    opener, opened = tmp_path / "bin/xdg-open", tmp_path / "opened"
    opener.parent.mkdir()
    settings = {"cwd": tmp_path, "env": {**NO_DISPLAY, "PATH": opener.parent, display: "stand-in"}}
    assert "cannot start xdg-open" in ittprof("view", **settings).stderr
    opener.write_text(f'#!/bin/sh\necho "$1" >>{opened}\n')
    opener.chmod(0o755)
    ittprof("view", "-o", "other.html", **settings)
    ittprof("view", cwd=tmp_path, env={**NO_DISPLAY, "PATH": opener.parent})
    assert ittprof("view", **settings).stderr == "ittprof: wrote my run.html\n"
    deadline = time.monotonic() + 20
    while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert opened.read_text() == f"{tmp_path}/my run.html\n"
