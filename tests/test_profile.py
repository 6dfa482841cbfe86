"""Reading sampled profiles: the sums on forged recordings, and the names on real ones."""

import collections
import os
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from folded import folded
from forge import REAL, Process, bits, two_processes
from support import ITTPROF, ROOT, TESTS, compile_program, environment, ittprof, report, run


def functions(summary):
    return {row["name"]: (row["self_ns"], row["total_ns"]) for row in summary["functions"]}


def hottest(folder, *options, **settings):
    stacks = folded(folder, *options, **settings)
    return max(stacks, key=stacks.get).split(";")


def record(folder, *command, rate=1000, **settings):
    ittprof("record", "-o", folder, "--rate", rate, "--", *command, **settings)
    return folder


def messages(folder):
    return "\n".join(report(folder)["problems"]["messages"])


def forget_names(folder):
    (names,) = folder.glob("*.names")
    names.unlink()


@pytest.fixture
def known(out):
    return two_processes(out)


def test_folded_lines_hold_tasks_then_frames(known):
    assert folded(known) == {
        "main;setup": 257,
        "[app] step;main;walk;walk;leaf": 2,
        "[app] step;[lib] gemm;[app] step;main;walk": 4,
        "[app] step;[lib] gemm;main;leaf": 8,
        "[app] step;[partial];lost": 16,
        "[unsampled]": 32,
        "start;leaf": 192,
    }


def test_recursion_counts_once(known):
    summary = report(known)
    assert functions(summary) == {
        "setup": (257, 257),
        "leaf": (202, 202),
        "walk": (4, 6),
        "main": (0, 271),
        "start": (0, 192),
        "lost": (16, 16),
        "[partial]": (0, 16),
        "[unsampled]": (32, 32),
    }
    samples = summary["samples"]
    assert [samples[key] for key in ("count", "partial", "total_ns", "unsampled_ns")] == [8, 1, 511, 32]
    assert (samples["rate_asked"], samples["rate_reached"]) == (250, round(8e9 / 511))
    inside = [
        (
            task["name"],
            task["self_ns"],
            task["total_ns"],
            {f["name"]: f["self_ns"] for f in task["functions"]},
        )
        for task in summary["task_code"]
    ]
    assert inside == [
        ("step", 22, 30, {"lost": 16, "leaf": 10, "walk": 4}),
        ("gemm", 8, 12, {"leaf": 8, "walk": 4}),
    ]
    threads = {t["tid"]: t["cpu_ns"] for process in summary["processes"] for t in process["threads"]}
    assert threads == {10: 31, 11: 96, 12: 128, 20: 256}


def test_trees_in_both_directions(known):
    summary = report(known, "--top-down", "--bottom-up", "--task", "step")
    assert [(r["depth"], r["name"], r["self_ns"], r["total_ns"]) for r in summary["top_down"]] == [
        (0, "[partial]", 0, 16),
        (1, "lost", 16, 16),
        (0, "main", 0, 14),
        (1, "leaf", 8, 8),
        (1, "walk", 4, 6),
        (2, "walk", 0, 2),
        (3, "leaf", 2, 2),
    ]
    callers = " ".join(f"{r['depth']}:{r['name']}:{r['self_ns']}" for r in summary["bottom_up"])
    assert (
        callers == "0:lost:16 1:[partial]:16 0:leaf:10 1:main:8 1:walk:2 2:walk:2 3:main:2 0:walk:4 1:main:4"
    )


def test_tables_show_the_largest_rows(known):
    text = ittprof("report", known).stdout
    assert re.search(r"Functions\n.*\n +257 ns +50\.3% +257 ns +50\.3% +setup\n", text)
    assert re.search(r"Code inside tasks\n.*\n +30 ns +5\.9% +\[app\] step\n +16 ns +53\.3% +lost\n", text)
    tree = ittprof("report", known, "--top-down", "--top", "1").stdout.split("Calls, top-down\n")[1]
    assert [
        line.split()[-1] for line in tree.splitlines()[1:6]
    ] == "main setup start leaf [unsampled]".split()
    assert tree.splitlines()[6].startswith("  and 6 more")


@pytest.mark.parametrize(
    "options, total",
    [
        ("--pid 20", 256),
        ("--rank 3", 0),
        ("--thread 11", 32 + 64),
        ("--task gemm", 4 + 8),
        ("--domains lib", 4 + 8),
        ("--domains !lib", 511),
        ("--domains !app", 511 - 2 - 16),
        ("--from 5ms --to 15.5ms", 2 + 4),
    ],
)
def test_filters_apply_to_samples(known, options, total):
    assert report(known, *options.split())["samples"]["total_ns"] == total
    assert sum(folded(known, *options.split()).values()) == total


def test_threads_hang_under_their_creators(known):
    stacks = folded(known, "--creators")
    assert (stacks["main;spawn;start;leaf"], stacks["main;spawn;start;spawn;start;leaf"]) == (64, 128)
    assert functions(report(known, "--creators"))["main"] == (0, 271 + 192)


def test_metrics_are_kept_apart(out, tmp_path):
    process = Process()
    rows, energy = process.string("rows"), process.string("energy")
    process.add(153, name=rows, data=b"rows")
    process.add(153, name=energy, data=b"J", variant=1)
    process.sample("main", 5)
    process.sample("main scan", 2**60 + 1, name=rows)
    for joules in (2**-30, float("nan")):
        process.sample("main heat", bits(joules), name=energy, variant=REAL)
    process.write(out)
    assert folded(out) == folded(out, "--metric", "cpu") == {"main": 5}
    assert folded(out, "--metric", "rows") == {"main;scan": 2**60 + 1}
    assert folded(out, "--metric", "energy") == {"main;heat": pytest.approx(2**-30, rel=1e-12, abs=0)}
    assert report(out, "--metric", "rows")["functions"][0]["self"] == 2**60 + 1
    for command in (["report"], ["export", "-f", "folded", "-o", tmp_path / "file"]):
        assert "it has cpu, rows, energy" in ittprof(*command, out, "--metric", "row", status=1).stderr
    assert list(tmp_path.iterdir()) == [out]


def test_names_stay_text(out):
    process = Process()
    process.begin("a;b\n", "d;")
    process.sample("x;\x1b[2J\x9by", 1)
    assert folded(process.write(out)) == {"[d:] a:b ;x: [2J y": 1}
    assert list(functions(report(out))) == ["x;\x1b[2J\x9by"]
    for view in ("--tree", "--top-down", "--bottom-up", "--lines"):
        assert "x;\\x1b[2J" in ittprof("report", out, view).stdout


def test_tables_shorten_long_templates(out):
    process, argument = Process(), "std::pair<int,std::vector<std::basic_string<char>>>"
    name = f"box<{argument}>::operator<<({argument},{argument})"
    process.sample(name, 1)
    assert (
        " box<...>::operator<<(std::pair<...>,std::pair<...>)\n"
        in ittprof("report", process.write(out)).stdout
    )
    assert list(functions(report(out))) == [name]


def test_samples_alone_still_say_why_there_are_no_tasks(out):
    process = Process()
    process.sample("main", 1)
    assert "no tasks, because no process made an ITT call" in messages(process.write(out))
    process.string("app", kind=1)
    assert "connected but sent no tasks" in messages(process.write(out))


def test_a_sampled_wait_stays_unfinished(out):
    process = Process()
    process.add(95, address=64)
    process.sample("spin", 1)
    (wait,) = report(process.write(out))["tasks"]
    assert (wait["kind"], wait["unfinished"], wait["total_ns"]) == ("wait", 1, 2_000_000)


def test_broken_paths_keep_their_weight(out):
    process = Process()
    process.sample(999, 1)
    process.sample(process.path("own_parent", process.next_node), 2)
    process.add(151, value=2**64 - 1, serial=1, data=b"\3\3\3\0")
    process.add(150, address=2**64 - 5, size=100, data=b"/dev/zero")
    process.add(150, address=4096, size=4096, data=b"[vdso]", more=b"\x7fELF\2\1\1")
    process.sample(process.nodes([4100]), 4)
    assert folded(process.write(out)) == {"[partial]": 1, "[partial];own_parent": 2, "[vdso]+0x1004": 4}
    assert "lacks parts of call paths" in messages(out)


def test_random_records_are_survived(out):
    generator, process = random.Random(1), Process()
    numbers = [*range(4), *range(16, 24), 2**31, 2**63, 2**64 - 1]
    for _ in range(3000):
        process.tid = generator.choice([10, 11, 12])
        fields = {key: generator.choice(numbers) for key in "address size value serial variant".split()}
        fields[generator.choice(["name", "label", "d1"])] = generator.choice(numbers)
        kind = generator.choice([16, 20, 145, 146, *range(150, 156)])
        process.add(kind, data=generator.randbytes(generator.randrange(4)), **fields)
    summary = report(process.write(out), "--creators", "--top-down", "--bottom-up", "--lines")
    assert summary["samples"]["count"] > 0


def test_deep_paths_need_no_stack(out):
    process = Process()
    process.add(145, value=1, address=100, size=10, data=b"recurse")
    process.sample(process.nodes([101] * 200_000), 3)
    assert functions(report(process.write(out))) == {"recurse": (3, 3)}
    assert folded(out) == {";".join(["recurse"] * 200_000): 3}


def test_jit_names_are_those_of_their_time(out):
    process = Process()
    source, lines = process.string("a.js"), struct.pack("<4I", 8, 11, 64, 12)
    process.add(145, value=1, address=1000, size=64, data=b"old", name=source, more=lines)
    process.add(146, value=2, variant=1, address=1016, size=8, data=b"inner", name=source, more=lines)
    process.sample(process.nodes([1007]), 1)
    process.sample(process.nodes([1020]), 2)
    process.add(145, value=3, address=1000, size=64, data=b"_Z3newv")
    process.sample(process.nodes([1020]), 4)
    process.add(148, value=3)
    process.sample(process.nodes([1020]), 8)
    assert folded(process.write(out)) == {"old": 1, "old;inner": 2, "new()": 4, "[unknown]": 8}
    found = {(r["name"], r["line"]): r["total_ns"] for r in report(out, "--lines")["lines"] if r["file"]}
    assert found == {("old", 11): 1, ("old", 12): 2, ("inner", 11): 2}


def test_rust_names_are_the_same_in_every_build(out):
    parts = ["_$LT$app..Grid$LT$T$C$U$GT$$u20$as$u20$app..Step$GT$", "run_", "_$u7b$$u7b$closure$u7d$$u7d$"]
    process = Process()
    for method, digit in enumerate("ab", 1):
        symbol = "_ZN" + "".join(f"{len(part)}{part}" for part in [*parts, "h" + digit * 16]) + "E"
        process.add(145, value=method, address=1000 * method, size=64, data=symbol.encode())
        process.sample(process.nodes([1000 * method]), method)
    assert folded(process.write(out)) == {"<app::Grid<T,U> as app::Step>::run_::{{closure}}": 3}


@pytest.mark.parametrize("flags", ["-fplt", "-fcf-protection=full -Wl,-z,ibtplt"])
def test_plt_stubs_are_named_as_objdump_names_them(out, flags):
    if "ibt" in flags and os.uname().machine != "x86_64":
        pytest.skip("only x86-64 has such stubs")
    program = compile_program("profile/clock.c", "-Wl,--build-id=0x12345678", *flags.split(), itt=None)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run(["objdump", "-d", program]).stdout, re.M)
    process = Process()
    process.add(
        150, address=2**32, size=2**24, value=2**32, data=bytes(program), more=b"\x12\x34\x56\x78"
    )
    for address, _ in stubs:
        process.sample(process.nodes([2**32 + int(address, 16) + 4]), 1)
    assert folded(process.write(out)) == {name: 1 for _, name in stubs}
    assert "clock_gettime@plt" in folded(out)


def test_damaged_binaries_are_survived(out, tmp_path):
    flags = "-Wl,--build-id=0x12345678", "-gz"
    generator, process = random.Random(2), Process()
    for index in range(100):
        program = compile_program("profile/inlined.cpp", *flags[: 1 + index % 2], itt=None, sanitize="")
        image, copy, base = bytearray(program.read_bytes()), tmp_path / f"copy{index}", index << 32
        for _ in range(40):
            image[generator.randrange(len(image))] = generator.randrange(256)
        copy.write_bytes(image)
        process.add(150, address=base, size=2**24, value=base, data=bytes(copy), more=b"\x12\x34\x56\x78")
        process.sample(process.nodes(range(base + 0x1000, base + 0x1400, 8)), 1)
    names = [row["name"] for row in report(process.write(out))["functions"]]
    assert names.count("shapes::solve(double)") > 50


def test_frames_and_lines_agree_with_addr2line(out):
    source, flag = ROOT / "bench/programs/profile_templates.cpp", "-Wl,--build-id=0x12121212"
    program = compile_program(source, "-O1", flag, itt=None, sanitize="")
    sizes = re.findall(r"^(\w+) (\w+) W _Z", run(["nm", "-S", program]).stdout, re.M)
    addresses = [int(start, 16) + int(size, 16) // 2 for start, size in sizes]
    process = Process()
    process.add(150, address=1, size=2**32, data=bytes(program), more=b"\x12" * 4)
    for index, address in enumerate(addresses):
        process.sample(process.nodes([address], process.path(str(index))), 1)
    depths = {int(stack.split(";")[0]): stack.count(";") for stack in folded(process.write(out))}
    listing = run(["addr2line", "-aie", program, *map(hex, addresses)]).stdout
    chains = [re.findall(r":(\d+)", block) for block in re.split(r"^0x.*", listing, flags=re.M)[1:]]
    assert depths == dict(enumerate(map(len, chains))) and max(depths.values()) > 5
    lines = collections.Counter()
    for row in report(out, "--lines")["lines"]:
        lines[row["line"]] += row["self_ns"]
    assert +lines == collections.Counter(int(chain[0]) for chain in chains)


@pytest.mark.parametrize("case", ["first unit", "unlisted unit", "link to a later unit"])
def test_compressed_dwarf_reads_as_plain_dwarf_does(out, tmp_path, case):
    """Only its start is inflated at first, and the structure makes a unit too long to come with that."""
    large = "struct { " + "".join(f"int field_{number};" for number in range(20_000)) + " } many;"
    large = f"__attribute__((used)) static {large}"
    inner = 'static inline __attribute__((always_inline)) void inner(void) { __asm__ volatile("nop"); }'
    main, wanted, small = (tmp_path / f"{name}.c" for name in ["main", "wanted", "small"])
    main.write_text(f"{large} int main(void) {{ return 0; }}")
    wanted.write_text(f"{inner} {large}\n__attribute__((used)) void wanted(void) {{ inner(); }}")
    small.write_text("void small(void) {}")
    plain, units = {"itt": None, "sanitize": ""}, [wanted, main]
    if case == "unlisted unit":  # clang writes no .debug_aranges
        units = [small, main, compile_program(wanted, "-c", compiler="clang-14", **plain)]
    if case == "link to a later unit":
        units = [main, wanted, "-flto", "-flto-partition=1to1"]
    program, process = compile_program(*units, "-gz", "-Wl,--build-id=0x12121212", **plain), Process()
    process.add(150, address=1, size=2**32, data=bytes(program), more=b"\x12" * 4)
    process.sample(process.nodes([int(re.search(r"(\w+) T wanted", run(["nm", program]).stdout)[1], 16)]), 1)
    lines = report(process.write(out), "--lines")["lines"]
    assert [(row["name"], row["line"]) for row in lines] == [("inner", 1), ("wanted", 2)]


@pytest.mark.timely
def test_known_split_over_functions_and_tasks(out):
    summary = report(record(out, compile_program("profile/split.c"), 3, rate=2000))
    if summary["samples"]["count"] < 5000 and "perf" not in summary["samples"]["source"]:
        pytest.skip("without perf events the rate stops at the kernel's tick")
    assert summary["samples"]["count"] >= 5000
    total, tasks = summary["samples"]["total_ns"], {row["name"]: row for row in summary["task_code"]}
    for function, task, percent in [("large", "first", 70), ("medium", "second", 20), ("small", "small", 10)]:
        assert 100 * functions(summary)[function][1] / total == pytest.approx(percent, abs=2)
        assert 100 * tasks[task]["total_ns"] / total == pytest.approx(percent, abs=2)
        assert tasks[task]["functions"][0]["name"] == function


@pytest.mark.timely
def test_windows_of_a_long_recording_add_up(out):
    whole = report(record(out, compile_program(ROOT / "bench/programs/cost.c"), "task", 2_000_000))["samples"]
    edges = [0, 20, 40, 60, 10**9]
    parts = [report(out, "--from", f"{a}ms", "--to", f"{b * 10**6 - 1}ns") for a, b in zip(edges, edges[1:])]
    assert sum(part["samples"]["total_ns"] for part in parts) == whole["total_ns"]
    assert sum(part["samples"]["partial"] for part in parts) == whole["partial"]


@pytest.mark.timely
def test_flamegraph_reads_folded_output(out, tmp_path):
    script = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
    if not script.exists():
        pytest.skip("libdevel-nytprof-perl is not installed")
    summary = report(record(out, compile_program("profile/split.c"), 0.2))
    ittprof("export", out, "--format", "folded", cwd=tmp_path)
    drawn = run(["perl", script, tmp_path / "out.folded"])
    assert drawn.stderr == ""
    assert f"<title>all ({summary['samples']['total_ns']:,} samples" in drawn.stdout
    assert f"<title>[app] first ({summary['task_code'][0]['total_ns']:,} samples" in drawn.stdout


@pytest.mark.parametrize(
    "compiler, flags", [("c++", "-gdwarf-5"), ("c++", "-gdwarf-4 -gz -no-pie"), ("clang++-14", "-gdwarf-5")]
)
@pytest.mark.timely
def test_inlined_frames_and_lines(out, compiler, flags):
    record(
        out, compile_program("profile/inlined.cpp", *flags.split(), itt=None, compiler=compiler, sanitize="")
    )
    *outer, solve, step, relax = hottest(out, "--creators")
    assert (solve, relax) == ("shapes::solve(double)", "shapes::Grid<double>::relax(double)")
    assert re.fullmatch(r"shapes::solve.*::operator\(\).*", step)
    assert outer.index("main") + 1 == outer.index("launch") < outer.index("relay") < outer.index("worker")
    assert "main" not in hottest(out)
    summary = report(out, "--lines", "--creators")
    assert not [row for row in summary["functions"] if "ittprof" in row["module"]]
    source = TESTS / "programs/profile/inlined.cpp"
    for name, remark in [(relax, "the hot line"), (step, "the calling line")]:
        row = max((row for row in summary["lines"] if row["name"] == name), key=lambda row: row["total_ns"])
        assert row["file"] == str(source) and remark in source.read_text().splitlines()[row["line"] - 1]


@pytest.mark.timely
def test_vdso_functions_have_names(out):
    summary = report(record(out, compile_program("profile/clock.c", itt=None)))
    assert summary["functions"][0]["module"] == "[vdso]"
    assert re.fullmatch(r"\w*clock_gettime|\[vdso\]\+0x\w+", summary["functions"][0]["name"])
    assert len([row for row in summary["functions"] if row["module"] == "[vdso]"]) <= 4
    assert "gone" not in messages(out)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.timely
def test_names_outlive_a_rebuild(out, tmp_path, build_id):
    program, flag = tmp_path / "app", f"-Wl,--build-id={build_id}"
    shutil.copy(compile_program("profile/split.c", flag), program)
    before = report(record(out, program, 0.1), "--lines")
    assert hottest(out)[-2:] == ["main", "large"]
    assert [file.stat().st_mode & 0o777 for file in out.glob("*.names")] == [0o600]

    unstored = shutil.copytree(out, tmp_path / "unstored")
    forget_names(unstored)
    assert report(unstored, "--lines") == before

    shutil.copy(compile_program("profile/split.c", flag, "-DLARGE=other"), program)
    assert report(out, "--lines") == before
    assert re.fullmatch(r"app\+0x\w+", hottest(unstored)[-1])
    assert f"{program} is gone or has been rebuilt" in messages(unstored)
    program.unlink()
    assert report(out, "--lines") == before


@pytest.mark.parametrize("place", ["link", "link without build id", "build id", "stale link", "nowhere"])
@pytest.mark.timely
def test_separate_debug_files(out, tmp_path, place):
    flag = "-Wl,--build-id=" + ("none" if "without" in place else "0xabcdef12")
    original, program = compile_program("profile/split.c", flag), tmp_path / "app"
    debug = tmp_path / ("root/.build-id/ab/cdef12.debug" if place == "build id" else ".debug/app.debug")
    debug.parent.mkdir(parents=True)
    run(["objcopy", "--only-keep-debug", "--compress-debug-sections", original, debug], check=True)
    link = [f"--add-gnu-debuglink={debug}"] if "link" in place else []
    run(["objcopy", "--strip-all", *link, original, program], check=True)
    if place == "stale link":
        shutil.copy(compile_program("profile/split.c"), debug)
    record(out, program, 0.1, env={"ITTPROF_DEBUG_PATH": f"/nonexistent:{tmp_path / 'root'}"})
    top = report(out, "--lines")["lines"][0]
    if place in ("stale link", "nowhere"):
        start = re.search(r"0*(\w+) T large", run(["nm", original]).stdout)[1]
        assert (top["name"], top["line"]) == (f"app+0x{start}", 0)
    else:
        assert (top["name"], Path(top["file"]).name) == ("large", "split.c")


@pytest.mark.timely
def test_a_damaged_names_file_gives_a_message(out):
    before = folded(record(out, compile_program("profile/split.c"), 0.05))
    (names,) = out.glob("*.names")
    sound = names.read_bytes()
    flipped = [sound[:at] + bytes([sound[at] ^ 0x80]) + sound[at + 1 :] for at in (0, 9, 17, 27, 31, 40)]
    for damaged in [*flipped, sound[:10], sound[:-1], sound + b"more"]:
        names.write_bytes(damaged)
        assert f"{names.name} is damaged" in messages(out)
        assert folded(out) == before


@pytest.mark.timely
def test_a_planted_link_is_not_followed(out, tmp_path):
    (names,) = record(tmp_path / "first", "true").glob("*.names")
    victim = tmp_path / "victim"
    victim.write_text("mine")
    plant = ["sh", "-c", 'ln -s "$1" "$2" && exec "$3" 0.05', "sh", victim, out / names.name]
    result = ittprof("record", "-o", out, "--", *plant, compile_program("profile/split.c"))
    assert "could not be stored" in result.stderr and victim.read_text() == "mine"
    assert f"cannot read {names.name}" in messages(out)


@pytest.mark.timely
def test_ranks_finish_into_one_folder(out, tmp_path):
    programs = [Path(shutil.copy(compile_program("profile/split.c"), tmp_path / f"app{i}")) for i in range(4)]
    ranks = [
        subprocess.Popen(
            [ITTPROF, "record", "-o", out, "--", program, "0.1"],
            env=environment(SLURM_JOB_ID=1, SLURM_STEP_ID=0, SLURM_PROCID=rank),
        )
        for rank, program in enumerate(programs)
    ]
    assert [rank.wait() for rank in ranks] == [0] * 4
    for program in programs:
        program.unlink()
    summary = report(out)
    assert summary["problems"]["messages"] == []
    assert {row["module"] for row in summary["functions"] if row["name"] == "large"} == {
        p.name for p in programs
    }


@pytest.mark.unsanitized
def test_node_names_its_code_in_a_perf_map(out, tmp_path):
    script = """function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
        while (process.cpuUsage().user < 400000) hot(3e6);
        console.log(process.pid);"""
    result = ittprof("record", "-o", out, "--", "node", "--perf-basic-prof", "-e", script, cwd=tmp_path)
    Path(f"/tmp/perf-{int(result.stdout)}.map").unlink()
    top = report(out)["functions"][0]
    assert re.search(r"\bhot\b", top["name"]) and top["module"] == "[jit]"
