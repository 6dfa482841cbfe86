"""The command on a real pseudo-terminal, and its manual and completion under real man, bash and zsh."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time
import unicodedata

import pytest
from forge import Process, two_processes
from support import (
    BUILD,
    ITTPROF,
    ROOT,
    TESTS,
    SlowDisk,
    collect,
    compile_program,
    environment,
    ittprof,
    report,
    run,
)

COLOUR = re.compile(r"\x1b\[\d+m")
COMMANDS = re.findall(r"^  (\w+)  ", ittprof("--help").stdout, re.M)


class Terminal:
    """Runs a command with a terminal of its own."""

    def __init__(self, command, columns=80, env=None, **options):
        self.descriptor, line = pty.openpty()
        fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 200, columns, 0, 0))
        self.process = subprocess.Popen(
            list(map(str, command)),
            env=environment(**{"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "", **(env or {})}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(line, termios.TIOCSCTTY, 0),
            **{"stdin": line, "stdout": line, "stderr": line, **options},
        )
        os.close(line)

    def read(self, until=None):
        """Up to that text, or to the end."""
        data = b""
        with contextlib.suppress(OSError):  # the last writer has gone
            while until is None or until.encode() not in data:
                assert select.select([self.descriptor], [], [], 60)[0], data
                data += os.read(self.descriptor, 65536)
        return data.decode().replace("\r\n", "\n")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self.descriptor)
        self.process.kill()
        self.process.wait()


def shown(*arguments, columns=80, env=None):
    with Terminal([ITTPROF, *arguments], columns, env, stderr=subprocess.DEVNULL) as terminal:
        text = terminal.read()
        assert terminal.process.wait() == 0
    return text


def plain(*arguments, columns=80, **variables):
    return shown(*arguments, columns=columns, env={"NO_COLOR": "1", **variables})


def width(line):
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line
    )


def table(text, title):
    return text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()


VECTOR = "std::vector<std::pair<int, float>, std::allocator<std::pair<int, float> > >"
TEMPLATE = f"void geo::mesh::(anonymous namespace)::Solver<{VECTOR}>::relax<{VECTOR}>({VECTOR}&, int) const"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    process = Process()
    names = [
        "畳み込み層の計算" * 12,
        "x" + "🚀" * 70,
        "e\u0301" * 150,
        "\x1b[31mred\x1b]0;title\x07\x9b2J",
        TEMPLATE,
        "a" * 5000,
    ]
    for name in names:
        process.begin(name, "dnnl::primitive::execute")
        process.sample(process.path("main " * 40 + "leaf"), 4_000_000)
        process.add(151, value=process.next_node, serial=process.path("main"), name=process.string(name))
        process.sample(process.next_node, 8_000_000)
        process.next_node += 1
    for _ in names:
        process.end()
    return process.write(tmp_path_factory.mktemp("awkward") / "run")


@pytest.mark.parametrize("columns", [24, 40, 59, 60, 61, 80, 200])
def test_everything_fits(awkward, columns):
    views = [["report", awkward, *view.split()] for view in ("", "--tree --top-down --bottom-up --lines")]
    views += [
        ["report", TESTS / "fixtures/v1"],
        ["diff", awkward, TESTS / "fixtures/v1"],
        ["diff", awkward, awkward],
    ]
    views += [[command, "--help"] for command in COMMANDS if columns >= 40] + [["--help"]]
    for arguments in views:
        text = plain(*arguments, columns=columns, LC_ALL="C")
        assert max(map(width, text.splitlines())) <= columns, text
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]| \n", text)
    rows = table(plain("report", awkward, columns=columns), "Tasks")
    assert len(rows) == 7 and max(map(width, rows)) == columns


def test_columns_line_up_after_wide_characters(out):
    process = Process()
    for unit in ("秒秒秒", "e\u0301e\u0301", "🚀", "abc"):
        process.add(153, name=process.string(f"metric {unit}"), data=unit.encode())
    rows = table(plain("report", process.write(out)), "Metrics, for --metric")
    assert len({width(re.split("name|cpu|metric", row)[0]) for row in rows}) == 1 and len(rows) == 6


def test_optional_columns_go_before_the_name(out):
    process = Process()
    process.begin("softmax_v2", "dnnl::primitive::execute")
    process.end()
    process.write(out)
    heading, row = table(plain("report", out, columns=60), "Tasks")
    assert heading.split() == ["total", "self", "count", "name"] and row.endswith("::execute] softmax_v2")
    everything = "total self count min median p99 max name".split()
    assert table(plain("report", out, columns=200), "Tasks")[0].split() == everything
    assert table(ittprof("report", out, env={"COLUMNS": 40}).stdout, "Tasks")[0].split() == everything


@pytest.mark.unsanitized  # they bring their own allocators
def test_memory_in_a_narrow_terminal(out):
    ittprof("record", "-o", out, "--memory=all", "--", sys.executable, "-Sc", "kept = bytes(50 << 20)")
    text = plain("report", out, columns=60)
    assert table(text, "Allocated")[0].split()[-1] == "function" and max(map(width, text.splitlines())) <= 60
    assert re.search(r"5\d\.\d MiB .*live bytes", text)


def test_a_terminal_without_a_size(awkward):
    for variable, columns in (("", 80), ("50", 50), ("junk", 80)):
        assert max(map(width, plain("report", awkward, columns=0, COLUMNS=variable).splitlines())) == columns


@pytest.mark.parametrize(
    "name,room,expected",
    [
        (TEMPLATE, 300, TEMPLATE),
        (
            TEMPLATE,
            110,
            "void geo::mesh::(anonymous namespace)::Solver<...>::relax<...>(std::vector<...>&, int) const",
        ),
        (TEMPLATE, 60, "void geo::mesh::Solver<...>::relax<...>(...) const"),
        (TEMPLATE, 36, "Solver<...>::relax<...>(...) const"),
        (
            f"a::b::run({VECTOR})::{{lambda(int, int)#1}}::operator()(int, int) const",
            36,
            "a::b::run(...)::{lambda}",
        ),
        (f"geo::Box<{VECTOR}>::operator<({VECTOR})", 44, "geo::Box<...>::operator<(std::vector<...>)"),
        (f"geo::Box<{VECTOR}>::operator->()", 40, "geo::Box<std::vector<...>>::operator->()"),
        (
            "load a < b, then (some long remark that is no C++ at all)",
            36,
            "load a < b, then ...s no C++ at all)",
        ),
    ],
)
def test_long_names_keep_what_matters(out, name, room, expected):
    process = Process()
    process.begin(name, "")
    process.end()
    process.write(out)
    for columns in range(room + 20, room + 80):  # the narrowest terminal that leaves the name that room
        heading, row = table(plain("report", out, columns=columns), "Tasks")
        if columns - heading.index("name") == room:
            break
    else:
        pytest.fail(f"no width leaves the name {room} columns")
    assert row[heading.index("name") :] == expected
    assert report(out)["tasks"][0]["name"] == name


def test_a_deep_tree_says_how_deep(awkward):
    rows = table(plain("report", awkward, "--top-down", columns=60), "Calls, top-down")
    assert [row.split()[-2:] for row in rows if row.endswith("leaf")] == [["40", "leaf"]]
    assert len({row.index("main") for row in rows if re.search(r"\d main", row)}) == 1


def test_the_heading_has_the_length_of_the_run(out):
    for pid, seconds in (10, 3), (11, 2):
        process = Process(pid)
        process.begin("step")
        process.now += seconds * 10**9
        process.end()
        process.write(out)
    for jobs in 1, 2:
        assert ittprof("report", out, "-j", jobs).stdout.startswith(
            f"{out}: 2 processes, 2 threads, 3.00 s\n"
        )


def test_mere_callers_are_listed_on_request(out):
    process = Process()
    process.sample("trunk leaf", 1000)
    process.write(out)
    short, whole = (ittprof("report", out, *top).stdout for top in ([], ["--top", "0"]))
    assert "leaf" in short and "trunk" not in short and "and 1 more" in short and "trunk" in whole


def test_long_times_have_large_units(out):
    process = Process()
    for name, seconds in (("a", 999), ("b", 1500), ("c", 90_000)):
        process.begin(name)
        process.now += seconds * 10**9
        process.end()
    rows = table(ittprof("report", process.write(out)).stdout, "Tasks")
    assert [row.split()[:2] for row in rows[1:]] == [["25.0", "h"], ["25.0", "min"], ["999", "s"]]


@pytest.mark.parametrize("command", ["report", "diff"])
def test_colour(awkward, command):
    arguments = [command, awkward] + [TESTS / "fixtures/v1"] * (command == "diff")
    coloured = shown(*arguments)
    assert COLOUR.search(coloured) and COLOUR.sub("", coloured) == plain(*arguments)
    assert ("\x1b[31m" in coloured) == ("\x1b[32m" in coloured) == (command == "diff")
    assert "\x1b" not in shown(*arguments, env={"TERM": "dumb"}) + shown(*arguments, "--json")
    piped = ittprof(*arguments, env={"TERM": "xterm"}).stdout
    assert "\x1b" not in piped and "\\x1b[31mred\\x1b]0;title\\x07\\xc2\\x9b2J" in piped


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize(
    "arguments", ["report v1", "report v1 --json", "diff v1 v1", "export v1 -o -", "--help", "--manual"]
)
def test_a_closed_pipe_is_quiet(arguments, ignored):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"cwd": TESTS / "fixtures", "restore_signals": not ignored, "env": environment()}
    result = subprocess.run([ITTPROF, *arguments.split()], stdout=writer, stderr=subprocess.PIPE, **options)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1 if ignored else -signal.SIGPIPE, b"")


@pytest.mark.parametrize("arguments", ["diff v1 v1", "--help", "report --help", "--version", "--manual"])
def test_a_full_disk_is_not(arguments):
    result = run(["sh", "-c", f'"$0" {arguments} >/dev/full', ITTPROF], cwd=TESTS / "fixtures")
    assert result.returncode == 1 and "No space left" in result.stderr


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    collect("record", [compile_program("shapes.c"), "work", "a", 10**6], folder / "run")
    yield folder
    shutil.rmtree(folder)


def stalled(arguments, folder, until=None, env=None, **options):
    """What the terminal shows when the command's reading stalls until that text, or for over a second."""
    disk = SlowDisk()
    command, env = [ITTPROF, *arguments.split()], {**disk.variables, **(env or {})}
    with Terminal(command, 50, env, cwd=folder, stdin=disk.stdin, **options) as terminal:
        with disk.stalled():
            time.sleep(0 if until else 1.3)
            text = terminal.read(until) if until else ""
        text += terminal.read()
        assert terminal.process.wait() == 0
    return text


@pytest.mark.parametrize(
    "arguments", ["report run", "diff run run", "export run -o trace", "view run -o page.html"]
)
def test_progress(large, arguments):
    frames, after = stalled(arguments, large, until="\rreading").split("\r\x1b[K")
    assert re.search(r"\rreading +\d+% \[[#.]+\] \d+ s\x1b\[K", frames)
    assert all(len(frame) < 50 for frame in frames.replace("\x1b[K", "").split("\r")) and "\n" not in frames
    assert "\r" not in after and ("Tasks" in after) == (arguments[0] in "rd")


def test_no_progress_when_quick_or_unseen(large):
    began = time.monotonic()
    with Terminal([ITTPROF, "report", TESTS / "fixtures/v1"], stdout=subprocess.DEVNULL) as terminal:
        assert terminal.read() == "" or time.monotonic() - began > 1
    assert "\r" not in stalled("report run", large, env={"TERM": "dumb"})
    with open(large / "errors", "w") as errors:
        assert "\r" not in stalled("report run", large, stderr=errors)
    assert (large / "errors").read_text() == ""


@pytest.mark.parametrize(
    "arguments,hint",
    [
        ("reprot", "unknown command 'reprot' (did you mean report?)"),
        ("rec", "did you mean record?"),
        ("help dif", "did you mean diff?"),
        ("--verison", "did you mean --version?"),
        ("report --jsno", "unknown option --jsno (did you mean --json?)"),
        ("report a --json -json b", "unknown option -json (did you mean --json?)"),
        ("report --JSON", "did you mean --json?"),
        ("report --threads=3", "unknown option --threads (did you mean --thread?)"),
        ("report --duration 1s", "did you mean --min-duration?"),
        ("report --tr --t", "--t could be --tree or "),
        ("record --no-samples true", "did you mean --no-sample?"),
        ("record --xpti bultin true", "did you mean builtin?"),
        ("diff a b --fail-over 5", "did you mean --fail-above?"),
        ("export -f jsn", "did you mean json?"),
        ("export --format=flded", "did you mean folded?"),
        ("control run puase", "did you mean pause?"),
        ("report -q", "unknown option -q;"),
        ("report --elephant", "unknown option --elephant;"),
        ("xylophone", "unknown command 'xylophone';"),
        ("report --\x1b[2J" + "x" * 99, "--\\x1b[2Jxx"),
    ],
)
def test_suggestions(tmp_path, arguments, hint):
    (line,) = ittprof(*arguments.split(), status=2, cwd=tmp_path).stderr.splitlines()
    assert hint in line


def options_of(command):
    text = ittprof("help", command).stdout
    return dict(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)(?: [A-Z]+|\[\S+\])?  +(.*)", text, re.M))


def test_the_manual_has_every_option():
    env = {"MANPATH": BUILD / "share/man", "MANWIDTH": 80, "LC_ALL": "C", "ITTPROF_RATE": "wrong"}
    page = run(["man", "--warnings=w", "ittprof"], env=env)
    assert (page.returncode, page.stderr) == (0, "") and max(map(len, page.stdout.splitlines())) <= 80
    assert ittprof("--manual", env=env).stdout == (BUILD / "share/man/man1/ittprof.1").read_text()
    sections = dict(re.findall(r"^(?:   )?(\w[\w ]*)\n((?:\n|    .*\n)*)", page.stdout, re.M))
    for command in COMMANDS:
        words, options = " ".join((sections[command] + sections["FILTERS"]).split()), options_of(command)
        assert options.pop("--help")
        for option, meaning in options.items():
            assert re.search(f"{option}\\S* (?:[A-Z]+ )?{re.escape(meaning.replace('`', ''))}", words)
    assert len(COMMANDS) >= 6 and "--fail-above PERCENT" in sections["diff"]


def test_the_reference_has_every_option():
    text = (ROOT / "docs/usage.md").read_text()
    sections = dict(re.findall(r"^## (?:`ittprof )?(\w+).*\n((?:(?!## ).*\n)*)", text, re.M))
    for command in COMMANDS:
        section = sections.get(command, "") + sections["Filters"] * (command not in ("record", "control"))
        listed = " ".join(re.findall(r"^\|(.*?) \|", section, re.M))
        assert set(re.findall(r"--\w[\w-]*", listed)) == set(options_of(command)) - {"--help"}


SHELLS = {
    "bash": ("bash --norc -i", "source {share}/bash-completion/completions/ittprof"),
    "bash-completion": (
        "bash --norc -i",
        "XDG_DATA_DIRS={share}; source /usr/share/bash-completion/bash_completion",
    ),
    "zsh": (
        "zsh -f -i",
        "fpath=({share}/zsh/site-functions $fpath); autoload compinit; compinit -u -D; bindkey -e",
    ),
}


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, tmp_path_factory):
    """Types a line, in which a tab completes, and returns what was on the screen and the words it became."""
    folder, (command, setup) = tmp_path_factory.mktemp("shell"), SHELLS[request.param]
    (folder / "first run").mkdir()
    (folder / "first.txt").touch()
    (folder / "page.html").touch()
    env = {
        "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
        "HOME": folder,
        "INPUTRC": "/dev/null",
        "HISTFILE": "",
    }
    with Terminal(command.split(), 200, env, cwd=folder) as terminal:

        def enter(line):
            os.write(terminal.descriptor, f"{line}; echo do''ne\n".encode())
            return terminal.read("done\r\n")

        def complete(line):
            screen = enter(f"{line}\x05\x01printf '<%s>' \x05")
            return screen, re.findall("<(.*?)>", screen[screen.rindex("<ittprof>") :])[1:]

        enter(setup.format(share=BUILD / "share"))
        yield complete


@pytest.mark.parametrize(
    "typed,expected",
    [
        ("rep\t", ["report"]),
        ("--vers\t", ["--version"]),
        ("help di\t", ["help", "diff"]),
        ("report --bott\t", ["report", "--bottom-up"]),
        ("report fir\t", ["report", "first run"]),
        ("report --top 5 fir\t", ["report", "--top", "5", "first run"]),
        ("report --task fir\t", ["report", "--task", "fir"]),
        ("report --task a::b --metric lea\t", ["report", "--task", "a::b", "--metric", "leaked"]),
        ("diff a fir\t --fail\t", ["diff", "a", "first run", "--fail-above"]),
        ("diff a first\\ r\t", ["diff", "a", "first run"]),
        ("export -f fol\t", ["export", "-f", "folded"]),
        ("export --format=fol\t", ["export", "--format=folded"]),
        ("export --format=json --output=pag\t", ["export", "--format=json", "--output=page.html"]),
        ("control x res\t", ["control", "x", "resume"]),
        ("record --xpti bu\t -o fir\t", ["record", "--xpti", "builtin", "-o", "first run"]),
        ("record --memory=a\t", ["record", "--memory=all"]),
        ("record --rate=5 -- whoam\t", ["record", "--rate=5", "--", "whoami"]),
        ("record --paused cat pag\t", ["record", "--paused", "cat", "page.html"]),
        ("record true --no-sam\t", ["record", "true", "--no-sam"]),
    ],
)
def test_completion(shell, typed, expected):
    assert [word.rstrip("/") for word in shell(f"ittprof {typed}")[1]] == expected


def test_completion_lists_every_option(shell):
    for command in COMMANDS:
        screen, _ = shell(f"ittprof {command} --\t\t")
        assert set(re.findall(r"--[\w-]+", screen)) >= set(options_of(command))


def test_the_files_are_installed(tmp_path):
    assert run(["cmake", "--install", BUILD, "--prefix", tmp_path]).returncode == 0
    for name in ("man/man1/ittprof.1", "bash-completion/completions/ittprof", "zsh/site-functions/_ittprof"):
        assert (tmp_path / "share" / name).read_bytes() == (BUILD / "share" / name).read_bytes()


def test_the_threads_of_ranks_say_so(out):
    collect("record", [compile_program("steps.c"), 1, 0, 0], out, env={"OMPI_COMM_WORLD_RANK": 7})
    heading, row = table(ittprof("report", out).stdout, "Threads")
    assert (heading.split()[0], row.split()[0]) == ("rank", "7")
    assert "rank" not in ittprof("report", two_processes(out.parent / "plain")).stdout.split("Threads")[1]
