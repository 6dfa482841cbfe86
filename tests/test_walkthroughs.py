"""Runs each walk-through's commands, and checks that its answer is the one that comes out on top."""

import os
import re

import pytest
import test_docs
from support import ROOT, ittprof, report, rows, strict_json

pytestmark = pytest.mark.unsanitized  # the shell and the examples are built without


def follow(name, folder):
    blocks = test_docs.commands_of((ROOT / f"docs/walkthroughs/{name}.md").read_text())
    test_docs.test_commands([line.strip() for block in blocks for line in block.splitlines()], folder)


@pytest.fixture
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    yield
    os.sched_setaffinity(0, cores)


def test_openmp(tmp_path, monkeypatch, one_core):
    """Threads that share a core, and do not spin, are slowed alike by whatever else runs."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    follow("openmp", tmp_path)
    before, after = (report(tmp_path / name) for name in ("static", "dynamic"))
    old, new = before["openmp"][0], after["openmp"][0]
    assert (old["name"], old["schedule"], old["iterations"]) == (
        "forces (particles.c:15)",
        "static",
        40 * 4000,
    )
    assert (new["name"], new["schedule"]) == (old["name"], "dynamic")
    assert new["imbalance_percent"] < old["imbalance_percent"] > 15
    assert "forces (particles.c:15)" in (ROOT / "docs/walkthroughs/openmp.md").read_text()
    own = [row["name"] for row in before["functions"] if row["module"] == "particles"]
    assert own[0] == "omp_outlined (particles.c:15)" and not any(name.startswith(".") for name in own)
    diff = strict_json(ittprof("diff", "static", "dynamic", "--json", cwd=tmp_path).stdout)
    (wait,) = (row for row in diff["tasks"] if (row["kind"], row["name"]) == ("wait", old["name"]))
    assert wait["change_ns"] < 0


@pytest.mark.full
def test_pytorch(tmp_path):
    follow("pytorch", tmp_path)
    step = report(tmp_path / "train", "--task", "step")
    assert rows(step)["step"]["count"] == 20 and step["problems"]["stray_ends"] == 0
    layers = [row["name"] for row in step["tasks"] if row["domain"] == "train"]
    assert layers[:3] == ["step", "wide backward", "wide forward"]
    inside = report(tmp_path / "train", "--task", "wide backward", "--by", "metadata")
    calls = [row["by"] for row in inside["tasks"] if "by" in row]
    assert {call.split(",")[3] for call in calls[:2]} == {"backward_data", "backward_weights"}
    assert "mb16_ic32oc64" in calls[0]
    assert "conv" in next(row["name"] for row in inside["functions"] if row["module"] == "[jit]")
    assert "--task takes a whole name" in ittprof("report", tmp_path / "train", "--task", "wide").stdout


@pytest.mark.full
def test_memory(tmp_path):
    follow("memory", tmp_path)
    memory = report(tmp_path / "orders")["memory"]
    tasks = {row["name"]: row for row in memory["tasks"]}
    assert max(tasks, key=lambda name: tasks[name]["allocated"]) == "simulate"
    assert tasks["parse"]["peak"] > 0.7 * memory["peak"]
    titles = re.findall(r"\n\n(.*)", ittprof("report", tmp_path / "orders").stdout)
    assert titles[2] == "Memory by task" and titles.index("Functions") > titles.index("Held at the peak")
