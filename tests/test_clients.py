"""Real libraries, unmodified. Each must exit and print as it does alone."""

import collections
import platform
import re

import pytest
from folded import Paths
from support import (
    EMULATED,
    ROOT,
    TESTS,
    collect,
    compile_program,
    counts,
    ittprof,
    package,
    perfetto,
    report,
    rows,
    run,
)

pytestmark = pytest.mark.unsanitized  # the libraries are not built for them
CLIENTS = TESTS / "programs/clients"


def client(mode, out, command, env=None):
    alone = run(command, env=env, timeout=300)
    assert alone.returncode == 0, alone.stderr
    trace = collect(mode, command, out, env=env, timeout=300)
    assert trace.result.stdout == alone.stdout
    return trace


def calls(trace):
    """How often each function was called, by the text log."""
    if trace.mode == "text":
        return collections.Counter(function.removeprefix("__itt_") for function, _ in trace.lines)
    log = ittprof("export", trace.folder, "--format", "text", "-o", "-").stdout
    return collections.Counter(re.findall(r"^\[\w+\] (?:__itt_)?(\w+)", log, re.M))


def assert_calls(trace, **expected):
    """Under the JSON drop-in, which has no line for each call, Perfetto must read the trace instead."""
    if trace.mode == "json":
        (slices,) = perfetto(trace.files[0], "select count(*) from slice")
        assert int(slices[0]) == sum(event["ph"] in "BbXi" for event in trace.events)
        return
    found = calls(trace)
    assert {name: found[name] for name in expected} == expected


def tbb(*flags):
    return [compile_program("clients/tbb.cpp", *flags, "-ltbb", "-ltbbmalloc", itt=None)]


def openmp():
    return [compile_program("clients/omp.c", "-fopenmp", compiler="clang-14", itt=None)]


def onednn():
    return [compile_program("clients/onednn.cpp", "-ldnnl", itt=None)]


def test_tbb(mode, out):
    trace = client(mode, out, tbb())
    assert trace.tasks["tbb_parallel_for"] >= 10 and trace.domains == {"tbb"}
    assert_calls(trace, task_group=14, id_create=14, sync_create=258)


def test_tbb_flow_graph(mode, out):
    trace = client(mode, out, tbb("-DTBB_USE_PROFILING_TOOLS=1"))
    assert_calls(trace, region_begin=200, region_end=200, relation_add=3, metadata_str_add=1)
    if mode != "record":
        assert trace.tasks["body"] == 200
        return
    assert (trace.tasks["square"], trace.tasks["function_node"]) == (100, 100)
    assert counts(trace.report, "region") == {"graph": 200}
    assert ("tbb::spin_mutex", 10000, 10000) in [
        (row["type"], row["waits"], row["holds"]) for row in trace.report["sync"]
    ]
    assert trace.report["problems"]["stray_ends"] == 0


@pytest.mark.parametrize("stripped", [False, True])
def test_tbb_locks_are_named_by_their_variables(out, tmp_path, stripped):
    built = compile_program("clients/tbb_locks.cpp", "-DTBB_USE_PROFILING_TOOLS=1", "-ltbb", itt=None)
    program = tmp_path / "locks"
    assert run(["objcopy", *["--strip-all"] * stripped, built, program]).returncode == 0
    ittprof("record", "-o", out, program)
    program.unlink()
    summary = report(out)
    names = {row["holds"]: row["name"] for row in summary["sync"] if row["type"] == "tbb::spin_mutex"}
    static = [names[holds] for holds in (101, 102, 103)]
    if stripped:
        assert len(set(static)) == 3 and all(re.fullmatch(r"locks\+0x[0-9a-f]+", name) for name in static)
    else:
        assert static == ["store::table_lock", "shards", "shards+0x40"]
    assert names[104] == "given" and names[105].startswith("0x") and summary["problems"]["messages"] == []


def test_openmp(mode, out):
    trace = client(mode, out, openmp())
    assert_calls(trace, frame_submit_v3=60, metadata_add=70, mark=11, thr_name_set=2, task_begin=0)
    if mode == "record":
        line = (CLIENTS / "omp.c").read_text().splitlines().index("#pragma omp parallel num_threads(2)") + 1
        (region,) = trace.report["openmp"]
        assert (region["name"], region["count"], region["threads"]) == (f"main (omp.c:{line})", 10, 2)
        assert [row["holds"] for row in trace.report["sync"] if row["type"] == "OMP Critical"] == [20]
        ittprof("export", out, "--format", "json", "-o", out / "trace.json")
        assert perfetto(
            out / "trace.json",
            f"select count(*) from slice where name = '{region['name']}' and category like '%parallel%'",
        ) == [["10"]]


def test_openmp_imbalance(out):
    program = compile_program("clients/imbalance.c", "-fopenmp", compiler="clang-14", itt=None)
    trace = collect("record", [program], out)
    (region,) = trace.report["openmp"]
    waited = float(trace.result.stdout) * 1e9
    assert waited <= region["barrier_wait_ns"] * 1.01 and region["barrier_wait_ns"] <= 2 * region["total_ns"]
    assert region["imbalance_percent"] == pytest.approx(
        50 * region["barrier_wait_ns"] / region["total_ns"], abs=0.1
    )
    assert re.search(r"OpenMP regions\n.*\n.*% .* main \(imbalance.c:\d+\)", ittprof("report", out).stdout)


def test_openmp_from_gcc(out):
    program = compile_program("clients/omp.c", "-fopenmp", itt=None)
    (region,) = client("record", out, [program], env={"LD_PRELOAD": "libomp.so.5"}).report["openmp"]
    assert (region["name"], region["count"]) == ("[unknown place]", 10)


def test_clang_14_on_libomp_13(mode, out):
    library = next(package("libomp5-13").rglob("llvm-13/lib/libomp.so.5"))
    trace = client(mode, out, openmp(), env={"LD_PRELOAD": library})
    assert_calls(trace, frame_submit_v3=0, thr_name_set=2)
    if mode == "record":
        assert "libomp 13" in trace.report["problems"]["messages"][0] and trace.report["sync"]


def test_onednn(mode, out):
    # oneDNN also dumps each kernel that it reports, and how many there are depends on the processor.
    trace = collect(mode, onednn(), out, env={"OMP_NUM_THREADS": 2, "ONEDNN_JIT_DUMP": 1}, cwd=out.parent)
    kernels = len(list(out.parent.glob("*.bin")))
    assert kernels or EMULATED or platform.machine() != "x86_64"
    assert (trace.result.stdout, trace.tasks) == ("ok\n", {"matmul": 20})
    assert_calls(trace, iJIT_NotifyEvent=kernels)
    if mode == "record":
        assert len(trace.report["jit"]) == kernels


@pytest.mark.timely
@pytest.mark.skipif(
    bool(EMULATED) or platform.machine() != "x86_64", reason="these kernels of oneDNN are for x86-64"
)
@pytest.mark.parametrize("isa", ["SSE41", "AVX", "AVX2", "ALL"])
def test_paths_lead_out_of_onednns_kernels(out, isa):
    """Some of them run with their stack pointer in a workspace on the heap."""
    program = compile_program(ROOT / "examples/network.c", "-ldnnl", itt=None)
    ittprof("record", "-o", out, "--rate", 2000, program, env={"ONEDNN_MAX_CPU_ISA": isa})
    paths = Paths(out)
    assert paths.under("[partial]") < 0.01 * paths.under()


def test_python_binding(mode, out):
    trace = client(mode, out, [package("binding") / "bin/python", CLIENTS / "binding.py"])
    assert trace.tasks == {"work": 12, "outer": 1}  # and one more that the script pauses
    assert "worker" in trace.thread_names
    assert_calls(
        trace,
        task_begin_overlapped=2,
        task_end_overlapped=2,
        event_start=1,
        pt_region_create=1,
        pause=1,
        resume=1,
    )
    if mode == "record":
        assert counts(trace.report, "event") == {"größe": 1}
        assert counts(trace.report, "overlapped") == {"a": 1, "b": 1}
        assert all(row["total_ns"] >= 10e6 for row in rows(trace.report, "overlapped").values())


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_python_multiprocessing(mode, out, method):
    trace = client(mode, out, [package("binding") / "bin/python", CLIENTS / "workers.py", method])
    assert trace.tasks == {"main": 1, "job": 40} and len(trace.by_pid) == 5
    trace.assert_unfinished()


def frameworks(script):
    return [package("frameworks") / "bin/python", CLIENTS / script]


@pytest.mark.full
def test_pytorch(mode, out):
    trace = client(mode, out, frameworks("torch_plain.py"), env={"OMP_NUM_THREADS": 2})
    assert sum(trace.tasks.values()) == 180
    assert_calls(trace, formatted_metadata_add=180)
    assert mode == "json" or calls(trace)["frame_submit_v3"] >= 200  # how many depends on the processor
    if mode == "record":
        assert trace.report["openmp"] and trace.report["jit"]
        shapes = [
            row["by"] for row in report(out, "--by", "metadata")["tasks"] if row["name"] == "convolution"
        ]
        assert len(shapes) >= 2 and all("ic3" in shape for shape in shapes)


@pytest.mark.full
@pytest.mark.parametrize("old_api", [False, True])
def test_numba(mode, out, old_api):
    env = {
        "NUMBA_ENABLE_PROFILING": 1,
        "NUMBA_NUM_THREADS": 1,
        **({"INTEL_JIT_BACKWARD_COMPATIBILITY": 1} if old_api else {}),
    }
    trace = client(mode, out, frameworks("numba_jit.py"), env=env)
    assert_calls(trace, module_load_with_sections=0 if old_api else 10)
    if mode == "record":
        assert any("__main__::total" in code["name"] and code["size"] > 1 for code in trace.report["jit"])
        assert any(code["lines"] for code in trace.report["jit"]) == old_api


@pytest.mark.full
def test_opencv(mode, out):
    prefix = package("frameworks")
    flags = [f"-I{next(prefix.glob('include/opencv?'))}", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    program = compile_program(
        "clients/opencv.cc", *flags, "-lopencv_imgproc", "-lopencv_core", compiler="c++", itt=None
    )
    trace = client(mode, out, [program], env={"OPENCV_LOG_LEVEL": "SILENT"})
    assert [count for name, count in trace.tasks.items() if "cv::GaussianBlur" in name] == [10]
    assert_calls(trace, region_begin=1)
