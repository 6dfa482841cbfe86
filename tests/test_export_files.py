"""Where exports go, what a failed one leaves, and large ones."""

import os
import pty
import resource
import signal
import subprocess

import pytest
from consumers import exported, otf2_print, read_otf2, sql
from support import ITTPROF, SlowDisk, collect, compile_program, environment, ittprof, play, report, rows, run

SUFFIXES = {
    "perfetto": ".pftrace",
    "json": ".json",
    "text": ".log",
    "pprof": ".pb.gz",
    "folded": ".folded",
    "speedscope": ".speedscope.json",
    "otf2": "-otf2",
    "sqlite": ".sqlite",
    "csv": ".csv",
}
NEW = [format for format in SUFFIXES if format not in ("json", "text", "folded")]
MANY = 4_100_000


@pytest.fixture
def small(out):
    return play("record", out, "tasks 2000 work").folder


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More than a browser opens, and than the spool keeps in memory, on two threads."""
    lines = ["begin 0 all", f"tasks {MANY // 2} tiny", f"1 tasks {MANY // 2} tiny", "end"]
    return play("record", tmp_path_factory.mktemp("large") / "out", *lines).folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_default_names(small, tmp_path):
    assert "wrote out.pftrace: open it at ui.perfetto.dev" in ittprof("export", cwd=tmp_path).stderr
    for format in SUFFIXES:
        ittprof("export", "--format", format, cwd=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        "out",
        *(f"out{suffix}" for suffix in SUFFIXES.values()),
    }
    assert not [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077]


def test_the_suffix_chooses_the_format(small, tmp_path):
    for format, suffix in [*SUFFIXES.items(), ("sqlite", ".db"), ("perfetto", ".bin")]:
        ittprof("export", small, "-o", path := tmp_path / f"x{suffix}")
        assert (
            "ENTER" in otf2_print(path)
            if format == "otf2"
            else path.read_bytes() == exported(small, format).read_bytes()
        )
    said = ittprof("export", small, "-o", tmp_path / "x.svg").stderr
    assert "in the format perfetto" in said and "ittprof view" in said
    ittprof("export", small, "-f", "csv", "-o", tmp_path / "x.json")
    assert (tmp_path / "x.json").read_text().startswith("kind,")


@pytest.mark.parametrize("format", [format for format in NEW if format != "otf2"])
def test_a_pipe_gets_the_same(small, tmp_path, format):
    (scratch := tmp_path / "scratch").mkdir()
    command = [ITTPROF, "export", small, "--format", format, "-o", "-"]
    piped = subprocess.run(command, env=environment(TMPDIR=scratch), capture_output=True, check=True)
    assert piped.stdout == exported(small, format).read_bytes() and not list(scratch.iterdir())


def test_what_cannot_go_to_a_terminal_or_a_pipe(small, tmp_path):
    terminal, line = pty.openpty()
    result = subprocess.run(
        [ITTPROF, "export", small, "-o", "-"], stdout=line, stderr=subprocess.PIPE, text=True
    )
    os.close(terminal), os.close(line)
    assert result.returncode == 1 and "not for a terminal" in result.stderr
    assert "name a folder" in ittprof("export", small, "-f", "otf2", "-o", "-", status=1).stderr
    (scratch := tmp_path / "scratch").mkdir()
    closed = run(
        ["sh", "-c", '"$0" export "$1" -f sqlite -o - | true', ITTPROF, small], env={"TMPDIR": scratch}
    )
    assert closed.stderr == "" and not list(scratch.iterdir())


@pytest.mark.parametrize("format", NEW)
def test_a_failed_export_leaves_the_earlier_one(small, tmp_path, format):
    target, before = exported(small, format), contents(tmp_path)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)), "status": 1}
    (line,) = ittprof("export", small, "-f", format, "-o", target, **limit).stderr.splitlines()[-1:]
    assert f"cannot write {target}" in line and "too large" in line
    assert (
        "no metric" in ittprof("export", small, "-f", format, "-o", target, "--metric", "x", status=1).stderr
    )
    assert (
        "No such file" in ittprof("export", small, "-f", format, "-o", tmp_path / "no/such", status=1).stderr
    )
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", NEW)
def test_a_full_disk(large, tmp_path, format):
    """The disk has room for an earlier export of little, and then none."""
    script = """mount -t tmpfs -o size=1m none "$2" && cd "$2" || exit 77
        "$0" export "$1" -f "$3" -o x --to 0 2>/dev/null && find . -type f | sort | xargs cksum && echo
        head -c 2000000 /dev/zero >filler 2>/dev/null
        "$0" export "$1" -f "$3" -o x; echo $?
        rm filler && echo && find . -type f | sort | xargs cksum && ls"""
    result = run(
        ["unshare", "--mount", "--map-root-user", "sh", "-c", script, ITTPROF, large, tmp_path, format]
    )
    if result.returncode == 77 or "unshare:" in result.stderr:
        pytest.skip("no right to mount a small file system")
    before, status, after = result.stdout.split("\n\n")
    assert (status, after) == ("1", before + "\nx\n") and "No space left" in result.stderr


@pytest.mark.parametrize("format", ["perfetto", "sqlite", "otf2"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt(large, tmp_path, format, number):
    ittprof("export", large, "-f", format, "-o", tmp_path / "x", "--to", "0")
    before = contents(tmp_path)
    disk = SlowDisk()
    process = subprocess.Popen(
        [ITTPROF, "export", large, "-f", format, "-o", tmp_path / "x"],
        stdin=disk.stdin,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(**disk.variables),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    with disk.stalled():
        assert contents(tmp_path).keys() > before.keys()
        process.send_signal(number)
        process.wait(timeout=60)
    assert "interrupted" in process.communicate()[1] and process.returncode == 1
    assert contents(tmp_path) == before


def test_an_archive_takes_the_place_of_an_archive_and_of_nothing_else(small, tmp_path):
    def write(name, *options, status=0):
        return ittprof(
            "export", small, "-f", "otf2", "-o", name, *options, cwd=tmp_path, status=status
        ).stderr

    for name in ("with space/", "trace.otf2"):
        write(name)
        assert read_otf2(tmp_path / name).spans.keys() == {("task", "app", "work")}
        write(name, "--task", "none")
        assert read_otf2(tmp_path / name).spans == {}
    recording = contents(small)
    assert "out.otf2/traces.otf2" in write("out.otf2") and contents(small) == recording
    assert "ENTER" in otf2_print(tmp_path / "out.otf2")
    (tmp_path / "with space/traces/thesis.tex").write_text("mine")
    before = contents(tmp_path)
    assert "in the way" in write("with space", status=1) and "is a file" in write("trace.def", status=1)
    assert "none is left" in write("empty", "--pid", "1", status=1) and contents(tmp_path) == before


@pytest.mark.unsanitized  # too slow there
def test_too_much_for_a_browser(large, tmp_path):
    warning = ittprof("export", large, "-o", tmp_path / "trace").stderr
    assert "4.1 million events" in warning and all(name in warning for name in ("--from", "--task", "--rank"))
    assert (tmp_path / "trace").stat().st_size < 10 * MANY
    advice = warning.split("--min-duration ")[1].split(",")[0]
    assert ittprof("export", large, "-o", tmp_path / "trace.pftrace", "--min-duration", advice).stderr == ""


@pytest.mark.full
def test_more_than_the_spool_holds(large, tmp_path):
    ittprof("export", large, "-f", "otf2", "-o", tmp_path / "x")
    total = """$1 == "ENTER" { n++; t -= substr($3, 7) }
        $1 == "LEAVE" { t += substr($3, 7) } END { printf "%d %.0f", n, t }"""
    printed = run(
        ["sh", "-c", 'otf2-print -Werror "$0" | awk "$1"', tmp_path / "x/traces.otf2", total], timeout=600
    )
    tasks = rows(report(large)).values()
    assert printed.stdout == f"{MANY + 1} {sum(row['total_ns'] for row in tasks)}"


def test_the_locations_of_an_archive_share_their_empty_definitions(out):
    play("record", out, *(f"open {id} request" for id in range(1, 40)))
    archive = exported(out, "otf2")
    files = [path.stat().st_ino for path in archive.glob("traces/*.def")]
    assert len(files) >= 40 and len(set(files)) == 1
    assert [count for count, _ in read_otf2(archive).spans.values()] == [39]


def test_long_names_and_metadata(out):
    for program in ("itt/names_long.c", "itt/metadata_long.c"):
        folder = collect("record", [compile_program(program)], out / program[4:]).folder
        files = {format: exported(folder, format) for format in NEW}
        assert sorted(sql(files["sqlite"], "select name from spans")) == sorted(
            [name] for name in rows(report(folder))
        )
        assert len(read_otf2(files["otf2"]).spans) == len(rows(report(folder)))


def test_only_its_own_format_needs_a_library(small, tmp_path):
    (tmp_path / "libsqlite3.so.0").write_text("broken")
    broken = {"env": {"LD_LIBRARY_PATH": tmp_path}, "cwd": tmp_path}
    assert "needs libsqlite3.so.0" in ittprof("export", small, "-o", "x.db", status=1, **broken).stderr
    ittprof("export", small, "-o", "x.csv", **broken)
    assert [path.name for path in tmp_path.glob("x.*")] == ["x.csv"]
