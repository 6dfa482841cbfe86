"""The drop-in from the sources that FreeBSD uses: run on Linux, and linked for FreeBSD."""

import re
import signal

import pytest
import support
import test_cases
import test_itt
import test_processes
import test_refcol
import test_storage
from cross import build_drop_in
from support import BUILD, package, run

pytestmark = pytest.mark.unsanitized  # it has a build of its own, which the sanitizers do not reach
LIBRARY = "lib/libittnotify_refcol.so"


@pytest.fixture(scope="module")
def library():
    return build_drop_in(BUILD / "portable", "-DITTPROF_PORTABLE=ON") / LIBRARY


@pytest.fixture
def portable(library, monkeypatch):
    """Has the helpers of all tests use that build."""
    monkeypatch.setattr(support, "REFCOL", library)


@pytest.fixture(params=["text", "json"])
def mode(request, portable):
    return request.param


def each(*checks):
    return pytest.mark.parametrize("check", checks, ids=lambda check: check.__name__.removeprefix("test_"))


@each(test_refcol.test_the_text_log, test_refcol.test_the_json_trace)
def test_the_same_bytes(portable, out, check):
    check(out)


@each(
    test_cases.test_many_threads,
    test_itt.test_tasks_in_every_form,
    test_processes.test_calls_at_start_and_exit,
    test_processes.test_a_plugin_loaded_again_and_again,
    test_processes.test_forked_workers,
    test_processes.test_a_pause_reaches_children,
    test_processes.test_closed_standard_streams,
    test_processes.test_a_locale_with_decimal_commas,
    test_storage.test_a_file_size_limit,
)
def test_as_the_usual_build(mode, out, check):
    check(mode, out)


@pytest.mark.full
@each(
    test_processes.test_exit_beside_busy_threads,
    test_processes.test_fork_beside_busy_threads,
    test_processes.test_cancelled_threads,
    test_processes.test_calls_in_signal_handlers,
    test_processes.test_siglongjmp_out_of_a_call,
    test_processes.test_fork_in_a_signal_handler,
)
def test_races_as_the_usual_build(mode, tmp_path, check):
    check(mode, tmp_path, 10)


@pytest.mark.parametrize("how", ["fork", "_Fork", "posix_spawn"])
def test_children(mode, out, how):
    test_processes.test_a_child_started_inside_a_task(mode, out, how)


def test_a_kill(mode, out):
    test_processes.test_death_by_signal(mode, out, "end_sigkill", signal.SIGKILL)


def test_closed_descriptors(mode, tmp_path):
    test_processes.test_closing_descriptors_and_changing_folder(mode, tmp_path)


@pytest.mark.parametrize("first", ["echo", "block_signals"])
def test_a_truncated_log(mode, out, first):
    test_storage.test_the_log_is_truncated_from_outside(mode, out, first)


@pytest.mark.full
@pytest.mark.parametrize("processor,machine", [("x86_64", "X86-64"), ("aarch64", "AArch64")])
def test_it_links_against_the_headers_and_symbols_of_freebsd(processor, machine, monkeypatch):
    """Zig has FreeBSD's headers, and makes libraries from the lists of its symbols."""
    monkeypatch.setenv("ZIG_GLOBAL_CACHE_DIR", str(BUILD / "zig-cache"))
    zig = next(package("zig").glob("bin/*zig"))
    folder = build_drop_in(
        BUILD / f"freebsd-{processor}",
        "-DCMAKE_SYSTEM_NAME=FreeBSD",
        f"-DCMAKE_SYSTEM_PROCESSOR={processor}",
        f"-DCMAKE_C_COMPILER={zig};cc;-target;{processor}-freebsd.14.0",
        "-DCMAKE_LINK_DEPENDS_USE_LINKER=OFF",  # Zig refuses that option of its linker
        "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,-z,defs",
    )
    elf = run(["readelf", "--wide", "--file-header", "--dynamic", "--dyn-syms", folder / LIBRARY]).stdout
    assert machine in elf
    assert set(re.findall(r"NEEDED.*\[(.*)\]", elf)) <= {"libc.so.7", "libm.so.5", "libthr.so.3"}
    imported = re.findall(r"GLOBAL +DEFAULT +UND (\S+)", elf)
    assert "thr_kill@FBSD_1.0" in imported and [name for name in imported if "@FBSD" not in name] == []
