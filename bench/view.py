"""The page of `ittprof view`: its size, what making it costs, and how soon Chromium has drawn it."""

from pathlib import Path
from typing import Iterator

from browser import Browser
from harness import BUILD, ITTPROF, Row, best, compile_program, fresh, run
from packages import ROOT
from reading import peak_mib
from tasks import record_tasks

# The second frame starts once the first has been painted.
DRAWN = (
    "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
)
CROWD = "0 names 100000 nestings 1000000 depth 10000 threads 5000 calls 200000 values 100000".split()


def draw_ms(browser: Browser, page: Path) -> float:
    browser.open(page)
    drawn = float(browser("evaluate", DRAWN))
    assert browser.each("#tasks tbody tr") and browser.each("#flame [role=treeitem]")
    return drawn


def page_rows(what: str, folder: Path, browser: Browser, scratch: Path) -> Iterator[Row]:
    page = scratch / "page.html"
    command = [ITTPROF, "view", folder, "-o", page]
    memory = peak_mib(command, scratch)
    yield Row(f"The page for {what}", page.stat().st_size / 2**20, "MiB", at_most=5)
    yield Row("The memory to make it", memory, "MiB", at_most=256)
    alone = best(lambda: run([ITTPROF, "report", folder, "--json"], quiet=True).cpu, 2)
    yield Row("The time to make it", best(lambda: run(command).cpu, 2), "s", alone, "`report --json`:")
    yield Row("The time until it is drawn", best(lambda: draw_ms(browser, page), 3), "ms", at_most=1000)


def measure(scratch: Path) -> Iterator[Row]:
    folder, browser = scratch / "out", Browser()
    try:
        record_tasks(compile_program("cost.c", scratch), folder, 10**8, 2)
        yield from page_rows("100 million tasks", folder, browser, scratch)
        link = [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-littprof"]
        crowd = compile_program("../../tests/programs/crowd.c", scratch, *link)
        run([ITTPROF, "record", "-o", fresh(folder), "--", crowd, *CROWD])
        what = "100,000 names, a million nestings, 5,000 threads and 200,000 call paths"
        yield from page_rows(what, folder, browser, scratch)
    finally:
        browser.close()
