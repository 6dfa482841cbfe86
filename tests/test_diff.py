"""`ittprof diff`: on forged recordings, where every duration is chosen, and on real runs."""

import itertools
import random
import re
import shutil
import statistics
import struct
import subprocess
import sys

import pytest
from forge import ADDITION, REAL, UNSAMPLED, Process, bits, lose, record
from support import (
    LINK,
    TESTS,
    collect,
    compile_program,
    ittprof,
    report,
    start,
    strict_json,
    tell,
)

MS = 1_000_000
SAMPLE = 4 * MS
SYNCHRONOUS = 8


class Run(Process):
    def __init__(self, sampled=False, preemptions=None):
        super().__init__()
        self.preemptions, self.calls = preemptions, {}
        if sampled:
            self.add(155, value=250, data=b"timer")

    def call(self, path):
        if path not in self.calls:
            self.calls[path] = self.path(path)
        return self.calls[path]

    def work(self, path, ms):
        for _ in range(round(ms * MS / SAMPLE)):
            self.sample(self.call(path), SAMPLE)
            self.now -= MS
        return self

    def unsampled(self, ms):
        self.sample(UNSAMPLED, ms * MS, variant=ADDITION)
        return self

    def tasks(self, name, *durations, cpu=0, function="main work"):
        """In milliseconds. `name` may be the number of a tracepoint."""
        for ms in durations:
            self.add(
                16, domain=self.string("app", 1), name=self.string(name) if isinstance(name, str) else name
            )
            self.work(function, cpu)
            self.now += round(ms * MS) - MS
            self.end()
        return self

    def site(self, name, file, line, id, ms):
        self.ids["site", id] = number = len(self.ids) + 1
        self.names += record(
            9, 0, value=number, serial=id, address=line, data=name.encode(), more=file.encode()
        )
        return self.tasks(number, *[ms] * 10)

    def weigh(self, path, *weights, metric="bytes"):
        self.add(153, name=self.string(metric), data=b"bytes")
        for weight in weights:
            self.sample(self.call(path), weight, name=self.string(metric), variant=SYNCHRONOUS)
        return self

    def write(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        super().write(folder)
        if self.preemptions is not None:
            with open(folder / "run", "ab") as file:
                file.write(struct.pack("<2I", self.preemptions, ~self.preemptions & 0xFFFFFFFF))
        return folder


def diff(old, new, *options, status=0):
    result = ittprof("diff", old, new, "--json", *options, status=status)
    return {**strict_json(result.stdout), "stderr": result.stderr}


@pytest.fixture
def compare(tmp_path):
    return lambda old, new, *options, **keys: diff(
        old.write(tmp_path / "old"), new.write(tmp_path / "new"), *options, **keys
    )


def verdicts(result, table="tasks"):
    return {row["name"]: row["verdict"] for row in result[table]}


GATE = ("--fail-above", "10")


def test_every_verdict_and_its_order(compare, tmp_path):
    old = Run().tasks("same", *[9] * 99).tasks("up", *[10] * 20).tasks("down", *[30] * 20).tasks("gone", 7)
    new = (
        Run().tasks("fresh", 50).tasks("down", *[15] * 20).tasks("up", *[12] * 20).tasks("same", *[9.2] * 99)
    )
    result = compare(old, new)
    assert [
        (row["name"], row["verdict"], row["change_ns"], row["change_percent"]) for row in result["tasks"]
    ] == [
        ("down", "faster", -300 * MS, -50),
        ("fresh", "appeared", 50 * MS, None),
        ("up", "slower", 40 * MS, 20),
        ("gone", "vanished", -7 * MS, -100),
        ("same", "noise", 19_800_000, 2.22),
    ]
    assert result["tasks"][1]["old"] is None and result["tasks"][3]["new"] is None
    assert result["tasks"][2]["noise_ns"] == 15 * MS and "gate" not in result
    assert result["all_tasks"]["change_ns"] == sum(row["change_ns"] for row in result["tasks"])
    table = ittprof("diff", tmp_path / "old", tmp_path / "new").stdout
    assert re.search(r"200 ms +240 ms +\+20\.0% +15\.0 ms +slower +20 +\[app\] up\n", table)
    assert re.search(r" - +50\.0 ms +- +- +appeared +1 +\[app\] fresh\n", table)
    assert "and 3 more" in ittprof("diff", tmp_path / "old", tmp_path / "new", "--top", "2").stdout


@pytest.mark.parametrize("parts,student", [(5, 4.604), (6, 4.032), (7, 3.707), (8, 3.499), (10, 3.250)])
def test_the_noise_is_students_interval(compare, parts, student):
    """The limits are from a printed table, for 1% on both sides."""
    before, after = [100] * parts, [100 + 30 * (-1) ** i + i for i in range(parts)]
    (row,) = compare(Run().tasks("a", *before), Run().tasks("a", *after))["tasks"]
    assert row["noise_ns"] == pytest.approx(student * statistics.stdev(after) * parts**0.5 * MS, rel=1e-3)


def test_the_noise_of_samples_is_that_of_a_count(compare):
    """Two rows count, this and the sum, and 2.807 is the normal limit for 0.5%."""
    result = compare(Run(True).work("main f", 400), Run(True).work("main f", 1200))
    assert result["functions"][0]["noise_ns"] == pytest.approx(2.807 * 400**0.5 * SAMPLE, rel=1e-3)


def drifting(rng, count, factor=1):
    """Skewed durations, each much like the one before, with a few stalls."""
    level = 0
    for _ in range(count):
        level = 0.8 * level + rng.gauss(0, 0.1)
        yield factor * 0.5 * rng.lognormvariate(level, 0.2) + (rng.random() < 0.01) * rng.uniform(3, 12)


def test_chance_does_not_fail_the_gate_and_a_loss_does(tmp_path):
    rng, folders = random.Random(1), []
    for index, factor in enumerate([1] * 8 + [2]):
        forged = Run()
        for name in range(12):
            forged.tasks(f"task {name}", *drifting(rng, 400, factor if name == 3 else 1))
        folders.append(forged.write(tmp_path / str(index)))
    *same, slower = folders
    for old, new in itertools.permutations(same, 2):
        diff(old, new, "--fail-above", "0")
    for old in same:
        result = diff(old, slower, *GATE, status=1)
        assert [row["name"] for row in result["tasks"] if row["fails"]] == ["task 3"]


def test_a_pattern_that_both_runs_share_is_no_noise(compare):
    shape = [100, 20, *[1] * 50, *[8] * 48]
    result = compare(Run().tasks("a", *shape), Run().tasks("a", *(ms + 1 for ms in shape)))
    assert verdicts(result) == {"a": "slower"}


@pytest.mark.parametrize("limit,status", [("0", 1), ("19.9%", 1), ("20", 0), ("1e3", 0), ("25 %", 0)])
def test_the_limit(compare, limit, status):
    result = compare(
        Run().tasks("a", *[10] * 50), Run().tasks("a", *[12] * 50), "--fail-above", limit, status=status
    )
    assert result["gate"]["passed"] == (not status) and result["tasks"][0]["fails"] == bool(status)
    assert ("task [app] a: +20.0%" in result["stderr"]) == bool(status)


def test_more_calls_are_a_loss_and_a_gain_is_none(compare):
    few, many = Run().tasks("a", *[0.5] * 100), Run().tasks("a", *[0.5] * 300)
    assert compare(few, many, *GATE, status=1)["tasks"][0]["change_percent"] == 200
    assert verdicts(compare(many, few, *GATE)) == {"a": "faster"}


def test_new_tasks_count_through_the_sum(compare):
    def program():
        return Run().tasks("a", *[10] * 50)

    renamed = compare(program().tasks("b", 300), program().tasks("c", 300), *GATE)
    assert verdicts(renamed) == {"a": "noise", "b": "vanished", "c": "appeared"}
    added = compare(program(), program().tasks("c", 300), *GATE, status=1)
    assert added["all_tasks"]["fails"] and added["gate"]["failures"] == 1


@pytest.mark.parametrize(
    "preemptions,old,new,verdict",
    [
        (500, (20, 20, 20), (20, 45, 20), "unsure"),  # count, milliseconds of each, and of CPU time in each
        (None, (20, 20, 20), (20, 45, 20), "unsure"),
        (100, (20, 20, 20), (20, 400, 20), "unsure"),
        (3, (20, 20, 20), (20, 45, 20), "slower"),
        (500, (20, 20, 20), (20, 45, 44), "slower"),
        (500, (20, 60, 20), (20, 120, 40), "slower"),
        (500, (20, 20, 0), (20, 45, 0), "slower"),
        (9, (60, 6, 0), (60, 9, 0), "unsure"),  # woken late
        (500, (400, 0.2, 0), (400, 0.4, 0), "slower"),
        (500, (1, 200, 200), (1, 500, 200), "unsure"),
        (500, (1, 40, 40), (1, 80, 80), "slower"),
        (500, (1, 200, 0), (1, 500, 0), "slower"),
        (0, (1, 200, 0), (1, 255, 0), "noise"),
    ],
)
def test_a_busy_machine_is_told_from_a_slow_program(compare, preemptions, old, new, verdict):
    runs = [Run(True, preemptions).tasks("a", *[ms] * count, cpu=cpu) for count, ms, cpu in (old, new)]
    result = compare(*runs, *GATE, status=int(verdict == "slower"))
    assert verdicts(result) == {"a": verdict}
    assert ("busy machine" in result["stderr"]) == (verdict == "unsure")


def test_a_loss_fails_the_gate_though_a_busy_machine_let_few_samples_through(compare):
    old, new = Run(True, 60).tasks("a", *[5] * 60).unsampled(88), Run(True, 280).tasks("a", *[50] * 60)
    new.unsampled(46).sample("main work", 342 * MS)
    assert compare(old, new, *GATE, status=1)["all_functions"]["fails"]


@pytest.mark.parametrize("old_ms", [6, 24, 70])
def test_cpu_time_that_only_one_run_got_samples_of_is_no_loss(compare, old_ms):
    old = Run(True, 280).tasks("a", *[old_ms] * 60).unsampled(480)
    assert verdicts(compare(old, Run(True, 280).tasks("a", *[90] * 60, cpu=8), *GATE)) == {"a": "unsure"}


def test_spans_without_samples_do_not_pass_for_sleeping(compare):
    old, new = (Run(True, 280).tasks("a", *[ms] * 60).unsampled(360) for ms in (24, 54))
    assert verdicts(compare(old, new, *GATE)) == {"a": "unsure"}


def test_unsampled_time_may_be_spinning(compare):
    old = Run(True).work("main a", 400).work("main sched_yield", 100)
    new = Run(True).work("main a", 400).unsampled(2000)
    assert compare(old, new, *GATE)["all_functions"]["verdict"] == "unsure"


def test_sleeping_longer_is_told_from_waking_late(compare):
    def program(preemptions, quickest, usual):
        return Run(True, preemptions).tasks("a", quickest, *[usual] * 59).unsampled(20)

    assert verdicts(compare(program(0, 6, 6), program(0, 6, 8), *GATE)) == {"a": "unsure"}
    assert verdicts(compare(program(0, 6, 6), program(0, 8, 8), *GATE, status=1)) == {"a": "slower"}
    assert verdicts(compare(program(0, 6, 6), program(50, 20, 30), *GATE, status=1)) == {"a": "slower"}
    assert "busy machine" in compare(program(0, 6, 6), program(50, 20, 30), "--fail-above", "200")["stderr"]


def test_short_spans_that_were_all_preempted_prove_nothing(compare):
    old, new = (Run(True, 300).tasks("a", 1, *[ms] * 99).work("main work", 100) for ms in (1, 2))
    assert verdicts(compare(old, new, *GATE)) == {"a": "unsure"}


def test_the_gate_leaves_out_stalls_on_top_of_a_loss(compare):
    old, new = (Run(True, 500).tasks("a", *[ms] * 200, cpu=cpu) for ms, cpu in ((20, 20), (90, 28)))
    assert verdicts(compare(old, new, "--fail-above", "35", status=1)) == {"a": "slower"}
    assert "busy machine" in compare(old, new, "--fail-above", "45")["stderr"]


def test_samples_that_fell_in_step_with_the_ticks_prove_nothing(compare):
    """As for oneDNN on a full machine: the quick spans are alike, and one run's samples missed them."""
    old = Run(True, 900).tasks("a", *[0.6, 0.6, 16] * 33).work("main sched_yield", 900)
    new = Run(True, 900).work("main sched_yield", 900)
    for step in range(33):
        new.tasks("a", 0.6, 0.6).tasks("a", 22, cpu=3 * (step % 2))
    assert verdicts(compare(old, new, *GATE)) == {"a": "unsure"}


def test_one_delay_of_many_open_spans_is_one_delay(compare):
    def threads(ms):
        forged = Run(preemptions=0)
        for forged.tid in range(20, 60):
            forged.now = 0
            forged.tasks("a", ms)
        return forged

    assert verdicts(compare(threads(2), threads(5), *GATE)) == {"a": "noise"}
    assert verdicts(compare(threads(2), threads(9), *GATE, status=1)) == {"a": "slower"}


def test_one_long_call_shows_by_its_cpu_time(compare):
    def program(cpu):
        return Run(True).tasks("a", *[4] * 50, cpu=4).tasks("a", 1000, cpu=cpu)

    old = Run(True).tasks("a", *[4] * 51, cpu=4)
    assert verdicts(compare(old, program(1000), *GATE, status=1)) == {"a": "slower"}
    assert verdicts(compare(old, program(4), *GATE)) == {"a": "noise"}


def test_functions(compare):
    old = Run(True).work("main same", 800).work("main up", 400).work("main gone", 200).work("main rare", 8)
    new = Run(True).work("main same", 840).work("main up", 1200).work("main fresh", 200)
    result = compare(old, new, *GATE, status=1)
    assert verdicts(result, "functions") == {
        "up": "slower",
        "fresh": "appeared",
        "gone": "vanished",
        "same": "noise",
        "rare": "noise",
        "main": "noise",
    }
    assert result["functions"][0]["new"] == {"self_ns": 1200 * MS, "total_ns": 1200 * MS}
    assert result["all_functions"]["change_ns"] == 832 * MS and "function up: +200%" in result["stderr"]


def test_cpu_time_that_moves_or_spins_fails_nothing(compare):
    def program(first, second, spin):
        return Run(True).work("main a", first).work("main b", second).work("main sched_yield", spin)

    moved = compare(program(400, 1200, 0), program(1200, 400, 0), *GATE)
    assert verdicts(moved, "functions") == {"a": "slower", "b": "faster", "main": "noise"}
    spun = compare(program(400, 400, 100), program(400, 400, 2000), *GATE)
    assert verdicts(spun, "functions")["sched_yield"] == spun["all_functions"]["verdict"] == "unsure"


def test_a_metric_of_the_program(compare, tmp_path):
    old = Run().weigh("main exact", *[100] * 10).weigh("main less", 5000).tasks("a", *[10] * 9)
    new = Run().weigh("main exact", *[102] * 10).weigh("main less", 2500).tasks("a", *[90] * 9)
    result = compare(old, new, "--metric", "bytes", "--fail-above", "1", status=1)
    assert verdicts(result, "functions") == {"less": "less", "exact": "more", "main": "noise"}
    assert (result["metric"], result["functions"][1]["change"], result["gate"]["failures"]) == (
        "bytes",
        20,
        1,
    )
    assert "4.88 KiB" in ittprof("diff", tmp_path / "old", tmp_path / "new", "--metric", "bytes").stdout
    compare(old, new, "--metric", "bytes", "--fail-above", "3")
    varied = Run().weigh("main exact", *[30, 190] * 5)
    assert verdicts(compare(old, varied, "--metric", "bytes", *GATE), "functions")["exact"] == "noise"
    error = ittprof("diff", tmp_path / "old", Run().write(tmp_path / "new"), "--metric", "bytes", status=1)
    assert "new has no metric 'bytes'" in error.stderr and not error.stdout


def test_a_metric_with_fractions_below_zero(compare):
    runs = [Run(), Run()]
    for forged, weight in zip(runs, (-1.5, -0.5)):
        forged.sample("main", bits(weight), name=forged.string("gain"), variant=REAL)
    (row,) = compare(*runs, "--metric", "gain")["functions"]
    assert (row["verdict"], row["change"], row["change_percent"]) == ("more", 1, 66.67)


def test_tracepoints_match_when_lines_move(compare, tmp_path):
    old, new = Run(), Run()
    old.site("k", "/a/x.c", 10, 1, 10).site("k", "/a/x.c", 20, 2, 20).site("k", "/a/x.c", 30, 3, 30)
    new.site("k", "/a/x.c", 35, 13, 60).site("k", "/a/x.c", 20, 2, 20).site("k", "/a/x.c", 12, 11, 10)
    old.site("k", "/a/y.c", 5, 4, 40).site("k", "/a/z.c", 5, 5, 50).site("other", "/a/x.c", 50, 6, 5)
    new.site("k", "/b/y.c", 6, 2**64 - 1, 40).site("k", "/a/w.c", 5, 15, 50)
    result = compare(old, new)
    ids = {
        tuple(row[side] and int(row[side]["id"], 16) for side in ("old", "new")): row
        for row in result["tasks"]
    }
    assert set(ids) == {(1, 11), (2, 2), (3, 13), (4, 2**64 - 1), (5, None), (None, 15), (6, None)}
    moved = ids[3, 13]
    assert (moved["verdict"], moved["file"], moved["line"], moved["old"]["line"]) == (
        "slower",
        "/a/x.c",
        35,
        30,
    )
    assert "[app] k at x.c:35\n" in ittprof("diff", tmp_path / "old", tmp_path / "new").stdout
    assert "[app] k at y.c:6\n" in ittprof("report", tmp_path / "new").stdout
    assert ("0xffffffffffffffff", "/b/y.c", 6) in [
        (r["id"], r["file"], r["line"]) for r in report(tmp_path / "new")["tasks"]
    ]


def test_openmp_regions_match_when_lines_move(compare):
    runs = [Run(), Run()]
    for forged, line in zip(runs, (9, 14)):
        for construct in (f"parallel:2@/a/x.c:{line}:1", f"barrier@/a/x.c:{line}"):
            for kind in (42, 43):
                forged.add(kind, domain=forged.string(f"main$omp${construct}", 1))
    assert verdicts(compare(*runs)) == {"main (x.c:14)": "noise", "up to barrier in main (x.c:14)": "noise"}


def test_waits_are_shown_and_fail_nothing(compare):
    runs = [Run().tasks("a", 1), Run().tasks("a", 1)]
    for forged, base, ms in zip(runs, (0x1000, 0x9000), (10, 30)):
        for address in range(base, base + 80, 8):
            forged.add(95, address=address)
            forged.now += (ms - 1) * MS
            forged.add(97, address=address)
    assert verdicts(compare(*runs, *GATE)) == {"[unnamed]": "slower", "a": "noise"}


def damage(folder):
    (file,) = folder.glob("*.events")
    file.write_bytes(file.read_bytes()[:-200])


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize(
    "spoil,cause",
    [
        (damage, "is damaged"),
        (lambda folder: lose(folder, "events", 7), "lost events"),
        (lambda folder: lose(folder, "samples", 7), "lost samples"),
        (lambda folder: (folder / "run").unlink(), "is damaged"),
    ],
)
def test_the_gate_refuses_what_is_not_whole(tmp_path, side, spoil, cause):
    old, new = (Run().tasks("a", *[10] * 99).write(tmp_path / name) for name in ("old", "new"))
    diff(old, new, *GATE)
    spoil(tmp_path / side)
    result = diff(old, new, "--fail-above", "1000", status=1)
    assert result["gate"] == {
        "percent": 1000,
        "passed": False,
        "failures": 0,
        "refusal": f"{tmp_path / side} {cause}",
    }
    assert result["gate"]["refusal"] in result["stderr"]
    assert str(tmp_path / side) in ittprof("diff", old, new).stdout.split("Notes")[1]


def test_the_gate_refuses_a_full_or_a_running_recording(tmp_path):
    program, whole = compile_program("steps.c"), tmp_path / "whole"
    collect("record", [program, 1, 0, 0], whole)
    ittprof("record", "-o", tmp_path / "full", "--max-size", "1k", "--", program, 1, 0, 0)
    assert "lost events" in diff(whole, tmp_path / "full", *GATE, status=1)["stderr"]
    with start("record", [compile_program("player.c")], tmp_path / "live") as player:
        tell(player, "begin 0 step", "end")
        assert "still being recorded" in diff(whole, tmp_path / "live", *GATE, status=1)["stderr"]


def test_the_gate_refuses_to_compare_nothing(compare):
    some = Run(True).tasks("a", 100, cpu=100)
    assert "has no tasks" in compare(some, Run(True).work("main work", 100), *GATE, status=1)["stderr"]
    assert "in common" in compare(some, Run().tasks("b", 100), *GATE, status=1)["stderr"]
    assert "in common" in compare(some, some, "--task", "mistyped", *GATE, status=1)["stderr"]
    assert compare(some, Run().tasks("a", 100), *GATE)["all_functions"] is None


@pytest.mark.parametrize(
    "arguments,status,cause",
    [
        ("", 2, "two recordings"),
        ("v1", 2, "two recordings"),
        ("v1 v1 v1", 2, "two recordings"),
        *(
            (f"v1 v1 --fail-above={text}", 2, "a percentage")
            for text in ("", "lots", "-1", "nan", "inf", "5x")
        ),
        ("v1 missing", 1, "missing: No such file"),
        ("missing v1", 1, "missing: No such file"),
    ],
)
def test_mistakes(arguments, status, cause):
    (line,) = ittprof("diff", *arguments.split(), status=status, cwd=TESTS / "fixtures").stderr.splitlines()
    assert cause in line


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Identical runs, and one that computes so much more that no load can hide it."""
    folder = tmp_path_factory.mktemp("real")
    for name, units in {**{f"same {i}": 1 for i in range(4)}, "computes": 24}.items():
        ittprof("record", "-o", folder / name, "--", compile_program("steps.c"), 30, units, 0)
    yield folder
    shutil.rmtree(folder)


# Two runs of a few milliseconds differ by some tens of percent on a virtual machine.
WIDE_GATE = ("--fail-above", "50")


@pytest.mark.timely
def test_identical_runs_pass(real):
    for old, new in itertools.permutations(real.glob("same*"), 2):
        diff(old, new, *WIDE_GATE)


@pytest.mark.timely
def test_real_losses_fail(real):
    result = diff(real / "same 0", real / "computes", *WIDE_GATE, status=1)
    (step,) = (row for row in result["tasks"] if row["name"] == "step")
    assert result["all_functions"]["fails"]
    assert verdicts(result, "functions")["compute"] in ("slower", "appeared")  # the old run has few samples
    # A busy machine may have kept the old run waiting for as long as the new one computes.
    assert step["verdict"] == "slower" or step["change_ns"] <= step["noise_ns"]
    diff(real / "same 0", real / "computes", "--task", "steady", *WIDE_GATE)


@pytest.mark.timely
def test_really_sleeping_longer_fails(tmp_path):
    for name, ms in (("old", 60), ("new", 260)):
        ittprof("record", "-o", tmp_path / name, "--", compile_program("steps.c"), 10, 0, ms)
    assert verdicts(diff(tmp_path / "old", tmp_path / "new", *GATE, status=1))["step"] == "slower"


@pytest.mark.parametrize(
    "filters", ["", "--task step", "--from 20ms --to 60ms", "--min-duration 1ms", "--domains !app"]
)
def test_each_side_is_its_report(real, filters):
    result = diff(real / "same 0", real / "computes", *filters.split())
    for side, name in (("old", "same 0"), ("new", "computes")):
        summary = report(real / name, *filters.split())
        for table, keys in (
            ("tasks", ("count", "total_ns", "self_ns")),
            ("functions", ("self_ns", "total_ns")),
        ):
            found = sorted(
                (row["name"], *(row[side][key] for key in keys)) for row in result[table] if row[side]
            )
            assert found == sorted((row["name"], *(row[key] for key in keys)) for row in summary[table])


def test_real_tracepoints_match_after_an_edit(tmp_path):
    for name, flags in (("old", []), ("new", ["-DEDITED"])):
        collect("record", [compile_program("edited.c", *flags, *LINK, itt=None)], tmp_path / name)
    result = diff(tmp_path / "old", tmp_path / "new")
    sides = sorted((row["old"]["line"], row["old"], row["new"]) for row in result["tasks"])
    assert [(old["count"], new["count"], old["id"] == new["id"]) for _, old, new in sides] == [
        (1, 1, True),
        (2, 2, False),
        (3, 3, False),
    ]


@pytest.mark.unsanitized  # they bring their own allocators
@pytest.mark.parametrize("option", ["--memory", "--memory=all"])
def test_real_allocations(tmp_path, option):
    for name, count in (("old", 100), ("same", 100), ("more", 300)):
        script = f"kept = [bytes(1000 + i % 9000) for i in range({count}_00)]"
        ittprof(
            "record",
            "-o",
            tmp_path / name,
            option,
            "--",
            sys.executable,
            "-Sc",
            script,
            env={"PYTHONHASHSEED": 0, "PYTHONMALLOC": "malloc"},
        )
    for metric in ("allocated", "allocations", "peak", "leaked", "touched"):
        diff(tmp_path / "old", tmp_path / "same", "--metric", metric, *GATE)
    result = diff(tmp_path / "old", tmp_path / "more", "--metric", "allocated", *GATE, status=1)
    assert result["functions"][0]["verdict"] == "more"
    assert (result["functions"][0]["noise"] == 0) == (option == "--memory=all")


def test_record_stores_its_preemptions(real):
    count, inverse = struct.unpack("<2I", (real / "computes/run").read_bytes()[88:])
    assert count + inverse == 0xFFFFFFFF


@pytest.mark.timely
@pytest.mark.parametrize("options", [[], ["--no-sample"]])
def test_a_run_beside_other_programs_passes(tmp_path, options):
    """They share one core with it."""
    pin = ["taskset", "-c", re.search(r"Cpus_allowed_list:\s*(\d+)", open("/proc/self/status").read())[1]]
    command = [*pin, compile_program("steps.c"), 20, 10, 0]
    ittprof("record", "-o", tmp_path / "alone", *options, "--", *command)
    others = [subprocess.Popen([*pin, "sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        ittprof("record", "-o", tmp_path / "crowded", *options, "--", *command)
    finally:
        for other in others:
            other.kill()
            other.wait()
    diff(tmp_path / "alone", tmp_path / "crowded", *WIDE_GATE)
