"""Each format in its real consumer, beside `report --json`."""

import gzip
import random
import re
import shutil
import struct
import zlib

import forge
import pytest
from consumers import (
    PERFETTO_FLOWS,
    READERS,
    SQLITE_FLOWS,
    assert_agrees,
    csv_rows,
    exported,
    otf2_print,
    pprof,
    pprof_top,
    seen_in,
    sql,
)
from support import ROOT, TESTS, collect, compile_program, export, ittprof, perfetto, play, report, rows

every_timeline = pytest.mark.parametrize("format", READERS)
ODD = [
    "</script>",
    "=1+1",
    "-2+3",
    "@sum(a1)",
    'a,"b";c',
    "esc\x1b[31m\x9b",
    "line\nbreak",
    "'); drop table span; --",
]


def write_as(process, folder, host, rank=-1, image=0):
    """Gives a forged process another host, rank or file."""
    file = process.write(folder) / f"host-{process.pid}-0.events"
    data = bytearray(file.read_bytes())
    struct.pack_into("<2i64s", data, 72, rank, 0, host.encode())
    data[12:16] = forge.check(bytes(data[16:144]))
    file.unlink()
    (folder / f"{host}-{process.pid}-{image}.events").write_bytes(data)


def forge_everything(folder):
    """Three processes with one pid, each with spans of all kinds, a counter, samples and odd names."""
    for number, (host, rank, image) in enumerate([("a", 0, 0), ("a", 0, 1), ("b", 1, 0)]):
        p = forge.Process()
        app = p.string("app", 1)
        p.begin(f"only in {number}")
        for name in ODD:
            p.begin(name)
            p.sample(p.path(name.replace(" ", "_"), p.path("main")), 1000 + number)
            p.end()
        p.begin("caf?")
        p.names = p.names.replace(b"caf?", b"caf\xe9")
        p.end()
        for i in (1, 2, 3):
            p.add(22, domain=app, name=p.string("request"), d1=i)
        p.add(40, domain=app, name=p.string("phase"), d1=9)
        p.add(90, address=64, data=b"queue lock", more=b"mutex")
        for record in (95, 97):
            p.add(record, address=64)
        p.add(53, domain=app, name=p.string("mark"))
        p.tid = 11
        p.add(110, data=b"=worker")
        p.begin("step", "lib")
        p.sample("start solve", 7000)
        for i in (2, 1):
            p.add(24, domain=app, d1=i)
            p.add(67, domain=app, name=p.string("queue"), variant=1, value=10 * i, serial=3 - i)
        p.end()
        p.add(41, domain=app, d1=9)
        p.tid = 10
        p.add(98, address=64)
        p.add(47, name=p.string("tick"))
        p.add(48, name=p.string("tick"))
        p.end()
        p.begin("never ends")
        p.sample("main", 5)
        write_as(p, folder, host, rank, image)
    return folder


@pytest.fixture
def everything(out):
    return forge_everything(out)


@every_timeline
def test_rows_and_totals_agree_and_equal_pids_stay_apart(everything, format):
    seen = assert_agrees(everything, format)
    assert set(ODD) | {"caf\ufffd"} < {name for _, _, name in seen.spans}
    owners = [[name for name in names if name.startswith("only")] for names in seen.processes.values()]
    assert sorted(owners) == [["only in 0"], ["only in 1"], ["only in 2"]]


def test_equal_pids_stay_apart_in_json_text_and_pprof(everything):
    events = export(everything)
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    owners = {event["name"]: event["pid"] for event in events if event["name"].startswith("only")}
    assert len(names) == 3 and sorted(owners.values()) == sorted(names)
    assert names[owners["only in 2"]].startswith("rank 1") and "(pid 10 on b)" in names[owners["only in 2"]]
    lines = exported(everything, "text").read_text().splitlines()
    headings = [(line, lines[i + 1]) for i, line in enumerate(lines) if "__itt_process" in line]
    assert len(headings) == 3 and "pid=10 host=b rank=1" in headings[2][0] and "only in 2" in headings[2][1]
    file = exported(everything, "pprof")
    assert pprof_top(file, "-tagfocus=host=b")["main"] == (5, 8 * 1002 + 5)
    assert pprof_top(file, "-tagfocus=process= 10$")["main"] == (5, 8 * 1000 + 5)


@pytest.mark.parametrize("format", ["perfetto", "json"])
def test_a_tid_that_is_a_pid_or_a_tid_on_another_host(out, format):
    for host, pid, tids in [("a", 10, [10, 11]), ("b", 11, [11, 10]), ("c", 10, [10, 11])]:
        p = forge.Process(pid)
        for p.tid in tids:
            p.add(110, data=f"{host}{p.tid}".encode())
            p.begin(f"{host}{p.tid}")
            p.sample("main", 1)
            p.end()
        write_as(p, out, host)
    table = perfetto(
        exported(out, format),
        "select s.name, t.name, upid, (select count(*) from perf_sample p where p.utid = t.utid)"
        " from slice s join thread_track k on k.id = track_id join thread t using (utid)",
    )
    assert len(table) == 6 and all(row[1::2] == [row[0], str(int(format == "perfetto"))] for row in table)
    assert len({(name[0], upid) for name, _, upid, _ in table}) == len({row[2] for row in table}) == 3


def perfetto_packets(data):
    """The packets of a trace, all of which must be in zlib streams of less than 512 KB."""

    def fields(data):
        at = 0
        while at < len(data):
            numbers = []
            for _ in range(2):
                size = next(i for i in range(10) if data[at + i] < 128) + 1
                numbers.append(sum((byte & 127) << 7 * i for i, byte in enumerate(data[at : at + size])))
                at += size
            yield numbers[0] >> 3, data[at : at + numbers[1]]
            at += numbers[1]

    for outer, packet in fields(data):
        ((inner, block),) = fields(packet)
        assert (outer, inner) == (1, 50) and len(block) < 500_000
        yield from (packet for _, packet in fields(zlib.decompress(block)))


def test_no_output_has_an_escape_or_a_formula(everything):
    texts = [b"".join(perfetto_packets(exported(everything, "perfetto").read_bytes()))]
    texts += [gzip.decompress(exported(everything, "pprof").read_bytes())]
    texts += [
        exported(everything, format).read_bytes()
        for format in ("sqlite", "csv", "speedscope", "json", "text")
    ]
    for text in [*texts, otf2_print(exported(everything, "otf2"), "-A").encode()]:
        assert (
            b"[31m" in text
            and b"\x1b[31m" not in text
            and b"m\xc2\x9b" not in text
            and b"caf\xe9" not in text
        )
    cells = {cell for row in csv_rows(exported(everything, "csv")) for cell in row.values()}
    assert {"'=1+1", "'=worker"} < cells and not [cell for cell in cells if cell[:1] in tuple("=+-@")]


def test_pprof(everything):
    file, summary = exported(everything, "pprof"), report(everything)
    assert pprof_top(file) == {row["name"]: (row["self_ns"], row["total_ns"]) for row in summary["functions"]}
    assert pprof_top(file, "-tagfocus=task=step") == {"solve": (21000, 21000), "start": (0, 21000)}
    assert pprof_top(file, r"-tagfocus=tasks=^\[app\] only in 1;")["main"] == (0, 8 * 1001)
    assert f"of {summary['samples']['count']} total" in pprof(file, "-top", "-sample_index=samples")


def test_a_real_metric_keeps_its_fractions(out):
    p = forge.Process()
    p.add(153, name=p.string("energy"), data=b"J", variant=1)
    for function, joules in [("cheap", 0.25), ("dear", 1.5)]:
        p.sample(function, forge.bits(joules), name=p.string("energy"), variant=forge.REAL)
    file = exported(p.write(out), "pprof", "--metric", "energy")
    assert "energy/x1e-9 J" in pprof(file, "-raw")
    assert re.findall(r"^ +1 +(\d+):", pprof(file, "-raw"), re.M) == ["250000000", "1500000000"]
    assert sql(exported(out, "sqlite"), "select function, weight from samples") == [
        ["cheap", 0.25],
        ["dear", 1.5],
    ]
    table = csv_rows(exported(out, "csv", "--metric", "energy"))
    assert [(row["name"], float(row["value"])) for row in table] == [("cheap", 0.25), ("dear", 1.5)]
    assert '"weights":[0.250000,1.500000]' in exported(out, "speedscope", "--metric", "energy").read_text()


@pytest.mark.parametrize("depth", [4096, 4097, 5000])
def test_a_stack_of_very_many_tasks_keeps_its_ends_and_its_weight(out, depth):
    p = forge.Process()
    for level in range(depth):
        p.begin(str(level))
    p.sample("main", 7)
    result = ittprof("export", p.write(out), "-f", "folded", "-o", "-")
    levels = [*range(2048), *range(depth - 2048, depth)]
    assert result.stdout == "".join(f"[app] {level};" for level in levels) + "main 7\n"
    assert ("in the middle" in result.stderr) == (depth > 4096)


FILTERS = ["--from", "20ms", "--to", "70ms", "--min-duration", "3500us", "--domains", "!lib"]


@pytest.mark.parametrize("format", ["perfetto", "sqlite", "otf2"])
def test_filters(everything, format):
    assert 3 < len(assert_agrees(everything, format, *FILTERS).spans) < len(report(everything)["tasks"])


def test_min_duration_leaves_the_longer_spans_as_they_were(everything):
    whole, kept = report(everything), report(everything, "--min-duration", "4ms")
    assert all(row["min_ns"] == row["max_ns"] for row in whole["tasks"] if not row["unfinished"])
    longer = [row for row in whole["tasks"] if row["total_ns"] >= 4_000_000 * row["count"]]
    assert kept["tasks"] == longer != whole["tasks"] and kept["task_code"] == whole["task_code"]
    begun = {event["name"] for event in export(everything, "--min-duration", "4ms") if event["ph"] in "Bb"}
    assert begun == {row["name"] for row in longer} | {"queue lock"}
    refusal = ittprof("export", everything, "-f", "text", "--min-duration", "1ms", status=2)
    assert "lists calls" in refusal.stderr


def test_samples_keep_their_task_when_its_begin_comes_late(out):
    p = forge.Process()
    p.begin("outer")
    node = p.path("main")
    p.sample(node, 1)
    p.begin("inner")
    p.end()
    p.sample(node, 2)
    p.end()
    for options in (["--from", "1500us"], ["--min-duration", "1ms"]):
        assert [(row["name"], row["self_ns"]) for row in report(p.write(out), *options)["task_code"]] == [
            ("outer", 3)
        ]


@pytest.mark.parametrize("format", ["perfetto", "otf2", pytest.param("speedscope", marks=pytest.mark.full)])
def test_spans_that_overlap_keep_their_durations(out, format):
    """Overlapped tasks at random, and tasks on one thread whose own timestamps cross and run backwards."""
    chance, lines, waiting = random.Random(1), ["clock"], []
    for i in range(300):
        lines.append(f"{i % 3} open {i + 1} request {i}")
        waiting.append(i + 1)
        while waiting and chance.random() < 0.45:
            lines.append(f"close {waiting.pop(chance.randrange(len(waiting)))}")
        begin = chance.randrange(10**6)
        lines += [f"begin_at {begin} kernel {i}", f"begin_at {begin + 5} part {i}"]
        lines += [f"end_at {begin + 50}", f"end_at {begin + chance.randrange(50, 50000)}"]
    assert len(assert_agrees(play("record", out, *lines).folder, format).spans) == 900


def test_a_task_that_ends_before_its_child_is_drawn_longer_and_says_so(out):
    play("record", out, "clock", "begin_at 100 outer", "begin_at 150 inner", "end_at 300", "end_at 200")
    assert "1 tasks are dated" in ittprof("export", out, "-o", out / "trace").stderr
    assert perfetto(out / "trace", "select name, dur from slice") == [["outer", "200"], ["inner", "150"]]
    assert sql(exported(out, "sqlite"), "select name, duration_ns from spans") == [
        ["outer", 100],
        ["inner", 150],
    ]


def test_perfetto_names_things_and_reuses_lanes(everything):
    table = perfetto(
        exported(everything, "perfetto", "--rank", "1"),
        "select p.name, t.name from thread t join process p using (upid) where t.name = '=worker'",
        "select t.name, count(distinct t.id), count(*) from slice join track t on t.id = track_id"
        " where t.name is not null group by 1",
        "select s.name, p.name from slice s join slice p on p.id = s.parent_id where s.name glob 'wait*'",
        "select s.name from slice s where extract_arg(arg_set_id, 'debug.unfinished') order by 1",
        "select s.name from perf_sample p join thread_track k using (utid) join slice s on s.track_id = k.id"
        " and p.ts between s.ts and s.ts + s.dur where s.category = 'lib'",
    )
    assert table == [
        ["rank 1:  (pid 10 on b)", "=worker"],
        *(["app overlapped tasks", "3", "3"], ["app regions", "1", "1"]),
        *(["thread 10: events", "1", "1"], ["thread 10: holds", "1", "1"]),
        ["wait on mutex: queue lock", "only in 2"],
        *(["never ends"], ["request"], ["step"]),
    ]


def scenario(out, name):
    return collect("record", [compile_program("api.c"), name], out).folder


def test_flows(out):
    arrows = [
        ["parent", "near child"],
        ["parent", "far child"],
        ["far child", "dependent"],
        ["near child", "dependent"],
    ]
    assert sorted(perfetto(exported(scenario(out, "flows"), "perfetto"), PERFETTO_FLOWS)) == sorted(
        2 * arrows
    )
    assert sorted(sql(exported(out, "sqlite"), SQLITE_FLOWS)) == sorted(2 * arrows)


def test_flows_from_a_marker_and_from_a_parent_that_is_announced_late(out):
    p = forge.Process()
    app = p.string("app", 1)
    p.add(53, domain=app, name=p.string("signal"), d1=1)
    p.add(22, domain=app, name=p.string("request"), d1=2, o1=1)
    p.tid = 11
    p.add(16, domain=app, name=p.string("child"), d1=3, o1=2)
    p.end()
    p.add(24, domain=app, d1=2)
    assert perfetto(exported(p.write(out), "perfetto"), PERFETTO_FLOWS) == [
        ["flow", "request"],
        ["request", "child"],
    ]
    assert sql(exported(out, "sqlite"), SQLITE_FLOWS) == [["signal", "request"], ["request", "child"]]
    assert sql(exported(out, "sqlite", "--min-duration", "1us"), SQLITE_FLOWS) == [["request", "child"]]


def test_metadata(out):
    expected = [["2x2", 3], ["8x8", 2], ["from afar", 1]]
    shapes = (
        "select extract_arg(arg_set_id, 'debug.shape'), count(*) from slice where name = 'layer' group by 1"
    )
    version = "select extract_arg(arg_set_id, 'debug.value') from slice where name = 'version'"
    table = perfetto(exported(scenario(out, "metadata"), "perfetto"), shapes, version)
    assert table == [[shape, str(count)] for shape, count in expected] + [["1.2"]]
    file = exported(out, "sqlite")
    assert sql(file, "select value, count(*) from metadata where key = 'shape' group by 1") == expected
    assert sql(file, "select value from note where name = 'version'") == [["1.2"]]
    assert otf2_print(exported(out, "otf2")).count('STRING; "2x2"') == 3
    values = [row["value"] for row in csv_rows(exported(out, "csv")) if row["name"] == "layer"]
    assert values[0] == "shape=2x2 | metadata=kind=[even] step=0 0.5%"


@pytest.mark.parametrize("format", ["perfetto", "otf2", "sqlite", "csv"])
def test_counters_of_every_type(out, format):
    collect("record", [compile_program("itt/counter_types.c")], out)
    counters = seen_in(out, format).counters
    expected = {row["name"]: row["last"] for row in report(out)["counters"] if row["last"] is not None}
    assert len(expected) >= 8 and {name: counters[name][-1] for name in expected} == pytest.approx(
        expected, 1e-5
    )


def test_units_and_notes(out):
    shutil.copytree(TESTS / "fixtures/v1", out)
    table = perfetto(
        exported(out, "perfetto"),
        "select name from counter_track",
        "select extract_arg(arg_set_id, 'debug.value') from slice where name = 'bins' limit 1",
    )
    assert table == [
        ["[app] queue (jobs)"],
        ["histogram_name=bins length=2 x_data[]=1;2; y_data[]=0.500000;4.000000;"],
    ]
    assert 'Unit: "jobs"' in otf2_print(exported(out, "otf2"), "-G")
    file = exported(out, "sqlite")
    assert sql(file, "select unit from counter") == [["jobs"]]
    assert sql(file, "select kind, count(*) from note group by 1") == [["control", 5], ["histogram", 2]]


@pytest.mark.timely
@pytest.mark.parametrize("format", [pytest.param("perfetto", marks=pytest.mark.full), "sqlite"])
def test_a_sampled_program(out, format):
    collect("record", [compile_program("profile/split.c"), 0.2], out)
    assert assert_agrees(out, format).functions


def test_the_queries_in_the_manual(everything):
    manual, file = (ROOT / "docs/exports.md").read_text(), exported(everything, "sqlite")
    queries = re.findall(r"```sql\n(.*?)```", manual, re.S)
    answers = [sql(file, query) for query in queries]
    assert len(answers) >= 5 and all(answers)
    tasks = sorted(
        [row["name"], row["count"], row["total_ns"], row["self_ns"]]
        for row in rows(report(everything)).values()
    )
    assert sorted(row[2:] for row in answers[0]) == sorted(row[1:] for row in tasks)
    documented = dict(
        re.findall(r"^\| `(\w+)` \|[^|]*\| (`.*) \|$", manual.split("## SQLite")[1].split("\n## ")[0], re.M)
    )
    for (table,) in sql(file, "select name from sqlite_schema"):
        columns = [row[1] for row in sql(file, f"pragma table_info({table})")]
        assert [name for name in columns if f"`{name}`" not in documented[table]] == []
