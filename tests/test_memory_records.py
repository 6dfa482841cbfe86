"""The reader of memory's records, on recordings that are written from docs/memory.md alone."""

import collections
import random

import pytest
from folded import folded
from forge import Process
from support import export, ittprof, report

MEMORY, BLOCK, RELEASE, TOUCH, NAME, DATA_SAMPLE = range(160, 166)
MAPPED, EARLY, CONTINUES = 1, 64, 128
PAGE, MIB = 4096, 2**20


def started():
    process = Process()
    process.add(MEMORY)
    return process


@pytest.mark.parametrize("seed", range(3))
def test_peak_and_leaks_follow_a_plain_model(out, seed):
    process, chance = started(), random.Random(seed)
    nodes = {name: process.path(name) for name in "abcde"}
    live, allocated, peak = {}, collections.Counter(), collections.Counter()

    def held():
        return sum((collections.Counter({name: size}) for name, size in live.values()), collections.Counter())

    for _ in range(1500):
        process.tid, name, action = chance.choice([10, 11]), chance.choice("abcde"), chance.randrange(5)
        start, size = chance.randrange(1, 60) * 8192, chance.choice([0, 24, 1000, 5000])
        pages = range(2**30 + start, 2**30 + start + chance.randrange(1, 9) * PAGE, PAGE)
        if action < 2:
            process.add(BLOCK, address=start, size=size, value=nodes[name])
            live[start] = name, size
            allocated[name] += size
        elif action == 2:
            process.add(RELEASE, address=start)
            live.pop(start, None)
        elif action == 3:
            process.add(BLOCK, address=pages[0], size=len(pages) * PAGE, value=nodes[name], variant=MAPPED)
            live.update({page: (name, PAGE) for page in pages})
            allocated[name] += len(pages) * PAGE
        else:
            process.add(RELEASE, address=pages[0], size=len(pages) * PAGE, variant=MAPPED)
            live = {at: block for at, block in live.items() if at not in pages}
        if sum(size for _, size in live.values()) > peak.total():
            peak = held()
    process.write(out)
    for metric, expected in [("allocated", allocated), ("peak", peak), ("leaked", held())]:
        assert folded(out, "--metric", metric) == expected


def test_touches_by_thread_and_numa_node(out):
    process = started()
    make, fill, clear = process.path("make"), process.path("fill"), process.path("clear")
    start = 2**30 + 16
    process.add(TOUCH, address=2**30, size=PAGE, value=clear, variant=EARLY)
    process.add(BLOCK, address=start, size=8 * MIB, value=make)
    process.tid = 11
    process.begin("init")
    process.add(TOUCH, address=2**30 + 2 * MIB, size=2 * MIB, value=fill, serial=1)
    process.end()
    process.tid = 10
    process.add(TOUCH, address=2**30 + 4 * MIB, size=MIB, value=fill, serial=1, variant=CONTINUES, label=11)
    process.add(TOUCH, address=2**30 + 2 * MIB, size=PAGE, value=clear)  # again, as after a fork
    process.add(RELEASE, address=start)
    process.add(TOUCH, address=2**30 + 6 * MIB, size=PAGE, value=clear)
    assert folded(process.write(out), "--metric", "touched") == {
        "make;[heap];clear": PAGE - 16,
        "[app] init;make;[heap];fill": 3 * MIB,
        "[unknown];clear": 16 + PAGE,
    }
    block = report(out)["memory"]["objects"][0]
    assert (block["size"], block["unobserved"], block["lone_thread"]) == (8 * MIB, 5 * MIB - PAGE + 16, 11)
    assert [(part["tid"], part["numa_node"], part["task"]) for part in block["parts"]] == [
        (11, 1, "init"),
        (10, 0, None),
    ]
    assert report(out, "--thread", "11")["memory"]["objects"][0]["unobserved"] == block["unobserved"]


@pytest.mark.parametrize("seed", range(4))
def test_senseless_records_harm_no_reader(out, seed):
    process, chance = started(), random.Random(seed)
    node, name = process.path("a b"), process.string("\x1b[31mname")
    edges = [0, 1, 8, 100, PAGE, PAGE + 8, 2 * PAGE, MIB, 2**63, 2**64 - PAGE, 2**64 - 1]
    for _ in range(1000):
        process.tid = chance.choice([10, 11])
        process.add(
            chance.randrange(MEMORY, DATA_SAMPLE + 1),
            **{field: chance.choice(edges) for field in ["address", "size", "serial"]},
            value=chance.choice([0, 2, 3, node, 999]),
            variant=chance.choice([0, 0, 1, 2, chance.randrange(256)]),
            name=chance.choice([0, name]),
            label=chance.choice([0, 0, 11, 99]),
        )
    assert report(process.write(out))["memory"]["allocations"] > 0
    assert "\x1b" not in ittprof("report", out, "--metric", "touched", "--from", "0.3").stdout
    assert "live bytes" in ittprof("export", out, "--format", "json", "-o", "-").stdout


def test_a_recording_without_memory_says_how_to_get_it(out):
    error = ittprof("report", Process().write(out), "--metric", "leaked", status=1).stderr
    assert "has no metric 'leaked'" in error and "record --memory" in error


def test_live_bytes_stay_with_their_process_when_two_have_one_pid(out):
    for image, size in enumerate([100, 200]):
        process = started()
        process.add(BLOCK, address=PAGE, size=size, value=process.path("main"))
        (process.write(out) / "host-10-0.events").rename(out / f"host-10-{image + 1}.events")
    values = {(event["pid"], *event["args"].values()) for event in export(out) if event["ph"] == "C"}
    assert values == {(10, 100), (5000000, 200)}
