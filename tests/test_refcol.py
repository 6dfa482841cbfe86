"""The drop-in's names and formats."""

import re
import shutil
import time

import pytest
from support import REFCOL, TESTS, collect, compile_program, ittprof, perfetto, run


def golden(name):
    return (TESTS / "golden" / name).read_text()


def test_the_text_log(out):
    (file,) = collect("text", [compile_program("golden.c")], out).files
    assert file.read_text() == golden("refcol.log")


def test_the_json_trace(out):
    (file,) = collect("json", [compile_program("golden.c")], out).files
    text = re.sub(r'"ts":(?!1\.000,)\d+\.\d{3},', '"ts":0.000,', file.read_text())
    assert re.sub(r'"pid":\d+,"tid":\d+', '"pid":1,"tid":1', text) == golden("refcol.json")
    assert perfetto(
        file,
        "select name from thread where name is not null",
        "select name, depth from slice where dur > 0 order by 1, 2",
        "select count(*) from flow",
        "select value from counter",
    ) == [
        ["main"],
        ["app", "0"],
        ["app", "0"],
        ["region", "0"],
        ["work", "0"],
        ["work", "0"],
        ["work", "1"],
        ["1"],
        ["7"],
    ]


def test_export_writes_the_same_lines(out):
    """A recording has no lines about handles or mistakes, and its own clock."""
    collect("record", [compile_program("golden.c")], out)

    def calls(text):
        return [line for line in text.splitlines() if not re.search(r"_create|WARN|time_begin", line)]

    assert calls(ittprof("export", out, "--format", "text", "-o", "-").stdout) == calls(golden("refcol.log"))


@pytest.mark.parametrize("switch,suffix", [(None, "log"), ("0", "log"), ("1", "json"), ("True", "json")])
def test_one_file_alone_writes_to_the_current_folder(tmp_path, switch, suffix):
    library = shutil.copy(REFCOL, tmp_path / "moved.so")
    env = {
        "INTEL_LIBITTNOTIFY64": library,
        "TZ": "EAST-13",
        **({"INTEL_LIBITTNOTIFY_GEN_JSON": switch} if switch else {}),
    }
    before = run(["date", "+%Y%m%d_%H%M%S"], env=env).stdout.strip()
    assert run([compile_program("golden.c")], env=env, cwd=tmp_path).returncode == 0
    after = run(["date", "+%Y%m%d_%H%M%S"], env=env).stdout.strip()
    (file,) = tmp_path.glob("libittnotify_refcol_*")
    assert (
        before <= re.fullmatch(rf"libittnotify_refcol_(\d{{8}}_\d{{6}})_\d+\.{suffix}", file.name)[1] <= after
    )


def test_a_name_that_is_taken_gets_a_number(out):
    program = compile_program("golden.c")
    out.mkdir()
    now = time.time()  # the names are taken for every second in which the run can begin
    stamps = " ".join(time.strftime("%Y%m%d_%H%M%S", time.localtime(now + s)) for s in range(-1, 62))
    take = f"for s in {stamps}; do echo mine >{out}/libittnotify_refcol_${{s}}_$$.log; done"
    env = {"INTEL_LIBITTNOTIFY64": REFCOL, "INTEL_LIBITTNOTIFY_LOG_DIR": out}
    assert run(["sh", "-c", f"{take}; exec {program}"], env=env).returncode == 0
    (ours,) = [file for file in out.iterdir() if file.read_text() != "mine\n"]
    assert re.fullmatch(r"libittnotify_refcol_\d{8}_\d{6}_\d+_1\.log", ours.name)


def test_a_program_that_makes_no_call_leaves_no_file(out):
    assert collect("text", ["true"], out).files == [] and not out.exists()
