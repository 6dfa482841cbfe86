"""`ittprof view`: what the file holds, and then the page in a browser."""

import collections
import random
import re
import resource
import shlex
import struct
import sys
import time

import packages
import pytest
from browser import Browser
from folded import folded
from forge import REAL, Process, two_processes
from support import BUILD, TESTS, collect, compile_program, ittprof, package, play, report, strict_json
from test_sycl import client as sycl_client

MS = 1_000_000
LINK = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-littprof"]
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}


def view(folder, *options):
    page = folder.with_suffix(".html")
    assert ittprof("view", folder, "-o", page, *options).stderr == ""
    return page


def contents(page):
    """The report and the page's own data."""
    blocks = re.findall(r'<script type="application/json" id="\w+">([^<]*)</script>', page.read_text())
    return [strict_json(block) for block in blocks]


def stacks(page, metric):
    """A flame graph's data as folded lines."""
    summary, data = contents(page)
    (profile,) = (each for each in data["profiles"] if each["metric"] == metric)
    tasks = [f"[{row['domain']}] {row['name']}" for row in summary["tasks"] if "name" in row]
    names = {
        "paths": collections.defaultdict(lambda: "other", enumerate(["folded", "other", *tasks])),
        "calls": ["folded", *(row["name"] for row in profile["functions"])],
    }
    chains = {"paths": [[]], "calls": [[]]}
    for key, found in chains.items():
        for parent, item in zip(profile[key][::2], profile[key][1::2]):
            found.append([*found[parent], names[key][item]])
    lines = collections.Counter()
    for path, call, weight in zip(*(profile["stacks"][i::3] for i in range(3))):
        lines[";".join(chains["paths"][path] + chains["calls"][call])] += weight
    return dict(lines)


def crowd(out, *arguments):
    ittprof("record", "-o", out, "--no-sample", "--", compile_program("crowd.c", *LINK), *arguments)
    page = view(out)
    assert page.stat().st_size < 5 << 20
    return page


def training(out):
    """Each record is a millisecond after the one before."""
    process = Process()
    rows = process.string("rows")
    process.add(153, name=rows, data=b"rows")
    process.sample("main setup", MS)
    for step in range(3):
        process.begin("step")
        process.begin("load", "io")
        process.sample("main read parse", 2 * MS)
        process.sample("main read", 5, name=rows)
        process.end()
        process.begin("solve")
        for _ in range(2 + step):
            process.sample("main solve gemm", 3 * MS)
            process.sample("main solve parse", MS)
        process.end()
        process.add(
            67, name=process.string("queue"), value=[4, 2**64 - 1, 7][step], variant=1, serial=step + 1
        )
        process.end()
    process.add(95, address=0x40)
    process.add(97, address=0x40)
    return process.write(out)


@pytest.mark.parametrize(
    "options", [[], ["--task", "gemm"], ["--from", "5ms", "--to", "15ms"], ["--creators"]]
)
def test_holds_the_report_and_the_folded_stacks(out, options):
    page, expected = view(two_processes(out), *options), report(out, *options)
    summary, data = contents(page)
    for key in ["processes", "tasks", "counters", "samples", "problems"]:
        assert summary[key] == expected[key]
    assert stacks(page, "cpu") == folded(out, *options) != {}
    assert (
        data["profiles"][1]["functions"]
        == [
            {"name": row["name"], "module": row["module"], "self": row["self_ns"], "total": row["total_ns"]}
            for row in expected["functions"]
            if row["self_ns"]
        ]
        + data["profiles"][1]["functions"][sum(row["self_ns"] > 0 for row in expected["functions"]) :]
    )


def test_time_in_tasks_is_a_flame_too(out):
    assert stacks(view(training(out)), "") == {
        "[app] step": 12 * MS,
        "[app] step;[io] load": 24 * MS,
        "[app] step;[app] solve": 75 * MS,
    }


def test_histograms(out):
    lengths = {"few": [10, 10, 1000, 100000], "many": [100] * 300 + [10000] * 20, "same": [5, 5]}
    lines, now = ["clock 0"], 0
    for name, each in lengths.items():
        for length in each:
            lines += [f"begin_at {now} {name}", f"end_at {(now := now + length * 1000)}"]
    play("record", out, *lines, "begin 0 open")
    summary, data = contents(view(out))
    found = {row["name"]: counts for row, counts in zip(summary["tasks"], data["durations"])}
    assert sum(found["same"]) == 2 and found["open"] == []
    assert found["many"] == [300, *[0] * 22, 20]
    assert found["few"][0] == 2 and sum(found["few"][11:13]) == 1 and found["few"][23] == 1


def test_threads_and_counters_over_time(out):
    process = Process()
    level = process.string("level")
    for moment, act in [
        (100, lambda: process.begin("outer")),
        (200, lambda: process.begin("inner")),
        (300, process.end),
        (350, lambda: process.add(67, name=level, value=3, variant=1, serial=1)),
        (400, process.end),
        (500, lambda: process.add(95, address=8)),
        (600, lambda: process.add(97, address=8)),
        (700, lambda: process.add(67, name=level, value=9, variant=1, serial=2)),
        (800, lambda: process.sample("main", 50 * MS)),
    ]:
        process.now = (moment - 1) * MS
        act()
    process.write(out)
    for options in [[], ["--from", "40ms"]]:
        summary, data = contents(view(out, *options))
        (lane,), (series,) = data["lanes"], data["series"]
        item = {row["name"]: 2 + place for place, row in enumerate(summary["tasks"])}

        def at(bins, moment):
            return bins[(moment * MS - data["time"]["origin_ns"]) // data["time"]["bin_ns"]]

        assert [at(lane["bins"], moment) for moment in range(50, 800, 100)][:7] + [at(lane["bins"], 775)] == [
            [],
            [0, 0, 100, item["outer"], 100],
            [0, 0, 100, item["inner"], 100],
            [0, 0, 100, item["outer"], 100],
            [],
            [0, 100],
            [],
            [100],
        ]
        assert (lane["task_ns"], lane["wait_ns"], lane["cpu_ns"]) == (300 * MS, 100 * MS, 50 * MS)
        assert [at(series["bins"], moment) for moment in (300, 500, 700, 790)] == [[], [3], [3, 9], [9]]


def test_a_bin_shows_the_short_task_that_fills_it(out):
    lines, now = ["clock 0"], 0
    for name, length in [*((f"first{i}", 2000) for i in range(8)), *[("short", 1000)] * 50] * 20:
        lines += [f"begin_at {now} {name}", f"end_at {(now := now + length)}"]
    play("record", out, *lines, "begin_at 10000000000 last", "end_at 10000000001")
    summary, data = contents(view(out))
    assert summary["tasks"][0]["name"] == "short"
    assert any(2 in shares[3::2] for lane in data["lanes"] for shares in lane["bins"])


def test_many_threads_are_folded(out):
    summary, data = contents(crowd(out, 0, "threads", 1000))
    *own, others = data["lanes"]
    assert "latecomer" in [lane["name"] for lane in own]
    assert len(own) + others["threads"] == 1001
    assert sum(lane["task_ns"] for lane in data["lanes"]) == sum(row["self_ns"] for row in summary["tasks"])


def test_workers_make_the_same_page(out):
    for pid in range(1, 41):
        process = Process(pid)
        for _ in range(pid):
            process.begin("step")
            process.add(67, name=process.string("level"), value=pid, variant=1, serial=process.now)
            process.sample("main work", MS)
            process.end()
        process.write(out)
    (summary, alone), (_, shared) = (contents(view(out, "--jobs", jobs)) for jobs in (1, 5))
    assert [lane.get("pid") for lane in alone["lanes"]] == [*range(9, 41), None]
    assert {**shared, "lanes": None} == {**alone, "lanes": None}
    for ours, theirs in zip(alone["lanes"], shared["lanes"], strict=True):
        assert {**ours, "bins": None} == {**theirs, "bins": None}
        assert sum(ours["bins"], []) == pytest.approx(sum(theirs["bins"], []), abs=1)


def test_many_names_keep_the_task_inside_them(out):
    page, expected = crowd(out, 0, "names", 20000), report(out)["tasks"]
    *shown, rest = contents(page)[0]["tasks"]
    assert shown == expected[: len(shown)] and len(shown) + rest["omitted"] == 20001
    lines = stacks(page, "")
    assert sum(lines.values()) == sum(row["self_ns"] for row in expected)
    assert lines["other;[app] parse"] > 0


def test_a_huge_tree_keeps_its_weight_and_its_hot_function(out):
    page = crowd(out, 0, "calls", 40000)
    lines, expected = stacks(page, "metric 3"), report(out, "--metric", "metric 3")
    assert any("folded" in line for line in lines)
    assert sum(lines.values()) == expected["samples"]["total"]
    assert sum(lines[line] for line in lines if line.endswith(";hot")) == expected["functions"][0]["self"]
    for task in expected["task_code"]:
        assert (
            sum(lines[line] for line in lines if line.startswith(f"[app] {task['name']};")) == task["total"]
        )
    assert contents(page)[1]["omitted_metrics"] == 2
    assert contents(view(out, "--metric", "metric 13"))[1]["profiles"][1]["metric"] == "metric 13"


def test_a_failed_write_leaves_the_earlier_page(out, tmp_path):
    page = view(training(out))
    before = page.read_bytes()
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)), "status": 1}
    assert "File too large" in ittprof("view", out, "-o", page, **small).stderr
    assert "nope" in ittprof("view", out, "-o", page, "--metric", "nope", status=1).stderr
    assert "No such file" in ittprof("view", out, "-o", tmp_path / "no/page.html", status=1).stderr
    assert "No space" in ittprof("view", out, "-o", "/dev/full", status=1).stderr
    ittprof("view", tmp_path / "nothing", "-o", page, status=1)
    assert page.read_bytes() == before == ittprof("view", out, "-o", "-").stdout.encode()
    assert sorted(tmp_path.iterdir()) == [out, page]


@pytest.mark.parametrize("display", ["DISPLAY", "WAYLAND_DISPLAY"])
def test_opens_a_browser_only_with_a_display_and_no_output(tmp_path, display):
    training(tmp_path / "my run")
    opener, opened = tmp_path / "bin/xdg-open", tmp_path / "opened"
    opener.parent.mkdir()
    settings = {"cwd": tmp_path, "env": {**NO_DISPLAY, "PATH": opener.parent, display: "stand-in"}}
    assert "cannot start xdg-open" in ittprof("view", **settings).stderr
    opener.write_text(f'#!/bin/sh\necho "$1" >>{opened}\n')
    opener.chmod(0o755)
    ittprof("view", "-o", "other.html", **settings)
    ittprof("view", cwd=tmp_path, env={**NO_DISPLAY, "PATH": opener.parent})
    assert ittprof("view", **settings).stderr == "ittprof: wrote my run.html\n"
    deadline = time.monotonic() + 20
    while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert opened.read_text() == f"{tmp_path}/my run.html\n"


@pytest.fixture(scope="module")
def browser():
    try:
        started = Browser()
    except packages.Unavailable as reason:
        pytest.skip(str(reason))
    yield started
    started.close()


def frames(browser):
    """Each frame's row, name and weight, depth first."""
    return browser.each("#flame [role=treeitem]", "`${it.ariaLevel} ${it.ariaLabel}`")


def table(browser, section):
    cell = "cell => (cell.querySelector('.name') ?? cell).innerText"
    return browser.each(f"#{section} tbody tr", f"[...it.cells].map({cell})")


def task_names(browser):
    return [row[0] for row in table(browser, "tasks")]


def text(browser, selector="main"):
    return browser("innerText", selector)


def test_opens_on_the_answer(browser, out):
    browser.open(view(training(out)))
    assert text(browser, ".answer") == (
        "solve took 75.0 ms, 67.6% of the time in tasks. The most CPU time, 62.8%, went to gemm."
    )
    assert browser.each("#answer", "it.getBoundingClientRect().bottom < innerHeight") == [True]
    assert table(browser, "counters") == [["queue", "3", "7", "4", "18,446,744,073,709,551,615"]]
    assert table(browser, "waits")[0][:4] == ["0x40", "", "1.00 ms", "1"]
    assert len(browser.each("#threads .strip path")) == 6  # CPU, all tasks, each of three, and waits


def test_the_flame_follows_task_metric_and_direction(browser, out):
    browser.open(view(training(out)))
    everything = frames(browser)
    assert everything[:3] == ["1 all, 43.0 ms", "2 step, 42.0 ms", "3 solve, 36.0 ms"]
    browser("click", "#tasks tr:has-text('load')")
    assert frames(browser) == [
        f"{1 + row} {name}, 6.00 ms" for row, name in enumerate("all load main read parse".split())
    ]
    assert table(browser, "flame")[0] == ["parse", "6.00 ms", "100.0%", "6.00 ms"]
    browser("click", "#flame button:text-is('rows')")
    assert frames(browser)[-1] == "4 read, 15 rows"
    browser("click", "#tasks tr:has-text('solve')")
    assert frames(browser) == [] and "nothing was recorded inside this task" in text(browser, "#flame")
    browser("click", "text=Show all")
    browser("click", "#flame button:text-is('CPU time')")
    assert frames(browser) == everything
    browser("click", "text=Bottom-up")
    browser("uncheck", "text=Split by task")
    assert frames(browser)[4:9] == [
        "2 parse, 15.0 ms",
        "3 solve, 9.00 ms",
        "4 main, 9.00 ms",
        "3 read, 6.00 ms",
        "4 main, 6.00 ms",
    ]
    browser("click", "[aria-label='parse, 15.0 ms']")
    assert browser.each("#flame [role=treeitem]", "it.style.width") == [
        "100%",
        "100%",
        "60%",
        "60%",
        "40%",
        "40%",
    ]
    browser("fill", "#flame input[type=search]", "READ")
    assert browser.each("#flame .sought") == ["read"] and "14.0% matches" in text(browser, "#flame")


def test_the_threads_follow_the_task(browser, out):
    browser.open(view(training(out)))

    def marked(name):
        browser("click", f"#tasks tr:has-text('{name}')")
        (outline,) = browser.each("#threads path[style*=task]", "it.getAttribute('d')")
        return sum(int(width) * int(height) for width, height in re.findall(r"h(\d+)v(\d+)", outline))

    bin_ms = contents(out.with_suffix(".html"))[1]["time"]["bin_ns"] / MS
    assert marked("load") / 100 * bin_ms == pytest.approx(24, abs=0.5)
    assert marked("step") / 100 * bin_ms == pytest.approx(111, abs=0.5)


def test_a_long_run_of_calls_opens(browser, out):
    process = Process()
    process.sample("a b c d e f g h", MS)
    browser.open(view(process.write(out)))
    assert browser.each("#flame [role=treeitem]") == ["all", "a", "⋯ 5 more calls", "g", "h"]
    browser("click", "text=5 more calls")
    assert browser.each("#flame [role=treeitem]") == ["all", *"abcdefgh"]


def test_tasks_sort_and_search(browser, out):
    browser.open(view(training(out)))
    assert task_names(browser) == ["step", "solve", "load"]
    browser("check", "#tasks >> text=Waits")
    browser("click", "#tasks button:text-is('Self')")
    assert task_names(browser) == ["solve", "load", "step", "0x40"]
    browser("click", "#tasks button:text-is('Self')")
    assert task_names(browser) == ["0x40", "step", "load", "solve"]
    browser("fill", "#tasks input[type=search]", "APP s")
    assert task_names(browser) == ["step", "solve"]
    assert browser.each("#tasks tbody tr", "it.querySelectorAll('.histogram rect').length") == [3, 3]


def test_by_keyboard_alone(browser, out, tmp_path):
    browser.open(view(training(out)))
    everything = frames(browser)
    browser.press("/", "s", "ArrowDown", "ArrowDown", "Enter")
    assert browser.each("#tasks [aria-selected=true] .name") == ["solve"]

    def tab_to(label):
        for _ in range(20):
            browser.press("Tab")
            if browser.each(":focus", "it.ariaLabel") == [label]:
                return
        pytest.fail(f"Tab does not reach {label}")

    tab_to("Flame graph")
    browser.press(*["ArrowDown"] * 4, "ArrowRight", "Enter")
    assert frames(browser)[-2:] == ["4 solve, 36.0 ms", "5 parse, 9.00 ms"]
    assert text(browser, "#flame .details").startswith("9.00 ms 25.0%")
    browser.press("Escape")
    assert frames(browser)[-2:] == ["5 gemm, 27.0 ms", "5 parse, 9.00 ms"]
    browser.press("Escape")
    assert frames(browser) == everything

    tab_to("Threads over time")
    browser.press("PageDown", "PageDown", "Shift+PageDown")
    assert "in tasks 100%" in text(browser, "#threads .details")
    for section in ["threads", "timeline"]:
        words = shlex.split(text(browser, f"#{section} .command"))
        assert words[2:] == [str(out), "--from", "0.01048576s", "--to", "0.015990784s"]
        ittprof(*words[1:], cwd=tmp_path, env=NO_DISPLAY)
    assert (tmp_path / "out.pftrace").stat().st_size
    assert contents(tmp_path / "out.html")[1]["time"]["origin_ns"] == 10485760


def test_dragging_marks_a_stretch_of_time(browser, out):
    browser.open(view(training(out), "--from", "10ms", "--to", "30ms", "--task", "s*"))
    browser("hover", "#threads .overlay")
    ((x, y, width),) = browser.each(
        "#threads .overlay", "(({x, y, width}) => [x, y, width])(it.getBoundingClientRect())"
    )
    browser("mouse.move", x + width / 4, y + 5)
    browser("mouse.down")
    browser("mouse.move", x + width / 2, y + 5)
    browser("mouse.up")
    match = re.fullmatch(
        rf"ittprof view {out} --task 's\*' --from (.*)s --to (.*)s", text(browser, "#threads .command")
    )
    assert [float(each) for each in match.groups()] == pytest.approx([0.015, 0.020], abs=0.0002)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_fits_a_narrow_window_in_either_scheme(browser, out, scheme):
    process = Process()
    process.begin("long" * 100, "domain" * 50)
    process.sample("f" * 500, MS)
    process.end()
    process.write(training(out).parent / "wide")

    def is_dark():
        (colour,) = browser.each("body", "getComputedStyle(it).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) < 3 * 128

    for folder in [out, out.parent / "wide"]:
        browser.open(view(folder), width=360, scheme=scheme)
        browser("click", "#tasks tbody tr")
        assert browser.each("html", "it.scrollWidth") == [360]
        assert browser("isVisible", ".narrow-only .histogram")
    assert is_dark() == (scheme == "dark")
    browser("click", "nav button")
    assert is_dark() != (scheme == "dark")


ODD_NAMES = {
    b"</script><script>alert(1)</script>": "</script><script>alert(1)</script>",
    b"<!--<script>": "<!--<script>",
    b"<img/src=x/onerror=alert(1)>&amp;": "<img/src=x/onerror=alert(1)>&amp;",
    b"=1+1": "=1+1",
    b"\"'\\${x}": "\"'\\${x}",
    b"bad\xff\xc3": "bad\ufffd\ufffd",
    b"\x1b[31mred\n": "\\x1b[31mred\\x0a",
    "\u202egnp.exe".encode(): "\\u202egnp.exe",
    b"__proto__": "__proto__",
}


def test_names_stay_text(browser, out):
    class Raw(bytes):
        def encode(self):
            return bytes(self)

    process = Process()
    for name in map(Raw, ODD_NAMES):
        process.tid += 1
        process.add(110, data=name)
        process.begin(name, name)
        process.add(151, value=process.next_node, serial=1, name=process.string(name))
        process.sample(process.next_node, MS)
        process.next_node += 1
        process.add(67, name=process.string(name), value=1, variant=1, serial=1)
        process.add(8, data=name)
        process.end()
    browser.open(view(process.write(out)))
    expected = sorted(ODD_NAMES.values())
    for selector in [
        "#tasks .name",
        "#flame .call",
        "#flame td .name",
        "#threads .plot .name",
        "#counters td .name",
    ]:
        assert sorted(browser.each(selector)) == expected, selector
    assert sorted(browser.each("#problems li")) == expected
    assert len(browser.each("script, img")) == 3


def test_without_tasks_or_samples_or_anything(browser, tmp_path):
    def sections(folder, *options):
        browser.open(view(folder, *options))
        return browser.each("section", "it.id")

    process = Process()
    process.sample("main work", MS)
    assert sections(process.write(tmp_path / "samples"))[:3] == ["answer", "flame", "threads"]
    assert text(browser, ".answer") == "The most CPU time, 100.0%, went to work."

    play("runtime", tmp_path / "tasks", "begin 0 outer", "tasks 3 inner", "end", env={"ITTPROF_NO_SAMPLE": 1})
    assert sections(tmp_path / "tasks")[:4] == ["answer", "tasks", "flame", "threads"]
    assert [frame.split(",")[0] for frame in frames(browser)] == ["1 all", "2 outer", "3 inner"]
    assert "tasks" not in sections(tmp_path / "tasks", "--task", "none")
    assert "nothing matches the filters" in text(browser, "#problems")

    ittprof("record", "-o", tmp_path / "nothing", "--no-sample", "--", "true")
    assert sections(tmp_path / "nothing") == ["answer"]
    assert "no process made an ITT call" in text(browser, "#problems")


@pytest.mark.parametrize("seed", range(6))
def test_odd_times_and_values(browser, out, seed):
    chooser, process = random.Random(seed), Process()
    reals = [0.0, -1.5, 1e-300, sys.float_info.max, -sys.float_info.max, float("nan"), float("inf")]

    def whole():
        return chooser.choice([0, 1, 2**31, 2**62, 2**63, 2**64 - 1, chooser.randrange(2**40)])

    def real():
        return struct.unpack("<Q", struct.pack("<d", chooser.choice(reals)))[0]

    def at():
        return {"at_ns": whole()} if seed % 2 and chooser.random() < 0.3 else {}

    acts = [
        lambda: process.add(16, name=process.string(chooser.choice(["a", "b", ""])), **at()),
        lambda: process.add(20, **at()),
        lambda: process.add(chooser.choice([95, 97, 98]), address=8, **at()),
        lambda: process.add(67, name=process.string("whole"), value=whole(), variant=2, **at()),
        lambda: process.add(67, name=process.string("real"), value=real(), variant=8, **at()),
        lambda: process.sample("main f", whole(), **at()),
        lambda: process.sample(chooser.choice("fg"), real(), name=process.string("energy"), variant=REAL),
    ]
    for _ in range(200 >> seed // 2 * 2):
        process.tid = chooser.randrange(10, 13)
        chooser.choice(acts)()
    browser.open(view(process.write(out)))
    for place in range(len(browser.each("#flame .choice button"))):
        browser("click", f"#flame .choice button >> nth={place}")
    assert not re.search("NaN|undefined|null", browser("innerHTML", "main"))


def test_problems_come_first(browser, out):
    play("record", out, "end", "begin 0 open", "tasks 300000 work", env={"ITTPROF_MAX_SIZE": "256k"})
    browser.open(view(out))
    assert f"{report(out)['problems']['lost_events']:,} events could not be" in text(
        browser, "#problems.grave"
    )
    assert "Ends without a begin, which closed nothing: 1" in text(browser, "#notes")


def test_says_what_was_folded(browser, out):
    parts = ["names", 4000, "nestings", 250000, "depth", 2000, "threads", 300, "calls", 5000, "values", 3000]
    browser.open(crowd(out, 700, *parts))
    shown = text(browser)
    for words in [
        "more rows did not fit",
        "lost frames to",
        "other threads",
        "1,000 counters",
        "too many ways",
    ]:
        assert words in shown
    assert browser.each("#flame [role=treeitem]") and "…" in "".join(task_names(browser))


@pytest.mark.unsanitized
def test_memory(browser, out):
    ittprof("record", "-o", out, "--memory=all", "--", compile_program("memory/arrays.c", *LINK))
    memory = report(out)["memory"]
    browser.open(view(out))
    assert f"{memory['allocated'] / 2**20:.1f} MiB allocated in {memory['allocations']} blocks" in text(
        browser, "#memory"
    )
    assert "serial" in text(browser, "#memory .notice")
    assert "live bytes" in browser.each("#counters .plot .name")
    for metric, title in [
        ("allocated", "Allocated"),
        ("peak", "At the peak"),
        ("leaked", "Leaked"),
        ("touched", "Touched"),
    ]:
        browser("click", f"#flame .choice button:text-is('{title}')")
        assert stacks(out.with_suffix(".html"), metric) == folded(out, "--metric", metric)
    browser("click", "#tasks tr:has-text('fill')")
    assert "[object] parallel" in browser.each("#flame .call")
    assert frames(browser)[1].startswith("2 fill, 16.") and frames(browser)[1].endswith("MiB")


def test_ranks(browser, out):
    for rank in range(4):
        job = {"SLURM_JOB_ID": 1, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank, "ITTPROF_NO_SAMPLE": 1}
        end = (900 if rank == 2 else 300) * MS
        play("runtime", out, "clock 0", "begin_at 0 solve", f"end_at {end}", env=job)
    browser.open(view(out))
    assert "The slow rank is 2, most of all in the task solve." in text(browser, "#answer")
    rows = table(browser, "ranks")
    assert (rows[0][0], rows[0][3]) == ("2", "900 ms")
    assert rows[4] == ["solve", "300 ms", "450 ms", "900 ms", "2"]
    assert [owner[:6] for owner in browser.each("#threads .strip-label .muted")] == [
        f"rank {rank}" for rank in range(4)
    ]


def agrees_with_the_report(browser, out):
    summary = report(out)
    browser.open(view(out))

    def ns(cell):
        number, unit = cell.split()
        return pytest.approx(float(number) * 1000 ** ["ns", "µs", "ms", "s"].index(unit), rel=0.0051)

    if browser.each("#tasks .check"):
        browser("check", "#tasks .check")
    rows = table(browser, "tasks")
    assert len(rows) >= min(len(summary["tasks"]), 30) > 0
    for cells, row in zip(rows, summary["tasks"]):
        assert (cells[0], cells[3]) == (row["name"], f"{row['count']:,}")
        for place, key in [(1, "total"), (2, "self"), (4, "p50"), (5, "p99"), (6, "min"), (8, "max")]:
            assert row["count"] == row["unfinished"] or row[f"{key}_ns"] == ns(cells[place])
    assert summary["samples"]["total_ns"] == ns(frames(browser)[0].split(", ")[1])
    assert summary["functions"][0]["self_ns"] == ns(table(browser, "flame")[0][1])
    task = summary["task_code"][0]
    browser("fill", "#tasks input[type=search]", f"{task['domain']} {task['name']}")
    browser("click", f"#tasks tr:has(.name:text-is('{task['name']}'))")
    assert task["total_ns"] == ns(frames(browser)[0].split(", ")[1])
    assert task["functions"][0]["self_ns"] == ns(table(browser, "flame")[0][1])


@pytest.mark.timely
@pytest.mark.unsanitized
def test_tbb(browser, out):
    collect(
        "record",
        [compile_program("clients/tbb.cpp", "-ltbb", "-ltbbmalloc", itt=None)],
        out,
        env={"ITTPROF_RATE": 2000},
    )
    agrees_with_the_report(browser, out)


@pytest.mark.full
@pytest.mark.unsanitized
def test_pytorch(browser, out):
    collect(
        "record",
        [package("frameworks") / "bin/python", TESTS.parent / "bench/programs/train.py", 100],
        out,
        timeout=300,
    )
    agrees_with_the_report(browser, out)
    assert "convolution" in text(browser, "#answer")


@pytest.mark.full
@pytest.mark.unsanitized
def test_sycl(browser, out):
    ittprof("record", "-o", out, "--xpti-detail", sycl_client("sycl"), timeout=300)
    page, summary = view(out), report(out)
    keys = ["tid", "task_ns", "wait_ns", "cpu_ns"]
    threads = [[thread[key] for key in keys] for thread in summary["processes"][0]["threads"]]
    lanes = [[lane[key] for key in keys] for lane in contents(page)[1]["lanes"] if "tid" in lane]
    assert all(lane in threads for lane in lanes) and any(waiting for _, _, waiting, _ in lanes)
    browser.open(page)
    assert "time only the enqueue" in text(browser, "#problems")
    assert any(name.startswith("queue 1") for name in browser.each("#threads .strip-label .name"))
    browser("fill", "#tasks input[type=search]", "kernel slow")
    (label,) = browser.each("#tasks tbody .label", "[...it.children].map(part => part.textContent).join(' ')")
    assert re.fullmatch(r" Slow kernel sycl sycl.cpp:\d+", label)
