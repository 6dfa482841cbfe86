"""The tracepoints of ittprof.h. The program checks what the calls return, and these tests the recording."""

import re

import pytest
from support import LINK, ROOT, TESTS, compile_program, counts, export, ittprof, report, run


@pytest.fixture
def program():
    return compile_program("subscriber/tracepoints.c", *LINK)


@pytest.fixture
def record(program, out):
    return lambda *words, to=out, options=(): ittprof(
        "record", "-o", to, *options, program, *words
    ).stdout.split()


def test_without_a_recording_nothing_happens(program, tmp_path):
    result = run([program, "inactive"], cwd=tmp_path)
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_each_part_of_a_site_tells_it_apart_and_ids_are_the_same_in_every_run(record, out, tmp_path):
    ids = record("sites")
    assert len(set(ids)) == 11 and ids == record("sites", to=tmp_path / "again")
    rows = sorted(report(out)["tasks"], key=lambda row: row["count"])
    assert [(row["id"], row["count"]) for row in rows] == [(id, i + 1) for i, id in enumerate(ids)]
    places = [(row["name"], row["file"], row["line"]) for row in rows]
    assert places[:3] == [("solve", "a.c", 10), ("solve", "b.c", 10), ("solve", "a.c", 11)]
    assert places[8:10] == [("solve", "", 0), ("", "a.c", 10)] and re.fullmatch("0x[0-9a-f]+", places[10][0])
    assert re.search(r"\[tracepoint\] solve.* b\.c:10", ittprof("report", out).stdout)
    begins = [event["args"] for event in export(out) if event["ph"] == "B"]
    assert {args["tracepoint"] for args in begins} == set(ids)
    assert (begins[1]["file"], begins[1]["line"]) == ("b.c", 10)


def test_sites_whose_hashes_collide_stay_apart(record, out, tmp_path):
    ids = record("collide", 0)
    assert ids[0] != ids[1] and ids[2:] == ids[:2]
    assert record("collide", 1, to=tmp_path / "reversed") == ids, "the first to come gets the first ID"
    assert {row["id"]: row["count"] for row in report(out)["tasks"]} == {ids[0]: 2, ids[1]: 4}


def test_they_nest_with_itt_tasks_and_know_their_line(record, out):
    record("nested")
    summary = report(out, "--task", "middle")
    assert counts(summary) == {"middle": 3, "inner": 6} and counts(report(out))["outer"] == 3
    inner = next(row for row in summary["tasks"] if row["name"] == "inner")
    source = (TESTS / "programs/subscriber/tracepoints.c").read_text().splitlines()
    assert inner["file"].endswith("tracepoints.c") and '"inner"' in source[inner["line"] - 1]


def test_domains_can_leave_them_out(record, out):
    record("nested", options=["--domains", "!tracepoint"])
    assert counts(report(out)) == {"middle": 3} and report(out)["problems"]["stray_ends"] == 0


def test_processes_share_a_row(record, out):
    record("forked")
    assert sorted((row["name"], row["line"], row["count"]) for row in report(out)["tasks"]) == [
        ("early", 1, 2),
        ("late", 2, 2),
    ]


def test_threads_that_race_to_make_a_site_get_one(record, out):
    record("racing", 5000)
    assert sorted((row["line"], row["count"]) for row in report(out)["tasks"]) == [
        (line, 4) for line in range(1, 5001)
    ]


def test_a_visit_takes_the_compact_records(record, out):
    record("hot", 1000000, options=["--no-sample"])
    assert counts(report(out)) == {"hot": 1000000}
    assert sum(file.stat().st_size for file in out.iterdir()) < 9 * 1000000


@pytest.mark.parametrize("name", ["solve.c", "solve.cpp"])
def test_the_example_of_the_manual(name, out, tmp_path):
    manual = (ROOT / "docs/xpti.md").read_text()
    (tmp_path / name).write_text(re.search(r"```c\n(.*?)```", manual, re.S)[1])
    ittprof(
        "record",
        "-o",
        out,
        compile_program(tmp_path / name, *LINK, "-Wall", "-Wpedantic", "-Werror", itt=None),
    )
    assert counts(report(out)) == {"solve": 10}
