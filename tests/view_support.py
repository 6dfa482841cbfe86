"""What the tests of `ittprof view` share."""

import collections
import re

from forge import Process
from support import LINK, compile_program, ittprof, strict_json

MS = 1_000_000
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
