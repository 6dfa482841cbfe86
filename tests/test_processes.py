"""However a process lives and ends, it is unharmed and its calls are kept."""

import random
import re
import signal
import struct
import time

import pytest
from support import (
    PLUGIN,
    REFCOL,
    RUNTIME,
    SANITIZE,
    as_root,
    collect,
    compile_program,
    counts,
    ittprof,
    report,
    run,
    start,
    warnings,
)
from test_cases import case


def shape(mode, out, *arguments, **options):
    return collect(mode, [compile_program("shapes.c"), *arguments], out, **options)


def has_no_padding(trace):
    return trace.mode == "record" or not any(
        re.search(rb"\n\n|  ", file.read_bytes()) for file in trace.files
    )


@pytest.mark.parametrize("mode", ["record", "runtime", "text", "json"])
@pytest.mark.parametrize("name,death", [("end_abort", signal.SIGABRT), ("end_sigkill", signal.SIGKILL)])
def test_death_by_signal(mode, out, name, death):
    trace = case(name, mode, out, status=-death)
    assert trace.tasks == {"work": 100, "last": 1}
    trace.assert_unfinished("last")


@pytest.mark.parametrize("how,status", [("return", 0), ("_exit", 0), ("term", -signal.SIGTERM), ("exec", 0)])
def test_other_ends(mode, out, how, status):
    trace = shape(mode, out, "end", how, status=status)
    assert trace.tasks == {"work": 100, "last": 1, **({"after exec": 10} if how == "exec" else {})}
    trace.assert_unfinished("last")
    assert len(trace.files) == 1 + (how == "exec")
    assert len(trace.by_pid) == (len(trace.files) if mode == "record" else 1)  # an export keeps images apart
    if mode == "record":
        assert len({process["pid"] for process in trace.report["processes"]}) == 1
        assert len(trace.report["processes"]) == len(trace.files)
        assert all(file.stat().st_size < 1 << 20 for file in trace.files)
    if mode == "record" and how == "exec":  # one timeline
        assert trace.find(name="last")[0]["ts"] < trace.find(name="after exec")[0]["ts"]


def test_exit_beside_busy_threads(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = case("exit_busy_threads", mode, tmp_path / "out")
        assert trace.result.stdout == "" and trace.domains == {"app"}
        assert trace.tasks.pop("pool") >= 100 and trace.tasks == {"main": 10}
        assert sum(trace.unfinished.values()) <= 4
        assert has_no_padding(trace)
        run(["rm", "-r", trace.folder])


def test_calls_at_start_and_exit(mode, out):
    trace = case("exit_handlers", mode, out)
    assert trace.tasks == dict.fromkeys(["ctor", "main", "key_dtor", "atexit", "dtor"], 1)
    assert trace.result.stdout == "" and has_no_padding(trace)


def test_a_plugin_loaded_again_and_again(mode, out):
    trace = shape(mode, out, "reload", compile_program("plugin.c", *PLUGIN))
    assert trace.tasks == {"plugin": 2000, "plugin destructor": 200}
    assert len(trace.files) == 1 and has_no_padding(trace)


def test_forked_workers(mode, out):
    by_pid = sorted(map(dict, case("fork_child", mode, out).by_pid.values()), key=len)
    assert by_pid == [{"child": 1000}] * 3 + [{"before": 10, "after": 10}]


@pytest.mark.parametrize("mode", ["record", "runtime", "text", "json"])
def test_two_processes_start_together(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = case("two_processes", mode, tmp_path / "out")
        assert trace.tasks == {"rank0": 20000, "rank1": 20000} and len(trace.files) == 2
        assert attempt or [len(tasks) for tasks in trace.by_pid.values()] == [1, 1]
        run(["rm", "-r", trace.folder])


def test_fork_beside_busy_threads(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = shape(mode, tmp_path / str(attempt), "fork_beside_threads")
        assert list(map(dict, trace.by_pid.values())).count({"child": 100}) == 10
        trace.assert_unfinished()


@pytest.mark.parametrize("how", ["fork", "_Fork", "clone", "vfork", "posix_spawn"])
def test_a_child_started_inside_a_task(mode, out, how):
    trace = shape(mode, out, "spawn", how)
    assert sorted(map(dict, trace.by_pid.values()), key=len) == [{"child": 1000}, {"outer": 1, "after": 10}]
    trace.assert_unfinished()
    if mode == "record":
        assert trace.report["problems"]["stray_ends"] == 0


def test_a_pause_reaches_children(mode, out):
    # The drop-in has no place where a new program could learn of the pause.
    expected = {
        "parent": 2,
        "resumed": 1,
        "spawned": 1,
        **({} if mode == "record" else {"spawned hidden": 1}),
    }
    assert shape(mode, out, "pause_children").tasks == expected


def test_closing_descriptors_and_changing_folder(mode, tmp_path):
    trace = case("close_fds", mode, "relative", cwd=tmp_path)
    assert trace.tasks == {"before": 10, "after": 1000}
    assert (tmp_path / "data.txt").read_text() == "payload\n"


# ThreadSanitizer takes the program's close_range for a race with whatever else uses a descriptor.
@pytest.mark.unsanitized
def test_descriptors_closed_while_we_write(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = shape(mode, tmp_path / "out", "daemon", "closing", cwd=tmp_path)
        assert trace.tasks == {"before": 10, "after": 5000}
        run(["rm", "-r", trace.folder])


# LeakSanitizer needs /proc and the right to trace at exit.
@as_root
@pytest.mark.parametrize("how", ["chroot", "setuid"])
def test_giving_up_access(mode, out, how):
    trace = shape(mode, out, "daemon", how, cwd=out.parent, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert trace.tasks == {"before": 10, "after": 5000}
    assert all(file.stat().st_size < 20 << 20 for file in trace.files) and has_no_padding(trace)


@as_root
def test_a_child_forked_without_privileges_counts_its_losses_where_nothing_is_preloaded(out):
    trace = shape(
        "record", out, "fork_unprivileged", env={"ASAN_OPTIONS": "detect_leaks=0", "ITTPROF_NO_SAMPLE": 1}
    )
    assert (trace.tasks, trace.lost) == ({"before": 10}, 100)
    assert len(warnings(trace.result)) == 1


def test_no_descriptors_left(mode, out):
    trace = shape(mode, out, "no_descriptors", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert trace.tasks == {"before": 10, "after": 20000, "child": 20000}
    assert has_no_padding(trace)


def test_closed_standard_streams(mode, out):
    assert shape(mode, out, "closed_streams", cwd=out.parent).tasks == {"work": 20000}
    assert (out.parent / "own.txt").read_bytes() == b""


def test_descriptors_and_threads_that_stay(mode, out):
    assert shape(mode, out, "footprint").result.stdout == ("0 0\n" if mode == "record" else "1 0\n")


# The sanitizers lose track of a thread that is cancelled asynchronously.
@pytest.mark.unsanitized
def test_cancelled_threads(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = shape(mode, tmp_path / "out", "cancel")
        assert (trace.tasks["main"], trace.tasks["whole"]) == (2, 4000)
        run(["rm", "-r", trace.folder])


@pytest.mark.timely
def test_calls_in_signal_handlers(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = shape(mode, tmp_path / "out", "handlers")
        loop, handled = map(int, trace.result.stdout.split())
        assert trace.tasks["loop"] == loop and handled > 0
        assert sum(count for name, count in trace.tasks.items() if name[0] == "h") == handled
        trace.assert_unfinished()
        assert attempt or not trace.parents["loop"] - {None}
        run(["rm", "-r", trace.folder])


# The sanitizers' own interceptors do not survive the jump.
@pytest.mark.unsanitized
def test_siglongjmp_out_of_a_call(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = shape(mode, tmp_path / "out", "jumps")
        returned = int(trace.result.stdout)
        if mode == "record":
            markers = counts(trace.report, "marker")["loop"]
        else:
            markers = len(trace.calls("__itt_marker") + trace.find(api="marker"))
        assert returned <= markers <= returned + 500
        assert trace.tasks == {"first": 1, "last": 1000}
        run(["rm", "-r", trace.folder])


# The sanitizers' fork takes locks that the interrupted code may hold.
@pytest.mark.unsanitized
def test_fork_in_a_signal_handler(mode, tmp_path, repeats):
    for attempt in range(repeats):
        trace = shape(mode, tmp_path / "out", "handler_forks")
        pid, loop = map(int, trace.result.stdout.split())
        assert trace.by_pid[pid] == {"first": 1, "loop": loop}
        run(["rm", "-r", trace.folder])


def test_a_locale_with_decimal_commas(mode, out):
    assert run(["localedef", "-i", "de_DE", "-f", "UTF-8", out.parent / "de_DE.UTF-8"]).returncode == 0
    trace = shape(mode, out, "comma_locale", env={"LOCPATH": out.parent, "ASAN_OPTIONS": "detect_leaks=0"})
    assert trace.result.stdout == "0,5\n"
    if mode == "text":
        assert trace.calls("__itt_counter_set_value") == ["counter_name=real counter_value=2.500000"]
    else:
        assert trace.find(real=2.5) and trace.find(data="1.5")


def ends_after_kill(mode, out):
    """Counts the ends of tasks, allowing each of the two threads one torn line."""
    if mode == "runtime":
        summary = report(out)
        assert summary["problems"]["messages"] == []
        return sum(row["count"] - row["unfinished"] for row in summary["tasks"])
    (file,) = out.iterdir()
    text = file.read_text()
    if mode == "text":
        return text.count("[INFO] __itt_task_end(...) - function args: domain=app\n")
    whole = re.findall(
        r'^\{"name":"\w+","cat":"app","ph":"(.)","ts":[\d.]+,"pid":\d+,"tid":\d+,"args":\{\S*?\}\}',
        text,
        re.M,
    )
    assert text.count('{"name"') - len(whole) <= 2 and text.rstrip().endswith("]")
    return whole.count("E")


@pytest.mark.parametrize("mode", ["runtime", "text", "json"])
def test_a_kill_at_any_moment_loses_no_call_that_had_returned(mode, tmp_path, request):
    moments, progress = random.Random(1), tmp_path / "progress"
    command = [compile_program("shapes.c"), "until_killed", progress]
    for attempt in range(
        30 if SANITIZE else 1000 if mode == "runtime" or request.config.getoption("--full") else 200
    ):
        progress.write_bytes(bytes(16))
        with start(mode, command, tmp_path / "out") as writer:
            while progress.read_bytes() == bytes(16):
                assert writer.poll() is None
            time.sleep(moments.random() * 0.001)
            writer.kill()
        returned = sum(struct.unpack("2q", progress.read_bytes()))
        assert returned <= ends_after_kill(mode, tmp_path / "out") <= returned + 2
        run(["rm", "-r", tmp_path / "out"])


@pytest.mark.unsanitized
@pytest.mark.parametrize("length", ["0", "length"])
def test_a_kill_while_the_file_is_made_is_no_damage(out, length):
    killer = compile_program("die_at_truncate.c", "-shared", "-fPIC", f"-DLAST_LENGTH={length}", itt=None)
    script = f"LD_PRELOAD={killer}:$LD_PRELOAD /bin/true; {compile_program('shapes.c')} work next 3"
    ittprof("record", "-o", out, "sh", "-c", script)
    magics = run(["head", "--quiet", "--bytes=8", *out.glob("*.events")]).stdout
    assert magics.count("ittprofP") == len(list(out.glob("*.events"))) - 1
    assert sum(file.stat().st_size for file in out.iterdir()) < 1 << 20
    summary = report(out)
    assert (counts(summary), summary["problems"]["messages"]) == ({"next": 3}, [])
    (out / "other-1-0.events").touch()
    assert len([text for text in report(out)["problems"]["messages"] if "at offset 0" in text]) == 1


@pytest.mark.unsanitized  # it brings its own
@pytest.mark.parametrize("sanitizer", ["address", "undefined", "thread"])
def test_a_program_built_with_a_sanitizer(mode, out, sanitizer):
    trace = collect(mode, [compile_program("itt/many_threads.c", sanitize=sanitizer)], out)
    assert trace.tasks == {"job": 10000} and warnings(trace.result) == []


@pytest.mark.unsanitized  # which adds its library and its symbols
@pytest.mark.parametrize(
    "library,others",
    [(RUNTIME, "ittprof_.*|xptiTrace(Init|Finish)"), (REFCOL, "Initialize|NotifyEvent|ittprof_jit_notify")],
)
def test_a_guest_needs_only_libc_and_exports_only_its_entry_points(library, others):
    dynamic = run(["readelf", "--dynamic", library]).stdout
    assert re.findall(r"NEEDED.*\[(?!ld-linux)(.*)\]", dynamic) == ["libc.so.6"] and "NODELETE" in dynamic
    exported = run(["nm", "-D", "--defined-only", "--format=just-symbols", library]).stdout.split()
    assert [name for name in exported if not re.fullmatch(others, name)] == ["__itt_api_init"]
