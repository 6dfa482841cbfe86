"""The scenarios of programs/api.c, and the table of slots."""

import re

import pytest
from consumers import PERFETTO_FLOWS
from support import ROOT, collect, compile_program, counts, export, ittprof, perfetto, report, rows

paired = pytest.mark.parametrize("mode", ["record", "json"])


def scenario(mode, out, *arguments, **options):
    return collect(mode, [compile_program("api.c"), *arguments], out, **options)


def json_file(trace):
    if trace.mode == "json":
        return trace.files[0]
    ittprof("export", trace.folder, "--format", "json", "-o", trace.folder / "trace.json")
    return trace.folder / "trace.json"


def duration(trace, name):
    begin, end = [event["ts"] for event in trace.find(name=name) if event["ph"] in "BEbe"]
    return round((end - begin) * 1000)


@pytest.mark.parametrize(
    "mode,arguments,env",
    [
        ("json", [], {}),
        ("record", [], {}),
        ("runtime", ["_exit"], {}),
        ("record", [], {"ITTPROF_CLOCK": "monotonic"}),
    ],
)
def test_durations_agree_with_clock_monotonic(mode, out, arguments, env):
    trace = scenario(mode, out, "durations", *arguments, env=env)
    bounds = [line.split() for line in trace.result.stdout.splitlines()]
    assert len(bounds) == 3
    for name, inner, outer in bounds:
        assert int(inner) * 0.999 <= duration(trace, name) <= int(outer) * 1.001


def test_tasks_in_every_form(mode, out):
    trace = scenario(mode, out, "forms")
    assert trace.tasks == {"traced_function": 1, "timed": 1, "microsecond_clock": 1, "around": 1}
    trace.assert_unfinished()
    if mode == "text":
        assert trace.calls("__itt_mark_global") == ["name=old mark parameter=why"]
        return
    assert [duration(trace, name) for name in ("timed", "microsecond_clock")] == [300000, 50000]
    assert duration(trace, "timed overlapped") == 700000
    # The reset made the clock's new base the present.
    assert abs(trace.find(name="timed marker")[0]["ts"] - trace.find(name="first")[0]["ts"]) < 60e6
    assert trace.find(name="first", ph="e", metadata="size=7")
    slices = perfetto(json_file(trace), "select name from slice where dur > 0")
    assert sorted(name for name, in slices) == sorted(
        [*trace.tasks, "timed overlapped", "first", "second", "region", "app", "tick", "old mark"]
    )
    if mode == "record":
        assert rows(trace.report)["timed"]["self_ns"] == 250000
        assert counts(trace.report, "region") == {"region": 1}
        assert counts(trace.report, "frame") == {"app": 1}
        assert counts(trace.report, "event") == {"tick": 2, "old mark": 1}
        assert trace.report["problems"] == {
            "lost_events": 0,
            "lost_samples": 0,
            "stray_ends": 0,
            "odd_calls": 0,
            "messages": [],
        }


@paired
def test_parents_and_relations_are_flows(mode, out):
    arrows = [["parent", "near child"], ["parent", "far child"], ["far child", "dependent"]]
    arrows += [["near child", "dependent"]]
    assert sorted(perfetto(json_file(scenario(mode, out, "flows")), PERFETTO_FLOWS)) == sorted(2 * arrows)


def test_tracks_and_ignored_threads(mode, out):
    trace = scenario(mode, out, "tracks")
    assert trace.tasks == {"host": 1, "kernel": 1, "inside kernel": 1}
    if mode != "text":
        assert (trace.parents["kernel"], trace.parents["inside kernel"]) == ({None}, {"kernel"})
        assert "device/queue" in trace.thread_names


@paired
def test_counters_are_exact_under_contention(mode, out):
    trace = scenario(mode, out, "counters")
    last = {e["name"]: e["args"][e["name"]] for e in sorted(trace.find(ph="C"), key=lambda e: e["ts"])}
    assert last == {"early": -4, "shared": 40000, "by name": 20000, "paused": 11}
    assert trace.find(name="early", context="apples;")
    if mode == "record":
        found = {row["name"]: (row["domain"], row["count"], row["last"]) for row in trace.report["counters"]}
        assert found == {
            "early": ("", 1, -4),
            "shared": ("app", 40000, 40000),
            "by name": ("app", 20000, 20000),
            "paused": ("app", 1, 11),
        }


@paired
def test_formatted_metadata_ends_up_on_its_task(mode, out):
    trace = scenario(mode, out, "metadata")
    assert [event["args"].get("metadata") for event in trace.find(ph="E", name="layer")] == [
        *(f"kind=[{'odd one' if i % 2 else 'even'}] step={i} 0.5%" for i in range(5)),
        None,
    ]
    assert ["metadata" in event["args"] for event in trace.find(ph="E", name="bare")] == [False] * 5
    assert trace.find(ph="E", name="long", metadata="w" * 2999 + f"|{2**64 - 1}")


def test_report_by_key(out):
    trace = scenario("record", out, "metadata")

    def split(key):
        return {
            row.get("by"): row["count"] for row in report(out, "--by", key)["tasks"] if row["name"] == "layer"
        }

    assert split("shape") == {"2x2": 3, "8x8": 2, "from afar": 1}
    assert split("kind") == {"even": 3, "odd one": 2, None: 1}
    assert "layer: 8x8" in ittprof("report", out, "--by", "shape").stdout
    assert "no span has metadata" in report(out, "--by", "colour")["problems"]["messages"][0]
    assert trace.report["metadata"] == [{"domain": "app", "name": "version", "count": 1, "last": "1.2"}]


def test_formatted_metadata_as_the_first_call(mode, out):
    trace = scenario(mode, out, "formatted_first")
    texts = [event["args"]["data"] for event in trace.find(api="metadata")]
    texts += [line.split("formatted_metadata=")[1] for line in trace.calls("__itt_formatted_metadata_add")]
    assert texts == ["%s %s %s %s %s %s", "second"]


def test_waits_and_holds(out):
    summary = scenario("record", out, "waits").report
    found = [(row["type"], row["name"], row["waits"], row["holds"]) for row in summary["sync"]]
    assert found[0] == ("mutex", "slow", 1, 1)
    assert sorted(found[1:]) == [("mutex", "renamed", 1, 0), ("mutex", "stuck", 1, 0)]
    assert summary["sync"][0]["wait_ns"] >= 20e6
    assert {name: row["unfinished"] for name, row in rows(summary, "wait").items()} == {
        "slow": 0,
        "renamed": 0,
        "stuck": 1,
    }
    assert re.search(r"Waits\n.*\n.* mutex +slow\n", ittprof("report", out).stdout)


def test_legacy_calls(mode, out):
    trace = collect(mode, [compile_program("legacy.c")], out)
    assert "legacy" in trace.thread_names
    if mode == "text":
        assert re.fullmatch(
            "addr=0x.* type=mutex name=old lock attribute=0", *trace.calls("__itt_notify_sync_name")
        )
    else:
        ended = {(event["name"], event["args"]["api"]) for event in trace.find(ph="e")}
        assert ended == {("old frames", "frame"), ("old lock", "wait"), ("old lock", "hold")}


def test_heap_calls(mode, out):
    trace = scenario(mode, out, "heap")
    if mode == "text":
        assert trace.calls("__itt_heap_reallocate_end") == [
            "domain=app name=pool addr=0x2000 size=300 old_addr=0x1000"
        ]
    else:
        assert [event["args"]["addr"] for event in trace.find(api="heap")] == ["0x1000", "0x2000", "0x2000"]
    if mode == "record":
        assert trace.report["allocators"] == [
            {"domain": "app", "name": "pool", "count": 2, "bytes": 400, "frees": 2}
        ]
        assert trace.report["annotations"] == 2


def test_jit_methods(mode, out):
    trace = scenario(mode, out, "jit")
    kinds = [event["args"]["event"] for event in trace.find(api="jit")]
    kinds += [line.split()[0].removeprefix("event=") for line in trace.calls("iJIT_NotifyEvent")][:-1]
    assert kinds == ["load", "inline", "update", "update", "unload", "load", "load"]
    if mode == "record":
        assert [event["name"] for event in trace.find(ph="B")] == [
            "one",
            "0x70000",
            "two",
            "three",
            "loaded.so",
        ]
        one, inlined, two, three, _ = trace.report["jit"]
        assert (one["source"], one["lines"], inlined["inlined_in"], two["module"]) == (
            "one.js",
            2,
            "one",
            "engine",
        )
        assert one["unloaded_ns"] < two["loaded_ns"] < two["unloaded_ns"] == three["loaded_ns"]


def test_domains_that_are_off_cost_only_the_inline_test(mode, out):
    trace = scenario(mode, out, "domains", env={"ITTPROF_DOMAINS": "ap?,off"})
    assert trace.result.stdout == "1 0 0\n"
    assert trace.tasks == {"outer": 1, "inner": 2}
    if mode != "text":
        assert trace.parents["inner"] == {"outer"}


def test_spans_across_a_pause(mode, out):
    trace = scenario(mode, out, "pauses")
    assert trace.tasks == {"host": 1}
    if mode == "text":
        assert len(trace.calls("__itt_task_begin_overlapped")) == 1
        return
    assert [event["name"] for event in trace.find(ph="e")] == ["ends in pause", "spans the pause"]
    assert not trace.find(name="hidden") and not trace.find(unfinished=True)
    assert sum(file.stat().st_size for file in trace.files) < 100000
    if mode == "record":
        assert trace.report["problems"]["stray_ends"] == 0


def test_odd_arguments(mode, out):
    trace = scenario(mode, out, "odd")
    assert (trace.tasks["outer"], trace.tasks["inner"]) == (1, 1)
    if mode == "text":
        assert trace.calls("__itt_task_begin").count("Incorrect function call") == 2
        return
    trace.assert_unfinished()
    assert trace.parents["inner"] == {"outer"}
    if mode == "record":
        assert (trace.report["problems"]["odd_calls"], trace.report["problems"]["stray_ends"]) == (24, 2)
        assert export(out)


def test_the_table_of_slots_matches_the_real_static_part(mode, out):
    listing = collect(mode, [compile_program("slots.c", f"-I{ROOT / 'src'}")], out).result.stdout
    bound = {}
    for name, group, is_bound in map(str.split, listing.splitlines()):
        bound[("f" if group == "32" else "") + name.removeprefix("__itt_")] = is_bound == "1"
    assert len(bound) == 156

    table = (ROOT / "src/sources/itt/slots.def").read_text()
    declared = {name: "SLOT" for name in re.findall(r"^SLOT\([^,]*, (\w+),", table, re.M)}
    declared |= {name: kind for kind, name in re.findall(r"^(COUNTED|UNBOUND)\((\w+)\)", table, re.M)}
    assert {name: kind != "UNBOUND" for name, kind in declared.items()} == bound

    section = (ROOT / "docs/itt.md").read_text().split("## Every slot")[1].split("\n## ")[0]
    cells = [line.split("|")[1:3] for line in section.splitlines() if line.startswith("| `")]
    documented = [(name, fate.strip()) for names, fate in cells for name in re.findall(r"`(\w+)`", names)]
    assert sorted(name for name, _ in documented) == sorted(bound)
    for name, fate in documented:
        assert fate.startswith("Counted") == (
            declared[name] == "COUNTED" or name == "stack_caller_create"
        ), name
        assert fate.startswith("Not bound") == (declared[name] == "UNBOUND"), name
