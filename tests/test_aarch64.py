"""Cross-builds the whole product, and runs the other tests on it under qemu-user."""

import os
import platform
import re
import sys

import pytest
from packages import DEPS
from support import BUILD, ROOT, TESTS, package, run

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]

FILES = "unit cases itt processes record reading api sampler profile clients tracepoints memory_records"
SINGLE = """memory.py::test_every_form_is_counted_exactly[glibc]
    memory.py::test_every_form_is_counted_exactly[jemalloc]
    memory.py::test_a_free_on_another_thread_is_charged_to_the_allocating_path
    dispatcher.py::test_sites_stay_apart_and_are_found dispatcher.py::test_under_strain
    exports.py::test_rows_and_totals_agree_and_equal_pids_stay_apart"""
# Parts of tests' names, by why they cannot pass there.
LEFT_OUT = {
    "the static part for aarch64 is older": """counter_types counter_context tasks_in_every_form
        exact_under_contention formatted_metadata report_by_key across_a_pause odd_arguments table_of_slots
        plugin_loaded_again decimal_commas""",
    "they run the host's programs, or libraries without ITT on aarch64": """python test_node tbb libomp_13
        sanitizer installed_copy keeps_its_streams short_images users_variables file_is_made""",
    "they need other users": "setuid without_privileges planted_link",
    "qemu ignores madvise and RLIMIT_AS, has no seccomp or vDSO, and keeps a thread and signals": """-_Fork]
        task[record-clone] task[text-clone] task[json-clone] seccomp vdso threads_that_stay 63]
        fork_in_a_signal_handler no_memory""",
    "qemu hangs on them without a profiler too": "spawning cancelled_threads",
    "qemu's counter has steps of a microsecond, and starting takes it long": """are_flows perfetto_reads
        each_moment_once kill_at_any_moment deep_nesting clang++ separate_debug_files""",
    "they know x86-64's layout or instructions": "ibtplt damaged_binaries windows_of_a_long",
}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the other tests run on aarch64 as they are")
def test_the_suite_passes_on_aarch64():
    root, build = package("arm-root"), BUILD / "aarch64"
    qemu = package("qemu-user-static") / "usr/bin/qemu-aarch64-static"
    package("arm-ittapi")
    settings = [f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/aarch64-linux-gnu.cmake", f"-DCMAKE_SYSROOT={root}"]
    compilers = {"PATH": f"{package('arm-gcc')}/bin:{os.environ['PATH']}"}
    left_out = " or ".join(" ".join(LEFT_OUT.values()).split())
    tests = [TESTS / f"test_{name}.py" for name in FILES.split()]
    tests += [f"{TESTS}/test_{name}" for name in SINGLE.split()]
    suite = [sys.executable, "-m", "pytest", "-n", os.cpu_count(), "-k", f"not ({left_out})", *tests]
    # The folder has binutils for aarch64 under their plain names.
    tools = {"PATH": f"/usr/aarch64-linux-gnu/bin:{os.environ['PATH']}", "ITTPROF_BUILD": build, "CI": ""}
    tools["ITTPROF_DEPS"] = DEPS
    for command, variables in [
        (
            ["cmake", "-S", ROOT, "-B", build, "-DITTPROF_TESTS=ON", "-DITTPROF_WERROR=ON", *settings],
            compilers,
        ),
        (["cmake", "--build", build, "--parallel", os.cpu_count()], {}),
        ([TESTS / "tools/emulate", qemu, root, *suite], tools),
    ]:
        result = run(command, env=variables, cwd=ROOT, timeout=3000)
        assert result.returncode == 0, result.stdout[-20000:] + result.stderr[-5000:]
    print(result.stdout)
    assert int(re.search(r"(\d+) passed", result.stdout)[1]) > 300
