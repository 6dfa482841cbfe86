"""libxptifw.so and the universal ID: by themselves, beside Intel's dispatcher, and under the SYCL runtime."""

import math
import re
import shutil

import pytest
from support import BUILD, ROOT, RUNTIME, compile_program, package, run
from test_sycl import client

OURS = BUILD / "lib/ittprof/libxptifw.so"
INSIDE = [f"-I{ROOT / 'src'}"]
LINKED = [f"-L{OURS.parent}", "-lxptifw", f"-Wl,-rpath,{OURS.parent},--enable-new-dtags"]
SHARED = ["-shared", "-fPIC"]


def c_program(name, *flags):
    return compile_program(f"dispatcher/{name}.c", *INSIDE, *flags, *LINKED, itt=None)


def cpp_program(name, *flags):
    """Built with Intel's headers alone. LD_LIBRARY_PATH can give it Intel's dispatcher."""
    headers = ["-O0", "-isystem", package("xpti") / "include"]
    return compile_program(f"dispatcher/{name}.cpp", *headers, *flags, *LINKED, itt=None)


def output(*command, **variables):
    result = run(command, env=variables, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def identity(*arguments):
    modules = [BUILD / "src/libip_common.a", "-pie", "-fPIE"]
    return output(c_program("identity", *modules), *arguments)


def exported(library):
    symbols = [line.split()[-1] for line in output("nm", "-D", "--defined-only", library)]
    return {name for name in symbols if not name.startswith("_")}


def test_declarations_agree_with_intels_headers():
    output(cpp_program("abi", *INSIDE))


def test_exports_what_intels_does():
    assert exported(OURS) == exported(package("xpti") / "lib/libxptifw.so") | {"ittprof_xpti_memory"}


@pytest.mark.unsanitized
def test_needs_only_libc():
    names = re.findall(r"\((NEEDED|SONAME)\).*\[(.*)\]", "\n".join(output("readelf", "-d", OURS)))
    assert {pair for pair in names if not pair[1].startswith("ld-")} == {
        ("NEEDED", "libc.so.6"),
        ("SONAME", "libxptifw.so"),
    }


def test_ids_depend_on_neither_addresses_nor_order():
    (address, *ids), (other_address, *other_ids) = identity("print", "forward"), identity("print", "backward")
    assert address != other_address, "ASLR is off"
    assert ids == other_ids and len(set(ids)) == len(ids) == 16
    assert ids[0] == "ca12c132661f31f2"  # recordings hold such IDs, so the hash must stay


@pytest.mark.parametrize("case", ["find", "collide"])
def test_sites_stay_apart_and_are_found(case):
    identity(case)


def test_the_runtime_gives_a_site_the_same_id(out):
    output(c_program("agree", RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}"), ITTPROF_OUTPUT=out)


SIZES = [10**4, 10**5, 10**6, pytest.param(10**7, marks=pytest.mark.full)]


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("kind", ["random", "lines", "names", "addresses", "all"])
def test_no_ids_collide(kind, count):
    low, high, whole = map(int, identity("spread", kind, count)[0].split())
    assert whole == 0
    # Each half collides as often as chance has it, which tells a strong hash from a lucky one.
    expected = count**2 / 2**33
    assert [low, high] == pytest.approx([expected] * 2, abs=5 * math.sqrt(expected) + 1)


@pytest.mark.parametrize(
    "count", [10**5, pytest.param(10**7, marks=[pytest.mark.full, pytest.mark.unsanitized])]
)
def test_the_dispatcher_gives_each_neighbour_its_first_id(count):
    identity("fill", count)


@pytest.mark.parametrize(
    "case",
    [
        *["threads", "reuse", "near_misses", "forks", "unknown_ids", "bad_input", "restart", "large_object"],
        *[pytest.param(case, marks=pytest.mark.unsanitized) for case in ["wear", "no_memory"]],
    ],
)
def test_under_strain(case):
    output(c_program("strain"), case)


@pytest.mark.unsanitized
@pytest.mark.parametrize("sanitizer", ["thread", "address"])
def test_a_programs_sanitizer_finds_no_fault_with_the_dispatcher(sanitizer):
    output(c_program("strain", f"-fsanitize={sanitizer}"), "threads")


ANNOUNCED = ["loading 0", "init xpti.framework 1 0 1.0.0", "init mine 1 2 1.2", "enabled 1"]
ANNOUNCED += ["finish xpti.framework", "finish mine"]


@pytest.mark.parametrize("setting, on", [("", 1), ("1", 1), ("True", 1), ("0", 0), ("false", 0), ("what", 0)])
def test_loads_a_subscriber_once_if_enabled(setting, on, tmp_path):
    subscriber, alias = c_program("small_subscriber", *SHARED), tmp_path / "with space.so"
    alias.symlink_to(subscriber)
    variables = {"XPTI_SUBSCRIBERS": f",{alias},,{subscriber},", "XPTI_TRACE_ENABLE": setting}
    assert output(c_program("strain"), "announce", **variables) == (ANNOUNCED if on else ["enabled 0"])


def test_finds_a_bare_name_beside_the_caller(tmp_path):
    (tmp_path / "beside.so").symlink_to(c_program("small_subscriber", *SHARED))
    assert (
        output(shutil.copy(c_program("strain"), tmp_path), "announce", XPTI_SUBSCRIBERS="beside.so")
        == ANNOUNCED
    )


def test_names_each_subscriber_that_fails_to_load(tmp_path):
    (tmp_path / "text.so").write_text("no library")
    causes = {
        tmp_path / "missing.so": "No such file",
        tmp_path / "text.so": "file too short",
        "libm.so.6": "does not export xptiTraceInit",
        c_program("small_subscriber", *SHARED, "-DNO_FINISH"): "does not export xptiTraceFinish",
        c_program("small_subscriber", *SHARED, "-DUNDEFINED"): "undefined symbol: defined_nowhere",
        "x" * 5000: "File name too long",
    }
    for last, expected in [("", ["enabled 0"]), (c_program("small_subscriber", *SHARED), ANNOUNCED)]:
        subscribers = ",".join(map(str, [*causes, last]))
        result = run([c_program("strain"), "announce"], env={"XPTI_SUBSCRIBERS": subscribers})
        assert result.returncode == 0 and result.stdout.splitlines() == ["loading 0", *expected]
        for line, cause in zip(result.stderr.splitlines(), causes.values(), strict=True):
            assert line.startswith("ittprof: cannot load the XPTI subscriber ") and cause in line


# Where ours answers otherwise on purpose: the question, Intel's answer, and ours.
DIFFERENCES = {
    "tables": {('xptiRegisterObject("ab", 2, 1) == xptiRegisterObject("ab", 2, 2)', "0x1", "0")},
    "events": {("payload->code_ptr_va", "null", "pointer"), ("payload->stack_trace", "null", "caller")},
    "payloads": {
        ("xptiRegisterPayload(&payload) == id", "0", "0x1"),
        ("xptiRegisterPayload(&same) == id", "0", "0x1"),
    },
    "metadata": {("xptiQueryMetadata(nullptr)", "pointer", "null")},
    "streams": {("xptiCheckTraceEnabled(id, begin)", "0", "0x1")},
    "interfaces": {
        ("payload->code_ptr_va", "null", "pointer"),
        ("xptiLookupString(payload->name_string_id())", "null", "f"),
        ("xptiLookupString(payload->file_string_id())", "null", "a.cpp"),
        ("value", "0x1", "0x2"),  # of an item of metadata: Intel's gives the ID of its key
        ("value", "0x2", "0x3"),
    },
}
PARTS = "tables events payloads metadata large_metadata streams eventless lifetime user_types per_thread"


@pytest.mark.parametrize("part", [*PARTS.split(), "defaults", "interfaces", "scopes"])
def test_answers_as_intels_does(part):
    command = [cpp_program("contract"), part]
    variables = {"XPTI_SUBSCRIBERS": cpp_program("subscriber", *SHARED) if part == "lifetime" else ""}
    variables["ASAN_OPTIONS"] = "detect_leaks=0:alloc_dealloc_mismatch=0"  # C++ frees what C allocated
    ours = output(*command, **variables)
    theirs = output(*command, **variables, LD_LIBRARY_PATH=package("xpti") / "lib")
    pairs = [(a, b) for a, b in zip(theirs, ours, strict=True) if a != b]
    differences = {(*a.rsplit(" -> ", 1), b.rsplit(" -> ", 1)[-1]) for a, b in pairs}
    assert len(ours) > 5 and differences == DIFFERENCES.get(part, set())


def the_same_under_both(lines_under):
    """The runtime's threads race, and now and then a run has one more edge. So a pair gets several tries."""
    for _ in range(5):
        theirs, ours = (sorted(lines_under(each)) for each in [package("sycl") / "lib/libxptifw.so", OURS])
        if ours == theirs:
            break
    assert ours == theirs
    return ours


@pytest.mark.full
@pytest.mark.unsanitized
def test_a_cpp_subscriber_sees_the_same_sycl():
    variables = {
        "XPTI_SUBSCRIBERS": cpp_program("subscriber", *SHARED),
        "UR_ENABLE_LAYERS": "UR_LAYER_TRACING",
    }
    lines = the_same_under_both(
        lambda each: output(client("sycl"), XPTI_FRAMEWORK_DISPATCHER=each, **variables)
    )
    counts = {key: int(n) for key, n in re.findall(r"^(.*type .*): (\d+)$", "\n".join(lines), re.M)}
    assert counts["sycl: type 6"] == counts["sycl: type 6 joins"] in (25, 26)
    expected = {
        "sycl": {2: 1, 4: 25, 10: 24, 11: 24, 16: 22, 22: 5, 23: 5, 42: 1, 43: 1},
        "sycl.experimental.buffer": {36: 4, 37: 4, 38: 4, 39: 4, 40: 13},
        "sycl.experimental.mem_alloc": {4: 4, 32: 7, 33: 7, 34: 7, 35: 7},
        "ur.call": {28: 235, 29: 235},
    }
    for stream, by_type in expected.items():
        assert {kind: counts[f"{stream}: type {kind}"] for kind in by_type} == by_type
    assert counts["sycl: type 4 has kernel_name"] >= 7


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.parametrize("style", ["compact", "verbose"])
def test_sycl_trace_prints_the_same(style, tmp_path):
    tool = [package("sycl") / "bin/sycl-trace", "--ur.call", "--sycl", f"--print-format={style}"]
    address = r"0x[0-9a-f]+( \(\d+\))?|TID \d+|(_ptr|_object|_handle|_context|_device) : \d+"

    def trace(dispatcher):
        log = tmp_path / "loaded"
        lines = output(*tool, client("sycl"), LD_PRELOAD=dispatcher, LD_DEBUG="files", LD_DEBUG_OUTPUT=log)
        (file,) = tmp_path.iterdir()
        assert set(re.findall(r"calling init: (.*libxptifw.so)", file.read_text())) == {str(dispatcher)}
        file.unlink()
        return [re.sub(address, "ADDRESS", line) for line in lines]

    assert len(the_same_under_both(trace)) > 900
