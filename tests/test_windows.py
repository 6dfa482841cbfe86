"""The drop-in for Windows: built with MinGW-w64, and run under Wine against a real static part."""

import os
import random
import re
import struct
import time
from pathlib import Path

import packages
import pytest
import support
import test_cases
import test_itt
import test_processes
import test_refcol
import test_storage
import wine
from support import collect, run, start, warnings

pytestmark = pytest.mark.unsanitized  # it has a build of its own, which the sanitizers do not reach
full = pytest.mark.full

# These make calls that are newer than the static part's sources.
NEWER = {"golden.c", "api.c", "itt/counter_types.c", "itt/counter_context.c"}


def compile_program(source, *flags, itt="ittapi"):
    newer = source in NEWER or "-DNEWER" in flags or itt != "ittapi"
    return wine.compile_program(wine.PROGRAMS / source, *flags, newer=newer)


def under(mode, command, folder):
    return ["wine", *map(wine.path, command)], wine.variables(mode == "json", folder)


@pytest.fixture(scope="module")
def dll():
    try:
        return wine.build_dll()
    except packages.Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="module")
def server(dll):
    try:
        with wine.server():
            yield
    except packages.Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture
def windows(server, monkeypatch):
    """Has the helpers of all tests build for Windows and run under Wine."""
    monkeypatch.setattr(support, "under", under)
    for module in test_cases, test_itt, test_processes, test_refcol, test_storage:
        monkeypatch.setattr(module, "compile_program", compile_program)


@pytest.fixture(params=["text", "json"])
def mode(request, windows):
    return request.param


def life(mode, out, *arguments, **options):
    return collect(mode, [compile_program("windows/life.c"), *arguments], out, **options)


def library(*flags):
    return compile_program("windows/library.c", "-shared", *flags)


def test_the_dll_needs_only_the_system_and_exports_only_its_entry_points(dll):
    headers = run(["x86_64-w64-mingw32-objdump", "-p", dll]).stdout
    assert sorted(re.findall(r"DLL Name: (.*)", headers)) == ["KERNEL32.dll", "msvcrt.dll"]
    assert re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.M) == [
        "Initialize",
        "NotifyEvent",
        "__itt_api_init",
    ]


def by_name(check):
    return check.__name__.removeprefix("test_")


@full
@pytest.mark.parametrize(
    "check",
    [
        test_cases.test_static_parts_of_different_ages,
        test_cases.test_names_odd,
        test_cases.test_names_long,
        test_cases.test_many_handles,
        test_cases.test_many_threads,
        test_cases.test_unbalanced,
        test_cases.test_pause_resume,
        test_cases.test_counter_types,
        test_cases.test_counter_context,
        test_cases.test_histogram_long,
        test_itt.test_tasks_in_every_form,
        test_itt.test_tracks_and_ignored_threads,
        test_itt.test_formatted_metadata_as_the_first_call,
        test_itt.test_legacy_calls,
        test_itt.test_heap_calls,
        test_itt.test_jit_methods,
        test_itt.test_domains_that_are_off_cost_only_the_inline_test,
        test_itt.test_spans_across_a_pause,
        test_itt.test_odd_arguments,
        test_processes.test_calls_at_start_and_exit,
        test_storage.test_max_size,
    ],
    ids=by_name,
)
def test_as_on_linux(mode, out, check):
    check(mode, out)


@full
@pytest.mark.parametrize(
    "check",
    [
        test_cases.test_everyday_calls,
        test_itt.test_parents_and_relations_are_flows,
        test_itt.test_counters_are_exact_under_contention,
    ],
    ids=by_name,
)
def test_json_as_on_linux(windows, out, check):
    check("json", out)


@full
@pytest.mark.parametrize(
    "check", [test_refcol.test_the_text_log, test_refcol.test_the_json_trace], ids=by_name
)
def test_the_same_bytes_as_on_linux(windows, out, check):
    check(out)


@full
def test_durations(windows, out):
    test_itt.test_durations_agree_with_clock_monotonic("json", out, [], {})


@full
def test_long_metadata(mode, out):
    test_cases.test_metadata_long(mode, out, 100000)


@full
@pytest.mark.parametrize("flags,count", [([], 174), (["-DNEWER"], 182)])
def test_layouts_and_slots(windows, out, flags, count):
    program = compile_program("windows/slots.c", f"-I{support.ROOT / 'src'}", *flags)
    slots = [line.split() for line in collect("text", [program], out).result.stdout.splitlines()]
    unbound = [name.removeprefix("__itt_heap_") for name, bound in slots if bound == "0"]
    assert (len(slots), sorted(unbound)) == (count, ["allocate_begin", "free_end", "reallocate_begin"])


@full
@pytest.mark.parametrize(
    "flags,texts",
    [
        (
            [],
            "área,任务 🚀,früh,côté,ύστερα,spät,après,é🚀,všude,główny,événement,značka,zdejší,světová,région,"
            f"тип,замок,засов,堆,模块.dll,{'y' * 70000}",
        ),
        (["-DLEGACY"], "нить,кадр,тип,замок,засов"),
        (["-DNEWER"], "área,счёт,µs;1099511627776,任务,größe=7"),
    ],
    ids=["usual", "legacy", "newer"],
)
def test_the_a_and_w_forms_log_the_same(windows, tmp_path, flags, texts):
    def log(*form):
        (file,) = collect(
            "text", [compile_program("windows/texts.c", *flags, *form)], tmp_path / str(form)
        ).files
        return file.read_text()

    wide = log("-DUNICODE")
    assert wide == log()
    assert [text for text in texts.split(",") if text not in wide] == []
    assert "!" not in wide and "and more" not in wide


@full
def test_wide_names_in_json(windows, out):
    trace = collect("json", [compile_program("windows/texts.c", "-DUNICODE")], out)
    assert (trace.tasks, trace.domains) == ({"任务 🚀": 2, "y" * 70000: 1}, {"área", "ύστερα"})
    assert [event["args"]["früh"] for event in trace.find(ph="C", name="früh")] == [1, 2]


@full
def test_formats_have_the_sizes_of_windows_and_the_c_locale(windows, out):
    trace = collect("text", [compile_program("windows/life.c", "-DNEWER"), "formats"], out)
    assert [line.split("metadata=")[1] for line in trace.calls("__itt_formatted_metadata_add")] == [
        f"-1 2 {-2**40} {2**41}",
        f"{2**42} ff 1.5 1.000000e+05",
        "é€🚀 𠜎|",
        "%Lf %s",
    ]
    assert trace.calls("__itt_counter_set_value") == [f"counter_name=real counter_value={0.1 + 0.2}"]


@full
def test_functions_are_named_by_symbol_export_or_place(mode, out):
    trace = life(mode, out, "functions", library("-s"))
    place = f"library.dll+{trace.result.stdout.strip()}"
    assert list(trace.tasks) == ["idle", "set_variables", "work", place, "0x70000", "process detach"]


@full
@pytest.mark.parametrize("folder", ["журнал 日志 🚀", "not/yet/there", "/".join(["é" * 100] * 4)], ids=len)
@pytest.mark.parametrize("spell", ["Z:{}", "Z:{}/", "//?/Z:{}"])
def test_folders(windows, tmp_path, folder, spell):
    env = {"INTEL_LIBITTNOTIFY_LOG_DIR": spell.format(tmp_path / folder)}
    trace = collect("text", [compile_program("itt/bad_log_dir.c")], tmp_path / folder, env=env)
    assert (trace.result.stdout, warnings(trace.result), trace.tasks) == ("errno 0\n", [], {"work": 1000})


@full
def test_the_current_folder_and_local_time(windows, tmp_path):
    (folder := tmp_path / "папка").mkdir()
    before = time.strftime("%Y%m%d_%H%M%S")
    trace = life("text", folder, "end", "return", cwd=folder, env={"INTEL_LIBITTNOTIFY_LOG_DIR": ""})
    stamp = re.fullmatch(r"libittnotify_refcol_(\d{8}_\d{6})_\d+\.log", trace.files[0].name)[1]
    assert before <= stamp <= time.strftime("%Y%m%d_%H%M%S")


@full
def test_variables_that_the_program_sets(mode, tmp_path):
    trace = life(mode, Path("日志"), "set_variables", cwd=tmp_path)
    assert (trace.tasks, trace.domains) == ({"work": 10000, "half": 1}, {"área", "á half \ufffd pair"})


@full
@pytest.mark.parametrize(
    "folder,cause",
    [
        ("файл", "Not a directory"),
        ("a|b", "Invalid argument"),
        ("Q:\\logs", "No such"),
        ("x/" * 3000, "too long"),
    ],
    ids=range(4),
)
def test_a_folder_that_cannot_be_used(windows, tmp_path, folder, cause):
    (tmp_path / "файл").touch()
    command, variables = under("text", [compile_program("itt/bad_log_dir.c")], folder)
    result = run(command, env=variables, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "errno 0\n")
    (warning,) = warnings(result)
    assert folder[:2] in warning
    assert cause in warning


@full
def test_the_last_error_and_errno_stay(mode, out):
    assert life(mode, out, "errors").tasks["keep_errors"] == 3000


@full
@pytest.mark.parametrize(
    "how,status", [("return", 0), ("ExitProcess", 0), ("TerminateProcess", 9), ("abort", 3), ("crash", 5)]
)
def test_ends(mode, out, how, status):
    trace = life(mode, out, "end", how, status=status)
    assert trace.tasks == {"work": 100, "last": 1}
    trace.assert_unfinished("last")
    assert status or test_processes.has_no_padding(trace)


@full
def test_a_kill_at_any_moment_loses_no_call_that_had_returned(mode, tmp_path):
    moments, progress = random.Random(1), tmp_path / "progress"
    for attempt in range(100):
        progress.write_bytes(bytes(16))
        out = tmp_path / str(attempt)
        with start(mode, [compile_program("windows/life.c"), "until_killed", progress], out) as writer:
            while progress.read_bytes() == bytes(16):
                assert writer.poll() is None
            time.sleep(moments.random() * 0.003)
            writer.kill()
        returned = sum(struct.unpack("2q", progress.read_bytes()))
        assert returned <= test_processes.ends_after_kill(mode, out) <= returned + 2
        run(["rm", "-r", out])


@full
def test_exit_kills_threads_wherever_they_are(mode, tmp_path):
    for attempt in range(40):
        trace = life(mode, tmp_path / "out", "exit_beside_threads")
        assert trace.tasks.pop("pool") and trace.tasks == {"main": 10}
        assert sum(trace.unfinished.values()) <= 2 and warnings(trace.result) == []
        run(["rm", "-r", trace.folder])


@full
def test_calls_after_a_thread_was_killed_inside_one(mode, out):
    trace = life(mode, out, "kill_threads", library(), library("-s"))
    assert len(trace.calls("__itt_marker") + trace.find(api="marker")) == 5 + 2
    assert trace.tasks == {"outer": 1, "plugin": 10, "process detach": 2}
    assert len(trace.files) == 1 and test_processes.has_no_padding(trace)
    trace.assert_unfinished()


@full
def test_free_library_and_calls_from_dllmain(mode, out):
    trace = life(mode, out, "reload", library())
    assert trace.tasks == {"plugin": 200, "thread detach": 20, "process detach": 20}
    assert len(trace.files) == 1 and test_processes.has_no_padding(trace)


@full
def test_a_log_that_is_mapped_elsewhere_keeps_its_blanks_and_stays_valid(mode, out):
    trace = life(mode, out, "map_own_log")
    assert trace.tasks == {"work": 100} and not test_processes.has_no_padding(trace)


@full
def test_a_page_of_the_log_that_goes_away(mode, out):
    """Windows lets nobody cut a mapped file, but from outside Wine it stands in for a disk that fails."""
    with start(mode, [compile_program("windows/life.c"), "wait_between"], out) as program:
        assert program.stdout.readline() == "ok\n"
        os.truncate(next(out.iterdir()), 0)
    assert program.returncode == 0 and support.Trace(mode, out).tasks == {"after": 1000}
