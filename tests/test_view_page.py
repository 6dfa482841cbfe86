"""The page of `ittprof view`, driven in Chromium."""

import random
import re
import shlex
import sys

import packages
import pytest
from browser import Browser
from folded import folded
from forge import REAL, Process, bits, lose
from support import LINK, TESTS, collect, compile_program, ittprof, package, play, report
from test_openmp import Team
from test_sycl import client as sycl_client
from view_support import MS, NO_DISPLAY, contents, crowd, stacks, training, view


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


def test_opens_on_an_uneven_region(browser, out):
    browser.open(view(Team().region("even", 100, 2).region("uneven", 900, 540).write(out)))
    first, second = browser.each(".answer")
    assert first.startswith("uneven (x.c:9) took 900 ms") and "barrier" not in text(browser, "#answer")
    assert second == "The threads of uneven (x.c:9) waited for each other for 30.0% of their time."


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


def test_a_resting_mouse_leaves_the_flame_to_the_keyboard(browser, out):
    browser.open(view(training(out)))
    browser("hover", "[aria-label='step, 42.0 ms']")
    assert text(browser, "#flame .details").startswith("42.0 ms")
    browser("focus", "#flame .frames")
    browser.press("ArrowDown", "ArrowDown", "Enter")
    browser("waitForFunction", "document.querySelector('.frames div:hover') !== null")
    assert text(browser, "#flame .details").startswith("36.0 ms")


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
        return bits(chooser.choice(reals))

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
    assert f"{report(out)['problems']['lost_events']:,} events " in text(browser, "#problems.grave")
    assert "Ends without a begin, which closed nothing: 1" in text(browser, "#notes")


def test_lost_samples_are_a_problem(browser, out):
    lose(training(out), "samples", 7)
    browser.open(view(out))
    assert "7 samples could not be recorded" in text(browser, "#problems.grave")


def test_its_commands_run_with_all_its_filters_and_tiny_times(browser, out, tmp_path):
    filters = "--from 0s --to 0.00001s --min-duration 0.000000005s --metric rows --creators".split()
    process = Process()
    for act in [lambda: process.add(153, name=process.string("rows")), lambda: process.begin("step")]:
        process.now = -MS
        act()
    process.end()
    browser.open(view(process.write(out), *filters))
    assert shlex.split(text(browser, "#timeline .command"))[3:] == filters
    browser("focus", "#threads .overlay")
    browser.press("ArrowRight", "Shift+ArrowRight")
    words = shlex.split(text(browser, "#threads .command"))
    assert words[3:] == [*filters[4:], "--from", "0.000000032s", "--to", "0.000000096s"]
    ittprof(*words[1:], cwd=tmp_path, env=NO_DISPLAY)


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
