"""The programs of programs/itt about what the API means. Each states its right result at the top."""

import pytest
from support import PLUGIN, collect, compile_program, counts, rows


def case(name, mode, out, *arguments, **options):
    return collect(mode, [compile_program(f"itt/{name}.c"), *arguments], out, **options)


def numbers(text):
    return [float(number) for number in text.split(";")[:-1]]


def test_static_parts_of_different_ages(mode, out):
    plugins = [
        compile_program("itt/static_parts.c", "-DPLUGIN", *PLUGIN, itt=itt)
        for itt in ("ittapi", "old-ittapi")
    ]
    trace = case("static_parts", mode, out, *plugins)
    assert len(trace.files) == 1
    assert trace.domains == {"app"}
    assert trace.tasks == {"host": 1, "plugin": 20}
    if mode != "text":
        assert trace.parents["plugin"] == {"host"}
    if mode == "record":
        assert len(trace.report["tasks"]) == 2


def test_names_odd(mode, out):
    names = ['say "hi"', "C:\\temp\\new", "SELECT *\nFROM t", "tab\tesc\x1b[0m", "100%s %d %n", "日本 🚀"]
    names += ["caf\ufffd.txt", "", "a name=b taskid=1,2,3"]
    assert case("names_odd", mode, out).tasks == dict.fromkeys(names, 1)


def test_names_long(mode, out):
    names = ["x" * 300 + "A", "x" * 300 + "B", "y" * 70000, "€" * 200]
    assert case("names_long", mode, out).tasks == dict.fromkeys(names, 1)


def test_many_handles(mode, out):
    assert case("many_handles", mode, out).tasks == {f"request-{i}": 1 for i in range(100000)}


def test_many_threads(mode, out):
    trace = case("many_threads", mode, out)
    assert trace.tasks == {"job": 10000}
    assert trace.thread_names >= {f"worker-{i}" for i in range(2000)}


def test_unbalanced(mode, out):
    trace = case("unbalanced", mode, out)
    assert trace.tasks == {"ok": 1, "open": 1, "inner": 1}
    if mode == "text":
        assert len(trace.calls("__itt_task_end")) == 6
        return
    trace.assert_unfinished("open")
    assert trace.parents["inner"] == {"open"}
    if mode == "record":
        assert trace.report["problems"]["stray_ends"] == 4


def test_pause_resume(mode, out):
    trace = case("pause_resume", mode, out)
    assert trace.tasks == {"on1": 10, "outer": 1, "cut": 1, "on2": 10}
    assert "named-paused" in trace.thread_names
    trace.assert_unfinished()
    if mode != "text":
        assert trace.parents["on2"] == {"outer"}
        assert trace.find(name="cut", ph="E")[0]["ts"] <= trace.find(name="resume")[0]["ts"]
    if mode == "record":
        assert trace.report["problems"]["stray_ends"] == 0


@pytest.mark.parametrize("mode", ["record", "json"])
def test_everyday_calls(mode, out):
    trace = case("everyday_calls", mode, out)
    (begin,), (end,), (frame,) = trace.find(ph="B"), trace.find(ph="E"), trace.find(ph="X", cat="app")
    assert "main-thread" in trace.thread_names
    assert trace.find(api="metadata", key="file", data="a.txt")
    assert [
        len(trace.find(name=name, ph=ph)) for name, ph in [("mark", "i"), ("load", "e"), ("io", "e")]
    ] == [1] * 3
    assert [event["args"]["queue"] for event in trace.find(ph="C")] == [10, 11, 16, 15]
    assert begin["ts"] <= frame["ts"] <= frame["ts"] + frame["dur"] <= end["ts"] + 1e-3
    assert len(trace.find(name="lock", api="hold", ph="e")) == 1
    if mode == "record":
        assert end["args"]["file"] == "a.txt"
        kinds = {"marker": "mark", "event": "load", "overlapped": "io", "frame": "app", "wait": "lock"}
        assert all(counts(trace.report, kind) == {name: 1} for kind, name in kinds.items())
        assert [(row["name"], row["holds"]) for row in trace.report["sync"]] == [("lock", 1)]
        assert rows(trace.report)["outer"]["self_ns"] == rows(trace.report)["outer"]["total_ns"]


def test_counter_types(mode, out):
    trace = case("counter_types", mode, out)
    expected = {
        "double": 2.5,
        "float": 0.25,
        "s64": -5,
        "s32": -7,
        "s16": -3,
        "u32": 7,
        "u16": 9,
        "u64": 2**64 - 1,
    }
    if mode == "text":
        lines = [line.replace("=", " ").split() for line in trace.calls("__itt_counter_set_value_v3")]
        values = {name: text for _, name, _, text in lines}
        assert values.pop("nan") == "nan"
        assert {name: float(text) if "." in text else int(text) for name, text in values.items()} == expected
    else:
        assert {event["name"]: event["args"][event["name"]] for event in trace.find(ph="C")} == expected
    if mode == "record":
        assert {row["name"]: row["last"] for row in trace.report["counters"]} == {**expected, "nan": None}


def test_counter_context(mode, out):
    device = (
        "/sys/devices/pci0000:00/0000:00:01.1/0000:01:00.0/0000:02:00.0/0000:03:00.0/nvme/nvme0/nvme0n1/io0"
    )
    trace = case("counter_context", mode, out)
    if mode == "text":
        assert trace.calls("__itt_bind_context_metadata_to_counter") == [
            f"counter_name=bandwidth context_metadata_size=2 context_metadata[]={device};MB/s;"
        ]
    else:
        assert trace.find(name="bandwidth", context=f"{device};MB/s;")
    if mode == "record":
        (row,) = trace.report["counters"]
        assert (row["count"], row["last"], row["context"]) == (1, 42, {"device": device, "units": "MB/s"})


def test_histogram_long(mode, out):
    x, y = list(range(0, 2560, 10)), list(range(1000, 1256))
    trace = case("histogram_long", mode, out)
    if mode == "text":
        (line,) = trace.calls("__itt_histogram_submit")
        assert [numbers(part.split("=")[1]) for part in line.split()[2:]] == [x, y]
    else:
        (event,) = trace.find(api="histogram", name="latency", cat="app")
        assert [numbers(event["args"][axis]) for axis in "xy"] == [x, y]
    if mode == "record":
        assert trace.report["histograms"] == [
            {"domain": "app", "name": "latency", "count": 1, "x": x, "y": y}
        ]


@pytest.mark.parametrize("length", [1000, 100000])
def test_metadata_long(mode, out, length):
    trace = case("metadata_long", mode, out, length)
    if mode == "text":
        values = [line.split("metadata[]=")[1] for line in trace.calls("__itt_metadata_add")]
    else:
        values = [trace.find(api="metadata", key=key)[0]["args"]["data"] for key in ("sizes", "tiny")]
    assert [numbers(text) for text in values] == [list(range(1000000, 1000000 + length)), [1e-9]]
    if mode == "record":
        assert numbers(trace.find(ph="E", name="step")[0]["args"]["sizes"] + ";") == numbers(values[0])
