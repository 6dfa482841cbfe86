"""The XPTI subscriber, with clients of our own, under Intel's dispatcher and ours."""

import shutil
import struct

import pytest
from consumers import PERFETTO_FLOWS
from support import (
    BUILD,
    LINK,
    ROOT,
    RUNTIME,
    SANITIZE,
    compile_program,
    counts,
    export,
    ittprof,
    package,
    perfetto,
    report,
    rows,
    run,
    warnings,
)
from xpti_support import arrows, by_kind, named_arrows, spans

GRAPH, NODE, EDGE, REGION, TASK, BARRIER, LOCK, SIGNAL, TRANSFER, THREAD, WAIT, FUNCTION = range(2, 26, 2)
ALLOCATE, RELEASE, QUEUE, DIAGNOSTICS = 32, 34, 42, 126
BINARY, STRING, SIGNED, UNSIGNED, FLOATING, BOOLEAN = range(6)
BUILTIN = BUILD / "lib/ittprof/libxptifw.so"
MIB = 1 << 20


# ThreadSanitizer cannot see the locks of a library that was built without it.
@pytest.fixture(params=["builtin"] if "thread" in SANITIZE else ["system", "builtin"])
def dispatcher(request):
    return request.param


@pytest.fixture
def record(dispatcher, out):
    def record(*command, options=(), env=None, **more):
        env = {
            **({"LD_LIBRARY_PATH": package("xpti") / "lib"} if dispatcher == "system" else {}),
            **(env or {}),
        }
        result = ittprof("record", "-o", out, "--xpti", dispatcher, *options, "--", *command, env=env, **more)
        assert warnings(result) == []
        return result.stdout

    return record


def notifier():
    return compile_program("subscriber/notifier.c", f"-I{ROOT}/src")


def idle_library():
    return compile_program("subscriber/idle.c", f"-I{ROOT}/src", "-shared", "-fPIC", itt=None)


def script(*lines):
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)


@pytest.fixture
def play(record):
    return lambda *lines, **options: record(notifier(), input=script(*lines), **options)


def event(slot, name, file="", line=0, kind=1):
    return "event", slot, name, file, line, kind


def describe(slot, key, kind, value):
    return "describe", slot, key, kind, value.hex()


def notify(slot, kind, instance=1, text=""):
    return "notify", slot, kind, instance, text


def span(slot, kind, *inside, instance=1, text=""):
    return [notify(slot, kind, instance, text), *inside, notify(slot, kind + 1, instance, text)]


def assert_sound(summary, *messages):
    problems = summary["problems"]
    assert (problems["lost_events"], problems["stray_ends"]) == (0, 0)
    found = [message for message in problems["messages"] if "sampl" not in message]
    assert len(found) == len(messages) and all(part in whole for part, whole in zip(messages, found)), found
    assert not any(row["unfinished"] for row in summary["tasks"])


def test_every_type_on_a_stream_that_is_new_to_us(play, out):
    names = {
        REGION: "region",
        TASK: "task",
        BARRIER: "barrier",
        LOCK: "lock",
        TRANSFER: "copy",
        THREAD: "life",
        WAIT: "wait",
        50: "newer",
    }
    lines = [line for kind, name in names.items() for line in [event(1, name, "a.c", kind), *span(1, kind)]]
    play(
        ("stream", "solver"),
        *lines,
        *span(0, FUNCTION, text="by_name"),
        event(1, "point"),
        notify(1, GRAPH),
        notify(1, NODE),
        notify(1, SIGNAL),
        notify(1, DIAGNOSTICS, text="oops"),
        event(2, "custom"),
        ("custom", 2, 4, "tool"),
        ("sleep", 2),
        ("custom", 2, 5, "tool"),
        event(3, "once"),
        ("custom", 3, 6, "other tool"),
    )
    summary = report(out)
    assert_sound(summary)
    assert by_kind(summary, "solver") == {
        "task": {"task": 1, "copy": 1},
        "region": {"region": 1, "life": 1},
        "wait": {"barrier": 1, "lock": 1, "wait": 1},
        "call": {"by_name": 1},
        "marker": {"point": 4},
        "event": {"newer": 1, "custom": 1, "once": 1},
    }
    assert (rows(summary)["task"]["file"], rows(summary)["task"]["line"]) == ("a.c", TASK)
    assert rows(summary, "event")["custom"]["total_ns"] >= 2000000 and "xpti" not in summary
    markers = [(each["notification"], each.get("message")) for each in spans(out) if each["name"] == "point"]
    assert markers == [("graph", None), ("node", None), ("signal", None), ("diagnostics", "oops")]
    assert (
        "[INFO] xpti_task_begin(...) - function args: stream=solver name=copy"
        in ittprof("export", out, "--format", "text", "-o", "-").stdout
    )


def test_a_site_has_the_id_that_the_c_api_gives_it(play, out, tmp_path):
    play(("stream", "solver"), *[line for _ in range(3) for line in [event(1, "solve"), *span(1, TASK)]])
    ids = ittprof(
        "record", "-o", tmp_path / "api", compile_program("subscriber/tracepoints.c", *LINK), "sites"
    ).stdout.split()
    assert [(row["id"], row["count"]) for row in report(out)["tasks"]] == [(ids[8], 3)]


def test_many_streams_and_one_that_starts_over(play, out):
    lines = [line for i in range(200) for line in [("stream", f"s{i}"), event(1, "work"), *span(1, TASK)]]
    play(
        *lines,
        ("finalize", "s7"),
        ("stream", "s7"),
        ("stream", "s7"),
        *span(1, TASK),
        options=["--domains", "!s9"],
    )
    assert {row["domain"]: row["count"] for row in report(out)["tasks"]} == {
        f"s{i}": 1 + (i == 7) for i in range(200) if i != 9
    }


def test_metadata_of_every_type(play, out):
    values = {
        "text": (STRING, b'a "b"', 'a "b"'),
        "ended": (STRING, b"abc\0", "abc"),
        "empty": (STRING, b"", ""),
        "tiny": (SIGNED, b"\xff", "-1"),
        "wide": (SIGNED, struct.pack("q", -(2**62)), str(-(2**62))),
        "most": (UNSIGNED, b"\xff" * 8, str(2**64 - 1)),
        "short": (UNSIGNED, b"\xff\xff", "65535"),
        "float": (FLOATING, struct.pack("f", 1.5), "1.500000"),
        "double": (FLOATING, struct.pack("d", -0.25), "-0.250000"),
        "yes": (BOOLEAN, b"\1", "true"),
        "bytes": (BINARY, b"\1\xfe", "01fe"),
        "odd": (FLOATING, b"\1\2\3", "010203"),
        "long": (BINARY, b"\xab" * 1000, "ab" * 64 + "..."),
        "enqueue_kernel_data": (
            BINARY,
            struct.pack("10Q", *range(10)),
            "global=0,1,2 local=3,4,5 offset=6,7,8 arguments=9",
        ),
        "arg0": (BINARY, struct.pack("iPii", 3, 77, 8, 0), "kind=3 size=8"),
    }
    lines = [describe(1, key, kind, value) for key, (kind, value, _) in values.items()]
    play(
        ("stream", "solver"),
        event(1, "work"),
        *lines,
        notify(1, NODE),
        *span(1, TASK, describe(1, "late", STRING, b"x")),
    )
    node, task = spans(out)
    for each in node, task:
        assert {key: each[key] for key in values} == {key: shown for key, (_, _, shown) in values.items()}
    assert "late" not in node and rows(report(out, "--by", "late"))["work"]["by"] == "x"


@pytest.mark.parametrize(
    "first", [("notify", 1, TASK + 1), ("aside", "notify", 1, TASK + 1)], ids=["interleaved", "elsewhere"]
)
def test_tasks_that_do_not_nest_keep_their_own_times(play, out, first):
    play(
        ("begin", "around"),
        ("stream", "solver"),
        event(1, "a"),
        event(2, "b"),
        event(3, "early"),
        describe(1, "key", STRING, b"v"),
        *span(3, TASK),
        notify(1, TASK),
        notify(2, TASK),
        first,
        ("sleep", 100),
        notify(2, TASK + 1),
        *span(3, TASK),
        ("end",),
        ("stream", "tidy"),
        *span(3, TASK),
    )
    summary = report(out, "--by", "key")
    assert_sound(summary)
    assert by_kind(summary, "solver") == {"overlapped": {"a": 1, "b": 1, "early": 2}} and counts(summary) == {
        "around": 1,
        "early": 1,
    }
    a, b = rows(summary, "overlapped")["a"], rows(summary, "overlapped")["b"]
    assert 99000000 < b["total_ns"] < rows(summary)["around"]["total_ns"] and a["by"] == "v"
    ns = {(each["name"], each["ph"]): round(each["ts"] * 1000) for each in export(out) if each["ph"] in "be"}
    assert ns["a", "b"] <= ns["b", "b"] <= ns["a", "e"] < ns["b", "e"] - 99000000
    assert [a["total_ns"], b["total_ns"]] == [ns[name, "e"] - ns[name, "b"] for name in "ab"]


def test_more_open_tasks_than_nest(play, out):
    play(("stream", "solver"), event(1, "deep"), *[notify(1, TASK)] * 1000, *[notify(1, TASK + 1)] * 1000)
    assert_sound(report(out))
    assert counts(report(out), "overlapped") == {"deep": 1000}


def test_an_end_without_a_begin_ends_nothing(play, out):
    play(
        ("begin", "around"),
        ("stream", "solver"),
        event(1, "a"),
        notify(1, TASK + 1),
        notify(1, EDGE),
        *span(1, TASK),
        ("end",),
    )
    assert [(each["name"], each["inside"]) for each in spans(out)] == [("around", []), ("a", ["around"])]
    assert report(out)["problems"]["odd_calls"] == 2


def test_a_pause_hides_what_begins_in_it(play, out):
    play(
        ("begin", "around"),
        ("stream", "solver"),
        event(1, "seen"),
        event(2, "hidden"),
        notify(1, TASK),
        ("pause",),
        *span(2, TASK),
        notify(2, NODE),
        notify(2, TASK),
        ("resume",),
        notify(2, TASK + 1),
        notify(1, TASK + 1),
        ("end",),
    )
    assert_sound(report(out))
    assert by_kind(report(out), "solver") == {"task": {"seen": 1}}


def test_a_forked_child_goes_on(play, out):
    play(
        ("stream", "solver"),
        event(1, "work"),
        describe(1, "key", STRING, b"v"),
        ("memory", ALLOCATE + 1, 8, 5),
        *span(1, TASK),
        ("fork",),
        *span(1, TASK),
        ("memory", ALLOCATE + 1, 16, 7),
    )
    summary = report(out, "--by", "key")
    assert (rows(summary)["work"]["count"], rows(summary)["work"]["by"], summary["counters"][0]["max"]) == (
        3,
        "v",
        12,
    )


def node(slot, name, text="command_group_node"):
    return [event(slot, name, "job.cpp", slot), notify(slot, NODE, text=text)]


def edge(source, target):
    return [event(99, "read[0x1]"), ("join", 99, source, target), notify(99, EDGE)]


def test_edges_join_sycls_tasks_whenever_they_come(play, out, tmp_path):
    play(
        ("stream", "sycl"),
        *node(1, "a"),
        *node(2, "b"),
        *edge(1, 2),
        *span(1, TASK),
        *span(2, TASK),
        *node(3, "c"),
        *edge(2, 3),
        *span(3, TASK, ("signal", 3, "0x1230")),
        *edge(1, 3),
        *node(4, "d"),
        *node(5, "virtual_node[0x1230]", ""),
        *edge(5, 4),
        *span(4, TASK),
        ("release", 1),
        *node(1, "reborn"),
        *edge(4, 1),
        *span(1, TASK),
    )
    expected = [
        ("a", "b"),
        ("a", "c"),
        ("b", "c"),
        ("c", "virtual_node"),
        ("d", "reborn"),
        ("virtual_node", "d"),
    ]
    assert named_arrows(out) == expected
    assert {each["ph"] for arrow in arrows(out) for each in arrow if each["name"] != "virtual_node"} == {"B"}
    if not SANITIZE:
        ittprof("export", out, "--format", "json", "-o", tmp_path / "trace.json")
        assert set(expected) <= set(map(tuple, perfetto(tmp_path / "trace.json", PERFETTO_FLOWS)))


def test_edges_join_the_nodes_of_another_stream(play, out):
    play(("stream", "solver"), *node(1, "a"), *node(2, "b"), *edge(1, 2))
    assert named_arrows(out) == [("a", "b")]


def test_sycls_names_are_made_short_and_stable(play, out):
    local = "main::{lambda(sycl::_V1::handler&)#1}::operator()(sycl::_V1::handler&) const::"
    kernels = {
        local + "Init": "Init",
        "main::Slow": "Slow",
        "mkl::gemm<float, a::b>": "mkl::gemm<float, a::b>",
        "void ns::fill<float>(a::b)::Fill": "Fill",
        "void ns::fill<int>(a::b)::Fill": "Fill",
        "sycl::_V1::detail::__pf_kernel_wrapper<main::Odd<int> >": "Odd<int>",
        "sycl::_V1::detail::RoundedRangeKernel<sycl::_V1::item<1, true>, 1, "
        "ns::step(int)::{lambda(sycl::_V1::id<1>)#1}>": "lambda in ns::step",
        "(anonymous namespace)::K": "K",
        ">>::(": ">>::(",
    }
    lines = []
    for name in kernels:
        lines += [
            event(1, "operator()", "job.cpp", 1),
            describe(1, "kernel_name", STRING, b"typeinfo name for " + name.encode()),
            *span(1, TASK),
        ]
    for address in "0x55aa", "0x7f00":
        lines += [
            event(1, f"Memory Allocation[{address}]"),
            *span(1, TASK),
            event(1, "main", "job.cpp", 2, 2),
            *span(1, TASK, text="memcpy"),
        ]
    play(("stream", "sycl"), *lines, event(1, "operator[]"), *span(1, TASK))
    summary = report(out)
    expected = [(name, 1) for name in [*kernels.values(), "operator[]"]] + [
        ("Memory Allocation", 2),
        ("memcpy", 2),
    ]
    assert sorted((row["name"], row["count"]) for row in summary["tasks"]) == sorted(expected)
    assert "only the enqueue" in summary["xpti"]["note"] and "--xpti-detail" in ittprof("report", out).stdout


def test_a_task_that_an_exception_leaves_ends_there(play, out):
    play(
        ("stream", "sycl"),
        ("begin", "around"),
        *node(1, "thrown"),
        *node(2, "next"),
        event(3, "error"),
        notify(1, TASK),
        notify(3, DIAGNOSTICS, text="too wide"),
        ("end",),
        *span(2, TASK, notify(1, TASK)),
        notify(1, TASK + 1),
    )
    assert_sound(report(out))
    tasks = [(each["name"], each["inside"], each.get("message")) for each in spans(out) if each["ph"] == "B"]
    assert tasks == [
        ("around", [], None),
        ("thrown", ["around"], "too wide"),
        ("next", [], None),
        ("thrown", ["next"], None),
    ]


def test_waits_are_counted_once_and_not_as_work(play, out):
    inner = span(2, WAIT, ("sleep", 20), instance=7, text="event.wait[0]")
    play(
        ("stream", "sycl"),
        event(1, "queue.wait[0x10]", "job.cpp", 5),
        event(2, "graph"),
        *span(1, WAIT, *inner, text="queue.wait[0x10]"),
    )
    summary = report(out)
    waits, thread = rows(summary, "wait"), summary["processes"][0]["threads"][0]
    assert waits["queue.wait"]["line"] == 5 and waits["event.wait"]["total_ns"] >= 20000000
    assert (thread["wait_ns"], thread["task_ns"]) == (waits["queue.wait"]["total_ns"], 0)


def test_buffers_queues_and_the_memory_counter(play, out):
    def usm(kind, name):
        size, pointer = describe(1, "memory_size", UNSIGNED, b"\x10"), describe(
            1, "memory_ptr", UNSIGNED, b"\x80"
        )
        known = size if kind == ALLOCATE else pointer
        return [event(1, "main", "job.cpp", 3, 2), known, *span(1, kind, pointer, text=name)]

    def buffer(kind, handle, size):
        return [("memory", kind, 0 if size else handle, size), ("memory", kind + 1, handle, size)]

    play(
        ("stream", "sycl"),
        event(1, "queue[1]"),
        describe(1, "is_inorder", BOOLEAN, b"\0"),
        *span(1, QUEUE),
        ("stream", "sycl.experimental.buffer"),
        event(1, "main[0x7f]", "job.cpp", 4),
        ("buffer", 1, 10, 20),
        ("stream", "sycl.experimental.mem_alloc"),
        *buffer(ALLOCATE, 64, 1000),
        *usm(ALLOCATE, "usm::alloc"),
        *buffer(ALLOCATE, 0x100, 200),
        *buffer(RELEASE, 64, 0),
        *buffer(RELEASE, 0x999, 0),
        *usm(RELEASE, "usm::free"),
    )
    allocated = [event["args"]["allocated bytes"] for event in export(out) if event["ph"] == "C"]
    assert allocated == [1000, 1016, 1216, 216, 200]
    assert counts(report(out), "call") == {"mem_alloc": 2, "usm::alloc": 1, "mem_release": 2, "usm::free": 1}
    created, destroyed, buffer = spans(out)[:3]
    assert (created["name"], created["is_inorder"], destroyed["name"]) == (
        "queue_create",
        "false",
        "queue_destroy",
    )
    assert (buffer["name"], buffer["line"], buffer["element_type"], buffer["bytes"]) == (
        "construct",
        4,
        "float",
        "800",
    )


def test_threads_whose_metadata_keeps_the_tables_growing(play, out):
    play(("stream", "sycl"), ("submit", 1, 1), ("submit", 4, 5000))
    assert_sound(report(out))
    assert sorted(int(each["serial"]) for each in spans(out)) == list(range(1, 20002))


def test_an_object_that_moves_while_it_is_read_is_read_again(out):
    link = [f"-I{ROOT}/src", "-rdynamic", RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}"]
    ittprof("record", "-o", out, compile_program("subscriber/moving.c", *link))
    assert [each["key"] for each in spans(out)] == ["value"]


def test_threads_stop_before_intels_table_of_strings_grows(play, out, dispatcher):
    def visit(name, *where):
        return [event(1, name), (*where, *notify(1, SIGNAL)), ("status",)]

    lines = [("stream", "solver"), *visit("first"), ("strings", 59000), *visit("beside", "aside")]
    lines += [("strings", 61000), *visit("alone"), *visit("too late", "aside")]
    is_on = play(*lines).split()[::2]
    assert is_on == ["1", "1", "1", "0" if dispatcher == "system" else "1"]
    assert_sound(report(out), *["stopped early, at 60000 strings"] * (dispatcher == "system"))


def test_a_long_job_stays_within_the_budget(play, out):
    lines = [
        ("begin", "around"),
        ("stream", "sycl"),
        ("submit", 1, 1),
        ("status",),
        ("submit", 1, 10**7),
        ("status",),
        ("end",),
    ]
    was_on, before, is_on, after = map(
        int, play(*lines, options=["--xpti-budget", "16MiB", "--no-sample"]).split()
    )
    assert (was_on, is_on) == (1, 0) and (SANITIZE or (after - before) * 1024 < (16 + 4) * MIB)
    summary = report(out)
    assert_sound(summary, "XPTI tracing stopped early, at its budget of 16 MiB")
    assert counts(summary)["work"] > 5000


def test_spans_that_are_open_at_the_budget_end_there(play, out):
    inside = [("begin", "inner"), ("aside", "submit", 4, 10**7), ("end",), ("sleep", 100)]
    lines = [
        ("begin", "outer"),
        ("stream", "sycl"),
        event(1, "w"),
        *span(1, WAIT, *inside, text="w"),
        ("end",),
    ]
    play(*lines, ("begin", "after"), ("end",), options=["--xpti-budget", "4MiB"])
    summary = report(out)
    inner, outer, wait = rows(summary)["inner"], rows(summary)["outer"], rows(summary, "wait")["w"]
    assert (inner["unfinished"], outer["unfinished"], wait["unfinished"]) == (0, 0, 1)
    assert inner["total_ns"] < wait["total_ns"] < outer["total_ns"] - 99000000
    found = spans(out)
    assert max(each["end"] for each in found if each["name"] == "work") <= found[1]["end"]
    assert [each["inside"] for each in found if each["name"] == "after"] == [[]]


def test_the_budget_leaves_another_subscriber_running(play, out):
    other = idle_library()
    lines = [("stream", "sycl"), ("submit", 1, 50000), ("status",)]
    assert play(*lines, options=["--xpti-budget", "1MiB"], env={"XPTI_SUBSCRIBERS": other}).split()[0] == "1"
    assert_sound(report(out), "stopped early")


@pytest.fixture
def run_device(record):
    def run_device(scenario, extra=2, options=("--xpti-detail",), env=None):
        flags = [f"-I{ROOT}/src", "-isystem", package("xpti") / "include", "-rdynamic"]
        program = compile_program("subscriber/runtime.c", *flags, itt=None)
        return [int(word) for word in record(program, scenario, extra, options=options, env=env).split()]

    return run_device


@pytest.mark.parametrize(
    "scenario,extra", [("plain", 0), ("plain", 9), ("clockless", 2), ("sharing", 2), ("killed", 2)]
)
def test_kernels_get_their_devices_times_wherever_the_arguments_lie(run_device, out, scenario, extra):
    assert run_device(scenario, extra) == ([] if scenario == "killed" else [0, 2])
    summary = report(out)
    assert_sound(summary)
    kernels = {
        name: (row["total_ns"], row["domain"], row["line"]) for name, row in rows(summary, "kernel").items()
    }
    assert kernels == {"first": (3000000, "sycl", 9), "eventless": (5000000, "sycl", 9)}
    assert "urEventUse" not in counts(summary, "call") and "kind kernel" in summary["xpti"]["note"]
    for (call, kernel), delay in zip(arrows(out), [20000, 30000], strict=True):
        assert (call["name"], call["inside"], kernel["track"]) == (
            "urEnqueueKernelLaunch",
            [kernel["name"]],
            "queue 1 on abacus",
        )
        assert call["ts"] - 1000 < kernel["ts"] - delay < call["end"] + 1000


def test_kernels_that_overlap_get_a_track_each(run_device, out):
    run_device("overlapping")
    tracks = {each["name"]: each["track"] for each in spans(out) if each["api"] == "kernel"}
    assert tracks == {"long": "queue 2 on abacus", "short": "queue 2 on abacus (2)"}
    assert counts(report(out, "--thread", "*(2)"), "kernel") == {"short": 1}


def test_events_are_let_go_while_the_program_never_waits(run_device, out):
    held, most_held = run_device("many")
    assert held == 0 and most_held < 200 and counts(report(out), "kernel") == {"tiny": 20000}


@pytest.mark.parametrize(
    "scenario,why,timed", [("running", "still running", 2), ("discarding", "discards events", 0)]
)
def test_kernels_that_cannot_be_timed_are_reported(run_device, out, scenario, why, timed):
    assert run_device(scenario)[0] == 0
    assert_sound(report(out), why)
    assert len(counts(report(out), "kernel")) == timed


def test_the_budget_lets_go_of_every_event(run_device, out):
    assert run_device("many", options=["--xpti-detail", "--xpti-budget", "1MiB"])[0] == 0
    summary = report(out)
    assert_sound(summary, "stopped early")
    assert 100 < counts(summary)["tiny"] < 20000 and counts(summary)["tiny"] - counts(summary, "kernel")[
        "tiny"
    ] in (0, 1)


@pytest.mark.parametrize("alone", [True, False])
def test_the_events_of_calls_are_released_unless_another_subscriber_may_hold_them(run_device, out, alone):
    others = {} if alone else {"XPTI_SUBSCRIBERS": idle_library()}
    run_device("many", options=["--xpti-detail", "--xpti-budget", "12MiB"], env=others)
    assert (counts(report(out))["tiny"] == 20000) == alone


@pytest.mark.parametrize(
    "left_out,expected",
    [
        ("ur.call", [("eventless", "eventless"), ("first", "first")]),
        ("sycl", [("urEnqueueKernelLaunch", "urEnqueueKernelLaunch")] * 2),
        ("*", []),
    ],
)
def test_kernels_are_timed_without_their_calls_or_their_tasks(run_device, out, left_out, expected):
    assert run_device("plain", options=["--xpti-detail", "--domains", f"!{left_out}"])[0] == 0
    assert named_arrows(out) == expected and left_out not in {row["domain"] for row in report(out)["tasks"]}


def test_an_older_runtime_has_calls_and_no_kernels(play, out):
    calls = [event(1, "PI Layer"), *span(1, FUNCTION, text="piQueueFinish")]
    play(("stream", "sycl.pi"), *calls, ("stream", "sycl.pi.debug"), *calls, options=["--xpti-detail"])
    assert_sound(report(out), "needs the SYCL runtime of oneAPI 2025")
    assert [(row["domain"], row["name"]) for row in report(out)["tasks"]] == [("sycl.pi", "piQueueFinish")]


def test_without_detail_the_runtime_is_left_alone(run_device, out):
    assert run_device("plain", options=[]) == [0, 1]
    assert {row["kind"] for row in report(out)["tasks"]} == {"task", "marker"}


def variables(out, *options, **given):
    result = ittprof("record", "-o", out, *options, "--", "env", env=given)
    lines = [line.split("=", 1) for line in result.stdout.splitlines() if line.startswith(("XPTI_", "UR_"))]
    return dict(lines), warnings(result)


def test_record_sets_what_the_runtime_needs(tmp_path):
    plain = {
        "XPTI_TRACE_ENABLE": "1",
        "XPTI_SUBSCRIBERS": str(RUNTIME),
        "XPTI_FRAMEWORK_DISPATCHER": "libxptifw.so",
    }
    assert variables(tmp_path / "plain") == (plain, [])
    detailed = {**plain, "XPTI_FRAMEWORK_DISPATCHER": str(BUILTIN), "UR_ENABLE_LAYERS": "UR_LAYER_TRACING"}
    assert variables(tmp_path / "detailed", ITTPROF_XPTI="Builtin", ITTPROF_XPTI_DETAIL="True") == (
        detailed,
        [],
    )
    assert variables(tmp_path / "off", "--xpti", "off", "--xpti-detail") == ({}, [])


def test_record_replaces_none_of_the_users_values(out):
    given = {
        "XPTI_TRACE_ENABLE": "0",
        "XPTI_SUBSCRIBERS": "a.so",
        "XPTI_FRAMEWORK_DISPATCHER": "own.so",
        "UR_ENABLE_LAYERS": "X",
    }
    found, said = variables(out, "--xpti", "builtin", "--xpti-detail", **given)
    assert found == {**given, "XPTI_SUBSCRIBERS": f"a.so,{RUNTIME}", "UR_ENABLE_LAYERS": "X,UR_LAYER_TRACING"}
    assert len(said) == 1 and "gives way to XPTI_FRAMEWORK_DISPATCHER=own.so" in said[0]


def test_without_the_launcher(out):
    env = {
        "XPTI_FRAMEWORK_DISPATCHER": BUILTIN,
        "XPTI_SUBSCRIBERS": RUNTIME,
        "ITTPROF_OUTPUT": out,
        "ITTPROF_XPTI_BUDGET": "plenty",
    }
    assert run([notifier()], env=env, input=script(("stream", "sycl"), ("submit", 1, 3))).returncode == 0
    assert_sound(report(out), "ITTPROF_XPTI_BUDGET takes a size")
    assert counts(report(out)) == {"work": 3}


@pytest.mark.parametrize(
    "options,prefix,why",
    [
        ([], [], "libxptifw.so, the XPTI dispatcher, was not found; --xpti builtin"),
        (["--xpti", "builtin"], [], "the program did not use it"),
        (["--xpti", "off"], [], "--xpti off"),
        ([], ["env", "XPTI_TRACE_ENABLE=0"], "XPTI_TRACE_ENABLE"),
        ([], ["env", "XPTI_SUBSCRIBERS=a.so"], "XPTI_SUBSCRIBERS does not list"),
        ([], ["env", "-u", "XPTI_FRAMEWORK_DISPATCHER"], "XPTI_FRAMEWORK_DISPATCHER is not set"),
    ],
)
def test_the_report_says_why_a_runtime_was_silent(out, tmp_path, options, prefix, why):
    runtime = shutil.copy(idle_library(), tmp_path / "libsycl.so.8")
    lines = script(("begin", "a"), ("load", runtime), ("end",))
    ittprof("record", "-o", out, *options, "--", *prefix, notifier(), input=lines)
    assert_sound(report(out), why)


def test_a_runtime_that_spoke_needs_no_excuse(play, out, tmp_path):
    runtime = shutil.copy(idle_library(), tmp_path / "libsycl.so.8")
    play(("load", runtime), ("stream", "sycl"), ("submit", 1, 1))
    assert_sound(report(out))


@pytest.mark.unsanitized  # Python was not built with the sanitizer
def test_a_dispatcher_that_lacks_a_function_is_named(out):
    caller = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).xptiTraceInit(1, 0, b'1.0', b'sycl')"
    ittprof("record", "-o", out, "--", "/usr/bin/python3", "-c", caller, RUNTIME)
    assert_sound(report(out), "its dispatcher is too old to have xptiRegisterStream", "no process made")
