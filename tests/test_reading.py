"""Reports, filters and exports, held against a simple model."""

import collections
import math
import random
import resource
import shutil

import forge
import pytest
from support import (
    TESTS,
    collect,
    compile_program,
    counts,
    export,
    ittprof,
    perfetto,
    play,
    report,
    rows,
)


class Model:
    """Makes random calls for programs/player.c, and keeps what they should add up to."""

    def __init__(self, seed, steps, timed):
        self.random, self.timed = random.Random(seed), timed
        self.lines, self.now, self.paused = ["clock"], 10**12, False
        self.stacks, self.open = collections.defaultdict(list), {}
        self.count, self.unfinished, self.paths = (
            collections.Counter(),
            collections.Counter(),
            collections.Counter(),
        )
        self.total, self.own = collections.Counter(), collections.Counter()
        self.durations = collections.defaultdict(list)
        self.strays, self.counter, self.last = 0, 0, None
        actions = (
            [self.begin] * 8 + [self.end] * 8 + [self.overlap] * 2 + [self.marker, self.add, self.switch]
        )
        for _ in range(steps):
            self.now += self.random.choice([1, 1000, 10**6]) * self.random.randrange(1, 100)
            self.random.choice(actions)(self.random.randrange(4), self.random.choice("abcde"))
        self.unfinished.update(
            ("task", task["name"]) for stack in self.stacks.values() for task in stack if task["shown"]
        )
        self.unfinished.update(("overlapped", name) for name in self.open.values() if name)

    def begin(self, thread, name):
        self.lines.append(f"{thread} begin{'_at' * self.timed} {self.now} {name}")
        self.stacks[thread].append({"name": name, "shown": not self.paused, "begin": self.now, "inside": 0})
        if not self.paused:
            self.count["task", name] += 1
            self.paths[tuple(task["name"] for task in self.stacks[thread] if task["shown"])] += 1

    def end(self, thread, _):
        self.lines.append(f"{thread} end{'_at' * self.timed} {self.now}")
        stack = self.stacks[thread]
        if not stack:
            self.strays += 1
            return
        task = stack.pop()
        duration = self.now - task["begin"] if task["shown"] else task["inside"]
        if stack:
            stack[-1]["inside"] += duration
        if task["shown"]:
            name = task["name"]
            self.durations[name].append(duration)
            self.own[name] += duration - task["inside"]
            self.total[name] += (
                0 if any(outer["shown"] and outer["name"] == name for outer in stack) else duration
            )

    def finish(self):
        for thread, stack in self.stacks.items():
            while stack:
                self.end(thread, None)

    def overlap(self, thread, name):
        key = self.random.randrange(1, 6)
        if key in self.open:
            self.lines.append(f"{thread} close {key}")
            del self.open[key]
            return
        self.lines.append(f"{thread} open {key} {name}")
        self.open[key] = None if self.paused else name
        self.count["overlapped", name] += not self.paused

    def marker(self, thread, name):
        self.lines.append(f"{thread} marker 0 {name}")
        self.count["marker", name] += not self.paused

    def add(self, thread, _):
        self.lines.append(f"{thread} add 3 total")
        self.counter += 3
        self.last = self.last if self.paused else self.counter

    def switch(self, thread, _):
        if self.paused or self.random.random() < 0.3:
            self.paused = not self.paused
            self.lines.append(f"{thread} {'pause' if self.paused else 'resume'}")


def tree_paths(summary):
    paths, path = {}, []
    for row in summary["tree"]:
        path[row["depth"] :] = [row["name"]]
        paths[tuple(path)] = row["count"]
    return paths


@pytest.mark.parametrize("seed", range(12))
def test_random_calls_match_the_model(out, seed):
    model = Model(seed, 3000, timed=False)
    play("record", out, *model.lines)
    summary = report(out, "--tree")
    assert {(row["kind"], row["name"]): row["count"] for row in summary["tasks"]} == +model.count
    assert (
        +collections.Counter({(r["kind"], r["name"]): r["unfinished"] for r in summary["tasks"]})
        == model.unfinished
    )
    assert tree_paths(summary) == model.paths
    assert (summary["problems"]["stray_ends"], summary["counters"][0]["last"]) == (model.strays, model.last)
    threads = summary["processes"][0]["threads"]
    assert sum(thread["task_ns"] for thread in threads) == sum(
        row["self_ns"] for row in rows(summary).values()
    )
    assert sum(row["total_ns"] for row in summary["tree"] if row["depth"] == 0) == sum(
        t["task_ns"] for t in threads
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_drop_in_matches_the_model(out, seed):
    model = Model(seed, 3000, timed=False)
    trace = play("json", out, *model.lines)
    assert trace.tasks == {name: count for (kind, name), count in model.count.items() if kind == "task"}
    assert trace.unfinished == {
        name: count for (kind, name), count in model.unfinished.items() if kind == "task"
    }


@pytest.mark.parametrize("seed", range(6))
def test_random_times_match_the_model(out, seed):
    model = Model(seed, 500 * 2**seed, timed=True)
    model.finish()
    found = rows(play("record", out, *model.lines).report)
    assert found.keys() == model.durations.keys()
    for name, row in found.items():
        ordered = sorted(model.durations[name])
        assert (row["total_ns"], row["self_ns"]) == (model.total[name], model.own[name])
        assert (row["min_ns"], row["max_ns"]) == (ordered[0], ordered[-1])
        for percent in (50, 99):
            assert row[f"p{percent}_ns"] == pytest.approx(
                ordered[math.ceil(len(ordered) * percent / 100) - 1], rel=0.01
            )


def spans_of(events):
    stacks, spans = collections.defaultdict(list), []
    for event in events:
        if event["ph"] == "B":
            stacks[event["tid"]].append(round(event["ts"] * 1000))
        elif event["ph"] == "E":
            spans.append((event["name"], stacks[event["tid"]].pop(), round(event["ts"] * 1000)))
    return spans


def test_a_window_clips_spans_even_in_chunks_that_are_skipped(out):
    lines = []
    for i in range(6):
        lines += [f"{i % 2} begin 0 outer {i}", f"{i % 2} tasks 4000 inner {i}"] + [f"{i % 2} end"] * (
            i % 3 > 0
        )
    spans = spans_of(play("record", out, *lines, "0 end", "1 end").events)
    moments = random.Random(1)
    for _ in range(12):
        start, stop = sorted(moments.choice(spans)[1] + 1 for _ in range(2))
        clipped = [(name, max(b, start), min(e, stop)) for name, b, e in spans if e >= start and b <= stop]
        window = ["--from", f"{start}ns", "--to", f"{stop / 1e6:.6f} ms"]
        assert sorted(spans_of(export(out, *window))) == sorted(clipped)
        totals = collections.Counter()
        for name, begin, end in clipped:
            totals[name] += end - begin
        assert {name: row["total_ns"] for name, row in rows(report(out, *window)).items()} == totals


@pytest.fixture
def mixed(out):
    program = compile_program("shapes.c")
    lines = [
        "begin 0 step",
        "domain 0 lib",
        "tasks 2 kernel",
        "marker 0 inside",
        "domain 0 app",
        "end",
        "marker 0 outside",
    ]
    lines += [
        "1 tasks 3 step two",
        "1 name 0 worker-1",
        "2 tasks 4 load",
        "2 name 0 loader",
        f"shell 0 {program} work child 5",
    ]
    return play("record", out, *lines)


def test_filters(mixed):
    def all_of(*options):
        summary = report(mixed.folder, *options)
        begun = collections.Counter(e["name"] for e in export(mixed.folder, *options) if e["ph"] == "B")
        lines = ittprof("export", mixed.folder, "--format", "text", "-o", "-", *options).stdout
        assert begun == counts(summary) and lines.count("task_begin") == lines.count("task_end") == sum(
            begun.values()
        )
        return {row["name"]: row["count"] for row in summary["tasks"]}

    (child,) = [pid for pid, tasks in mixed.by_pid.items() if "child" in tasks]
    assert all_of("--pid", child) == {"child": 5}
    assert all_of("--thread", "worker-*,loader") == {"step two": 3, "load": 4}
    assert all_of("--thread", mixed.find(name="load")[0]["tid"]) == {"load": 4}
    assert all_of("--domains", "l*") == {"kernel": 2, "inside": 1}
    assert all_of("--domains", "!lib", "--task", "step*") == {"step": 1, "step two": 3}
    assert all_of("--task", "step") == {"step": 1, "kernel": 2, "inside": 1}
    assert all_of("--rank", "0") == all_of("--from", "1h") == {}


def test_perfetto_reads_the_export(mixed):
    ittprof("export", mixed.folder, "--format", "json", cwd=mixed.folder.parent)
    table = perfetto(
        mixed.folder.parent / "out.json",
        "select s.name, t.name, count(*), sum(dur) from slice s join thread_track k on k.id = track_id"
        " join thread t using (utid) where dur > 0 group by 1, 2",
    )
    threads = {
        "step": "player",
        "kernel": "player",
        "step two": "worker-1",
        "load": "loader",
        "child": "shapes",
    }
    assert {name: thread for name, thread, _, _ in table} == threads
    for name, _, count, total in table:
        row = rows(mixed.report)[name]
        assert int(count) == row["count"] and abs(int(total) - row["total_ns"]) <= row["count"]


def test_the_tree_in_the_terminal(mixed):
    assert " [app] step\n" in (table := ittprof("report", mixed.folder, "--tree").stdout)
    tree = table.split("Tasks, nested\n")[1].split("\n\n")[0]  # a task may have a sample too
    outer, inner = [line for line in tree.splitlines() if line.endswith(("] step", "] kernel"))]
    assert inner.index("[") == outer.index("[") + 2


def test_names_stay_text(out):
    collect("record", [compile_program("itt/names_odd.c")], out)
    table = ittprof("report", out).stdout
    assert "tab\\x09esc\\x1b[0m" in table and "SELECT *\\x0aFROM t" in table and "caf\\xe9.txt" in table


@pytest.mark.unsanitized  # too slow there
def test_deep_nesting(out):
    names = [f"begin 0 level {i % 50000}" for i in range(100000)]
    summary = report(play("record", out, *names, *["end"] * 100000).folder, "--tree")
    assert len(summary["tasks"]) == 50000 and summary["tree"][-1]["depth"] == 99999
    assert rows(summary)["level 0"]["total_ns"] == summary["tree"][0]["total_ns"]


def test_a_failed_export_leaves_the_earlier_file(mixed):
    earlier = mixed.folder.parent / "trace.json"
    earlier.write_text("earlier")
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)), "status": 1}
    assert (
        "File too large" in ittprof("export", mixed.folder, "--format", "json", "-o", earlier, **small).stderr
    )
    assert earlier.read_text() == "earlier" and len(list(earlier.parent.iterdir())) == 2
    assert (
        "No such file"
        in ittprof("export", mixed.folder, "--format", "json", "-o", "/no/such/file", status=1).stderr
    )


def test_what_is_no_recording_gets_one_line(tmp_path):
    shutil.copytree(TESTS / "fixtures/v1", tmp_path / "newer")
    for file in (tmp_path / "newer").iterdir():
        file.write_bytes(file.read_bytes()[:8] + b"\x63" + file.read_bytes()[9:])
    (tmp_path / "empty").mkdir()
    (tmp_path / "foreign").mkdir()
    (tmp_path / "foreign/run").write_text("#!/bin/sh\n" * 20)
    causes = {
        "missing": "No such file",
        "empty": "not an ittprof",
        "foreign": "not an ittprof",
        "foreign/run": "not an ittprof",
    }
    for command in ("report", "export"):
        for name, cause in {**causes, "newer": "version 99"}.items():
            (line,) = ittprof(command, name, status=1, cwd=tmp_path).stderr.splitlines()
            assert name in line and cause in line
        assert "no recording in this folder" in ittprof(command, status=1, cwd=tmp_path / "empty").stderr


def test_a_recording_of_version_1_still_opens():
    """It is programs/golden.c under `ittprof record`."""
    summary = report(TESTS / "fixtures/v1")
    assert {(row["kind"], row["name"]): row["count"] for row in summary["tasks"]} == {
        ("task", "work"): 2,
        ("overlapped", "work"): 1,
        ("region", "region"): 1,
        ("frame", "app"): 2,
    }
    assert summary["problems"]["messages"] == []
    log = ittprof("export", TESTS / "fixtures/v1", "--format", "text", "-o", "-").stdout
    assert log == (TESTS / "golden/v1.log").read_text()


def test_the_longest_wait_is_of_all_places_with_one_name(out):
    tracepoint, wait, end, process = 9, 183, 184, forge.Process()
    for place, length in [(101, 5), (102, 2)]:
        process.names += forge.record(tracepoint, 0, value=place, serial=place, data=b"wait")
        process.add(wait, name=place, d1=place)
        process.now += (length - 1) * 10**6
        process.add(end, d1=place)
    (row,) = report(process.write(out))["sync"]
    assert (row["waits"], row["max_wait_ns"]) == (2, 5 * 10**6)
