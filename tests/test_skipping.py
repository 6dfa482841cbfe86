"""A window skips the chunks outside it, and reads the same as if it had not."""

import random
import shutil

import pytest
from forge import UNSAMPLED, Process, check
from support import compile_program, export, ittprof, report

IDS, METADATA, VALUES, SYNC, BY_ID, OVERLAPPED = (1 << bit for bit in range(6))
GENERAL, CHUNK_SYNC = 1, 4


def record(out, seed, kinds, sampling="--no-sample"):
    ittprof("record", sampling, "-o", out, compile_program("phases.c"), seed, kinds)
    marks = [event["ts"] for event in export(out) if event["ph"] == "B"]
    return sorted(round(1000 * mark) for mark in marks)


def changed_copy(out, name, change):
    """Calls `change` with the file's bytes and the offset of each thread's chunk."""
    copy = shutil.copytree(out, out.with_name(name))
    (file,) = copy.glob("*.events")
    data = bytearray(file.read_bytes())
    for at in range(0, len(data), 8):
        if data[at : at + 8] == b"chnk" + check(bytes(data[at + 8 : at + 48]), at) and any(
            data[at + 8 : at + 12]
        ):
            change(data, at)
    file.write_bytes(data)
    return copy


def set_flags(data, at, flags):
    data[at + 52] = flags
    data[at + 76 : at + 80] = check(bytes(data[at + 48 : at + 76]))


@pytest.mark.parametrize(
    "seed, kinds", enumerate([IDS | METADATA | VALUES, METADATA, SYNC, SYNC | METADATA, IDS | BY_ID, 63])
)
def test_skipping_changes_nothing(out, seed, kinds):
    moments, chance = record(out, seed, kinds, "--rate=10000"), random.Random(seed)
    whole = changed_copy(out, "whole", lambda data, at: set_flags(data, at, data[at + 52] | GENERAL))
    commands = [["report", "--json", "--tree"], ["report", "--json", "--by", "key"]]
    commands += [["export", "-o", "-", "-f", name] for name in ["json", "csv"]]
    if kinds & SYNC:
        commands += [["report", "--json", *more] for more in [["--task", "a"], ["--domains", "app"]]]
    for _ in range(10):
        length = chance.choice([50, 3000])
        first = chance.randrange(len(moments) - length)
        window = ["--from", f"{moments[first]}ns", "--to", f"{moments[first + length]}ns"]
        for command in commands:
            ours, plain = (ittprof(*command, folder, *window).stdout.splitlines() for folder in (out, whole))
            assert sorted(ours) == sorted(plain), (command, window)


@pytest.mark.parametrize("options", [[], ["--by", "key"]])
def test_chunks_with_ids_metadata_and_counters_are_not_read(out, options):
    """Each chunk that is read shows as damaged."""

    def spoil(data, at):
        data[at + 80] ^= 0xFF

    moments = record(out, 1, IDS | VALUES | (0 if options else METADATA))
    spoilt, middle = changed_copy(out, "spoilt", spoil), f"{moments[len(moments) // 2]}ns"

    def chunks_read(*window):
        return ittprof("report", spoilt, *options, *window, check=False).stdout.count("checksum is wrong")

    assert 0 < chunks_read("--from", middle, "--to", middle) < chunks_read() / 2


@pytest.mark.parametrize("last, counts", [("sample", (1, 1)), ("call", (0, 0))])
def test_a_wait_lasts_into_the_window_from_a_skimmed_chunk(out, last, counts):
    """A wait without an end counts only if its thread made no call after it."""
    process = Process()
    process.add(95, address=16)
    process.sample(UNSAMPLED, 1) if last == "sample" else process.add(53, name=process.string("marker"))
    ticks, process.tid = process.now, 11
    process.now += 10**9
    process.begin("late")

    def seal(data, at):
        if data[at + 12] == 10:
            records = bytes(data[at + 80 :][: int.from_bytes(data[at + 48 : at + 52], "little")])
            data[at + 64 : at + 76] = ticks.to_bytes(8, "little") + check(records)
            set_flags(data, at, CHUNK_SYNC)

    summary = report(changed_copy(process.write(out), "sealed", seal), "--from", "0.5s")
    waits = [row for row in summary["tasks"] if row["kind"] == "wait"]
    assert (len(waits), sum(row["unfinished"] for row in waits)) == counts
    assert summary["tasks"] == report(out, "--from", "0.5s")["tasks"]


@pytest.mark.parametrize(
    "hide", [["--from", "2.5ms", "--to", "4.5ms"], ["--task", "step"], ["--thread", "11"]]
)
def test_a_counter_keeps_the_context_that_a_filter_hides(out, hide):
    process = Process()
    shown, other = ({"name": process.string(name), "variant": 1} for name in ["shown", "other"])
    process.add(79, value=1, data=b"\5bytes\0", **shown)
    process.add(79, value=1, data=b"\5items\0", **other)
    process.tid = 11
    process.begin("step")
    process.add(67, value=7, serial=1, **shown)
    process.end()
    process.tid = 10
    process.add(79, value=1, data=b"\3disk\0", **shown)
    (row,) = report(process.write(out), *hide)["counters"]
    assert (row["name"], row["last"], row["context"]) == ("shown", 7, {"units": "bytes", "device": "disk"})
    assert "bytes" in ittprof("export", out, "-f", "json", "-o", "-", *hide).stdout
