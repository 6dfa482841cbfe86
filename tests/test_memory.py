"""`record --memory` on programs whose allocations and first touches are known."""

import re
import shutil
import signal
from pathlib import Path

import pytest
from folded import Paths
from pytest import approx
from support import BUILD, ITTPROF, LINK, compile_program, export, ittprof, report, run, warnings

pytestmark = pytest.mark.timely
KIB, MIB = 2**10, 2**20
BOTH_MODES = pytest.mark.parametrize("option", ["--memory", "--memory=all"])
ALLOCATORS = {
    "glibc": "",
    "jemalloc": "libjemalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
    "tbb": "libtbbmalloc_proxy.so.2",
}
# A sanitizer is an allocator itself, which ends the program where others fail, and maps memory of its own.
EACH_ALLOCATOR = pytest.mark.parametrize(
    "allocator", [pytest.param(name, marks=pytest.mark.unsanitized) for name in ALLOCATORS]
)


def known():
    return compile_program("memory/known.cpp", *LINK)


def record(out, *command, options=("--memory=all",), allocator="glibc", env=None, **more):
    env = {"LD_PRELOAD": ALLOCATORS[allocator], **(env or {})}
    # The programs leak on purpose, and their local variables must lie on the stack.
    env["ASAN_OPTIONS"] = "detect_leaks=0 detect_stack_use_after_return=0"
    result = ittprof("record", "-o", out, *options, "--", *command, env=env, **more)
    assert "cannot be preloaded" not in result.stderr
    return result


def metric(out, name, *options):
    return Paths(out, "--metric", name, *options)


def live_bytes(out, *options):
    events = [
        event for event in export(out, *options) if event["ph"] == "C" and "live bytes" in event["name"]
    ]
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)
    return [value for event in events for value in event["args"].values()]


@EACH_ALLOCATOR
def test_every_form_is_counted_exactly(out, allocator):
    record(out, known(), "forms", allocator=allocator)
    allocated, count, leaked = (metric(out, name) for name in ["allocated", "allocations", "leaked"])
    for function, expected in [
        ("c_forms", (1023 * KIB, 10, 512 * KIB)),
        ("cxx_forms", (511 * KIB, 9, 256 * KIB)),
        ("mappings", (15 * MIB, 4, 7 * MIB)),
    ]:
        assert (allocated.under(function), count.under(function), leaked.under(function)) == expected
    assert {path[-1] for path in allocated if "cxx_forms" in path} == {"cxx_forms"}
    memory = report(out)["memory"]
    assert memory["exact"] and memory["allocated"] == sum(allocated.values())
    assert memory["leaked"] == sum(leaked.values()) < 8 * MIB, "the allocator's own mappings do not count"


@EACH_ALLOCATOR
def test_sampled_totals_are_within_five_percent_at_a_gibibyte(out, allocator):
    record(out, known(), "gibibyte", options=["--memory"], allocator=allocator)
    allocated, memory = metric(out, "allocated"), report(out)["memory"]
    assert not memory["exact"] and memory["allocated"] == approx(1024 * MIB, rel=0.05)
    # Each bound is over five standard deviations.
    assert allocated.under("allocate_medium") == approx(704 * MIB, rel=0.08)
    assert allocated.under("allocate_small") == approx(256 * MIB, rel=0.2)
    assert memory["allocations"] == approx(18 * 256 * KIB, rel=0.2)
    leaked = metric(out, "leaked")
    assert leaked.under("leak_some") == allocated.under("leak_some") == approx(64 * MIB, rel=0.45)
    assert leaked.under("allocate_small") == leaked.under("allocate_medium") == 0
    assert "estimated" in ittprof("report", out).stdout


def test_sampling_starts_after_the_first_allocations(out):
    record(out, known(), "vector", options=["--memory"])
    record(out.with_name("all"), known(), "vector")
    assert metric(out, "allocated") == metric(out.with_name("all"), "allocated")


def test_a_free_on_another_thread_is_charged_to_the_allocating_path(out):
    record(out, known(), "threads")
    assert metric(out, "allocated", "--thread", "producer").under("produce") == 400_000
    assert metric(out, "leaked", "--thread", "producer").under("produce") == 1000
    assert metric(out, "leaked", "--thread", "known").under("produce") == 0
    assert metric(out, "leaked", "--creators").under("main", "produce") == 1000


@BOTH_MODES
@pytest.mark.parametrize("killed", [[], ["killed"]], ids=["exits", "killed"])
def test_the_peak_and_what_is_left(out, option, killed):
    record(out, known(), "phases", *killed, options=[option], status=-signal.SIGKILL if killed else 0)
    summary, peak = report(out), metric(out, "peak")
    memory = summary["memory"]
    tasks = {row["name"]: (row["allocated"], row["peak"], row["leaked"]) for row in memory["tasks"]}
    assert tasks == {
        "first": (3 * MIB, 3 * MIB, 0),
        "second": (5 * MIB, 5 * MIB, 0),
        "last": (4 * MIB, 0, 4 * MIB),
    }
    assert (peak.under("[app] first", "first_phase", "hold"), peak.under("second_phase")) == (
        3 * MIB,
        5 * MIB,
    )
    assert memory["peak"] == sum(peak.values()) == approx(8 * MIB, abs=MIB)
    (counter,), levels = summary["counters"], live_bytes(out)
    assert (
        (counter["max"], counter["last"]) == (max(levels), levels[-1]) == (memory["peak"], memory["leaked"])
    )
    top = max(memory["functions"], key=lambda row: row["leaked"])
    assert (top["function"], top["caller"], top["leaked"]) == ("hold", "last_phase", 4 * MIB)
    tables = ittprof("report", out).stdout
    assert re.search(r"Held at the peak\n.*\n.*5.00 MiB +0 B +hold +second_phase\n", tables)
    assert re.search(r"still held at the end\n.*\n.*4.00 MiB +hold +last_phase\n", tables)


def test_filters(out):
    record(out, known(), "phases")
    second = report(out, "--task", "second", "--metric", "allocated")
    assert [second["memory"][key] for key in ["allocated", "peak", "leaked"]] == [5 * MIB, 5 * MIB, 0]
    assert (second["functions"][0]["name"], second["functions"][0]["self"]) == ("hold", 5 * MIB)
    assert live_bytes(out, "--task", "second") == [5 * MIB, 0]
    (last,) = [event["ts"] for event in export(out) if event["name"] == "last" and event["ph"] == "B"]
    late, early = ("--domains", "app", "--from", f"{last - 1:.0f}us"), (
        "--domains",
        "app",
        "--to",
        f"{last - 1:.0f}us",
    )
    assert [report(out, *late)["memory"][key] for key in ["allocated", "peak", "leaked"]] == [
        4 * MIB,
        7 * MIB,
        4 * MIB,
    ]
    assert live_bytes(out, *late)[0] >= 3 * MIB, "what was allocated before the window is live in it"
    assert [report(out, *early)["memory"][key] for key in ["allocated", "peak", "leaked"]] == [
        8 * MIB,
        8 * MIB,
        0,
    ]


def test_a_pause_hides_allocations_but_no_release(out):
    record(out, known(), "paused")
    allocated, leaked = metric(out, "allocated"), metric(out, "leaked")
    assert (allocated.under("hold"), leaked.under("hold")) == (7 * MIB, 4 * MIB)


def test_blocks_of_a_custom_allocator_are_not_held_twice(out):
    record(out, known(), "pool")
    allocated, leaked = metric(out, "allocated"), metric(out, "leaked")
    assert (allocated.under("pool_take"), allocated.under("pool_slab")) == (100_200, MIB)
    assert (leaked.under("pool_take"), leaked.under("pool_slab")) == (29_200, MIB - 34_000)
    assert leaked.under("wrapped_malloc") == 216


def test_tables_name_the_caller_of_the_standard_library(out):
    record(out, known(), "vector")
    top = report(out)["memory"]["functions"][0]
    assert (top["function"], top["allocated"]) == ("grow_vector", 4 * MIB)


@pytest.mark.parametrize("options", [["--memory=all"], []], ids=["all", "without"])
def test_samples_against_addresses(out, options):
    record(out, known(), "addresses", options=options)
    objects = {}
    for path, weight in metric(out, "misses").items():
        (place,) = [i for i, name in enumerate(path) if name.startswith("[")]
        assert path[place + 1] == "_start" and path[-1] == "visit"
        objects[path[max(place - 1, 0) : place + 1]] = weight
    lasting = {("[static] counters",): 8, ("[stack]",): 16}
    if options:
        named = {("pool_slab", "[object] row:1"): 4, ("[unknown]",): 32 + 128}
        assert objects == {**lasting, **named, ("hold", "[heap]"): 1, ("pool_slab", "[heap]"): 2 + 64}
    else:
        assert objects == {**lasting, ("[object] row:1",): 4 + 128, ("[unknown]",): 1 + 2 + 32 + 64}


@pytest.mark.parametrize("options,name", [(["--memory=all"], "own:allocated"), ([], "allocated")])
def test_a_metric_of_the_program_is_kept_apart_from_memorys(out, options, name):
    record(out, known(), "own_metric", options=options)
    summary = report(out)
    metrics = {row["name"]: (row["unit"], row["total"]) for row in summary["metrics"]}
    assert metrics[name] == ("things", 7.5)
    assert not options or metrics["allocated"] == ("bytes", summary["memory"]["allocated"])


def require_touches(summary):
    if summary["memory"]["touched"] is None:
        pytest.skip("perf events are not allowed here")


def arrays():
    return compile_program("memory/arrays.c", *LINK, sanitize="")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "options", ["--memory", "--memory=all", "--memory --no-sample", "--memory --rate=1000"]
)
@pytest.mark.parametrize("pages", [[], ["huge"]], ids=["small pages", "huge pages"])
def test_serial_and_parallel_first_touch_are_told_apart(out, options, pages):
    if pages and "[never]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
        pytest.skip("transparent huge pages are off")
    main = int(record(out, arrays(), *pages, options=options.split()).stdout)
    summary = report(out)
    require_touches(summary)
    objects = {(row["name"], row["function"]): row for row in summary["memory"]["objects"]}
    serial, parallel = objects["[object] serial", "make_array"], objects["[object] parallel", "make_array"]
    assert (serial["threads"], serial["lone_thread"], parallel["threads"], parallel["lone_thread"]) == (
        1,
        main,
        4,
        None,
    )
    nodes = {int(path.name[4:]) for path in Path("/sys/devices/system/node").glob("node[0-9]*")} or {0}
    for row, caller, task in [(serial, "fill_alone", "setup"), (parallel, "fill_share", "fill")]:
        assert row["size"] == row["touched"] + row["unobserved"] == 16 * MIB and row["unobserved"] <= 4 * KIB
        assert {(part["function"], part["caller"], part["task"]) for part in row["parts"]} == {
            ("store", caller, task)
        }
        assert {part["numa_node"] for part in row["parts"]} <= nodes
    touched = metric(out, "touched")
    (path,) = [path for path in touched if "[object] serial" in path]
    assert re.fullmatch(
        r"\[app\] setup;_start;.*;make_array;\[object\] serial;_start;.*;fill_alone;store", ";".join(path)
    )
    assert touched.under("[object] parallel", "fill_share") == parallel["touched"]
    assert f"[object] serial from make_array: thread {main} touched" in ittprof("report", out).stdout

    table, half, populated = (
        objects["[static] table", None],
        objects["[heap]", "read_half"],
        objects["[mapping]", "populate"],
    )
    assert (table["size"], table["touched"], table["lone_thread"]) == (8 * MIB, 8 * MIB, main)
    assert touched.under("[stack]", "use_stack") == approx(MIB, rel=0.1)
    assert half["unobserved"] == approx(8 * MIB, abs=2 * MIB) and half["touched"] == approx(
        8 * MIB, abs=2 * MIB
    )
    assert (populated["touched"], populated["unobserved"]) == (0, 16 * MIB)
    assert report(out, "--task", "fill")["memory"]["touched"] == approx(16 * MIB, abs=64 * KIB)
    assert (summary["samples"]["count"] == 0) == ("--no-sample" in options)


@pytest.mark.unsanitized
def test_the_names_of_variables_are_stored(out, tmp_path):
    program = shutil.copy(arrays(), tmp_path)
    record(out, program)
    Path(program).unlink()
    summary = report(out)
    require_touches(summary)
    assert [row["size"] for row in summary["memory"]["objects"] if row["name"] == "[static] table"] == [
        8 * MIB
    ]


@pytest.mark.unsanitized
def test_without_perf_events_the_rest_is_kept(out):
    deny = compile_program("memory/deny_events.c", itt=None)
    assert run([deny, ITTPROF, "record", "-o", out, "--memory", arrays()]).returncode == 0
    summary = report(out)
    memory, (message,) = summary["memory"], summary["problems"]["messages"]
    assert "first touches are unobserved: perf events were refused" in message
    assert memory["touched"] is None and memory["allocated"] == approx(64 * MIB, abs=MIB)
    assert [row["unobserved"] for row in memory["objects"]] == [16 * MIB] * 4


@pytest.mark.unsanitized
def test_heaptrack_agrees_on_a_real_program(out, tmp_path):
    if not shutil.which("heaptrack") or not shutil.which("sqlite3"):
        pytest.skip("heaptrack or sqlite3 is not installed")
    sql = "select count(distinct hex(value)) from generate_series(1, 200000)"
    command = ["sqlite3", ":memory:", sql]
    record(out, *command)
    assert run(["heaptrack", "-o", tmp_path / "peer", *command]).returncode == 0
    (data,), ours = tmp_path.glob("peer*"), report(out)["memory"]
    text = run(["heaptrack_print", data, "-H", tmp_path / "sizes"]).stdout
    sizes = dict(map(int, line.split()) for line in (tmp_path / "sizes").read_text().splitlines())
    # heaptrack brings libstdc++ into the program, which allocates this for exceptions.
    (own,) = [size for size in sizes if 70_000 < size < 75_000]
    assert ours["allocations"] == sum(sizes.values()) - 1 > 50_000
    assert ours["allocated"] == sum(size * count for size, count in sizes.items()) - own
    peak = float(re.search(r"peak heap memory consumption: ([\d.]+)M", text)[1]) * 1e6
    assert ours["peak"] == approx(peak - own, abs=10_000)


@EACH_ALLOCATOR
@BOTH_MODES
def test_allocation_at_awkward_moments(out, option, allocator):
    flags = ["-DIN_DLSYM"] if option == "--memory" else []
    early = compile_program("memory/early.c", "-shared", "-fPIC", *flags, itt=None)
    program = compile_program("memory/awkward.c", "-Wl,--no-as-needed", early, itt=None)
    plugin = compile_program("memory/plugin.cpp", "-shared", "-fPIC", itt=None)
    result = record(out, program, plugin, options=[option, "--rate=10000"], allocator=allocator)
    assert (result.stdout, warnings(result)) == ("done\n", [])
    leaked, summary = metric(out, "leaked"), report(out)
    expected = {
        "in_early_library": 1,
        "before_main": 1,
        "after_main": 2,
        "at_thread_exit": 16,
        "in_child": 30,
        "in_dlopen": 5,
        "churn": 0,
    }
    assert {name: leaked.under(name) // MIB for name in expected} == expected
    assert leaked.under("churn") == 0 and len(summary["memory"]["processes"]) == 11
    assert summary["samples"]["count"] > 0


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "scenario",
    [
        "loading",
        "spawning",
        "waiting",
        "coroutines",
        "small_stacks",
        "cancelling",
        "every_signal",
        "closing",
        "seccomp syscall",
    ],
)
def test_delicate_programs(out, scenario):
    program = compile_program("sampler/delicate.c", "-Wl,-z,now")
    plugin = compile_program("sampler/plugin.c", "-shared", "-fPIC", "-DNAME=in_plugin", itt=None)
    command = [program, *scenario.split(), *[plugin] * (scenario == "loading")]
    alone, recorded = run(command), record(out, *command)
    assert (alone.returncode, alone.stdout, alone.stderr.splitlines()) == (
        0,
        recorded.stdout,
        warnings(recorded),
    )


@pytest.mark.unsanitized
def test_a_program_with_its_own_malloc(out):
    record(out, compile_program("memory/own_malloc.c", "-fno-builtin", itt=None))
    summary = report(out)
    assert summary["memory"]["leaked"] == 4 * MIB
    assert any("its own malloc" in message for message in summary["problems"]["messages"])


@pytest.mark.unsanitized  # in a program without it, the first malloc comes before the sanitizer has started
@pytest.mark.parametrize(
    "options,variable,wrapped", [([], "", False), ([], "True", True), (["--memory=off"], "all", False)]
)
def test_nothing_is_intercepted_without_the_option(out, options, variable, wrapped):
    maps = record(out, "cat", "/proc/self/maps", options=options, env={"ITTPROF_MEMORY": variable}).stdout
    assert ("libittprof-heap" in maps, "memory" in report(out)) == (wrapped, wrapped)
    for library in ["libittprof.so", "ittprof/libittprof-preload.so"]:
        exported = run(
            ["nm", "-D", "--defined-only", "--format=just-symbols", BUILD / "lib" / library], check=True
        ).stdout
        assert not {"malloc", "free", "mmap", "_Znwm"} & set(exported.split())


@pytest.mark.unsanitized
def test_a_program_built_with_address_sanitizer(out):
    record(out, compile_program("memory/known.cpp", *LINK, sanitize="address"), "phases")
    assert metric(out, "peak").under("hold") == 8 * MIB


@pytest.mark.unsanitized
@BOTH_MODES
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_with_a_sanitizer_linked_in(out, option, sanitizer):
    flag = f"-static-lib{sanitizer[0]}san"
    record(out, compile_program("sampler/plain.c", flag, itt=None, sanitize=sanitizer), options=[option])


@pytest.mark.unsanitized
@BOTH_MODES
def test_a_program_that_wraps_mmap(out, option):
    record(out, compile_program("memory/own_mmap.c", itt=None), options=[option])
    assert 3 * MIB <= report(out)["memory"]["leaked"] < 3.5 * MIB


def test_a_wrong_mode_is_refused(out):
    assert (
        "takes sampled, all or off, not 'most'"
        in record(out, "true", options=["--memory=most"], status=2).stderr
    )
