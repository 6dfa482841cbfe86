"""A damaged recording gives what is intact, and says where the damage is."""

import random
import re
import shutil
import struct

import pytest
from forge import Process, two_processes
from support import BUILD, ROOT, compile_program, counts, ittprof, play, report, run

THREADS, TASKS = 3, 3000


@pytest.fixture
def whole(out):
    """The recording's one file, and its bytes."""
    (file,) = play(
        "record", out, *[f"{thread} tasks {TASKS} thread {thread}" for thread in range(THREADS)]
    ).files
    return file, file.read_bytes()


def chunks(data):
    """(start, end, thread) of each, found as docs/format.md says."""
    for match in re.finditer(b"chnk", data):
        thread, used = struct.unpack_from("<8xI36xI", data, match.start())
        yield match.start(), match.start() + 80 + used, thread


def names_the_damage(summary, file):
    return any(
        re.match(rf"{file.name} is damaged at offset \d+", text) for text in summary["problems"]["messages"]
    )


def test_cut_at_any_byte(whole):
    file, data = whole
    places = {0, 1, 100, 2431, len(data) - 1, *random.Random(1).sample(range(len(data)), 60)}
    places |= {start + step for start, _, _ in list(chunks(data))[:6] for step in (0, 40, 81)}
    kept = 0
    for place in sorted(places):
        file.write_bytes(data[:place])
        summary = report(file.parent)
        assert names_the_damage(summary, file)
        assert kept <= sum(counts(summary).values()) <= THREADS * TASKS
        kept = sum(counts(summary).values())
    assert kept >= THREADS * TASKS - 1


def test_a_first_block_that_has_turned_to_zeros(whole):
    file, data = whole
    file.write_bytes(data[:2432] + bytes(4096 - 2432) + data[4096:])
    assert names_the_damage(report(file.parent), file)


def test_a_changed_byte_costs_at_most_its_chunk(whole):
    file, data = whole
    found, chooser = list(chunks(data)), random.Random(2)
    targets = [
        (chooser.randrange(start, end), end - start, thread)
        for start, end, thread in chooser.choices(found, k=40)
    ]
    targets += [(found[3][0] + place, found[3][1] - found[3][0], found[3][2]) for place in range(0, 80, 4)]
    targets += [(place, 0, None) for place in (0, 8, 12, 20, 50, 64, 148, 256, 320)]
    for place, size, thread in targets:
        file.write_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        summary = report(file.parent)
        assert names_the_damage(summary, file), place
        assert THREADS * TASKS - size // 6 - 1 <= sum(counts(summary).values()) <= THREADS * TASKS
        assert summary["problems"]["stray_ends"] == summary["problems"]["lost_events"] == 0
        if thread != 0:  # which holds the names
            assert set(counts(summary)) <= {f"thread {number}" for number in range(THREADS)}


def test_without_the_run_file(whole):
    file, _ = whole
    (file.parent / "run").write_bytes(b"ittprofR")
    summary = report(file.parent)
    assert sum(counts(summary).values()) == THREADS * TASKS and "run is" in summary["problems"]["messages"][0]


def test_a_file_of_another_run_is_left_out(whole, tmp_path):
    (foreign,) = play("record", tmp_path / "other", "tasks 1 foreign").files
    shutil.copy(foreign, whole[0].parent)
    summary = report(whole[0].parent)
    assert "foreign" not in counts(summary) and "another run" in summary["problems"]["messages"][0]


def test_damage_before_a_vast_hole_is_read_quickly(whole):
    file, data = whole
    start = list(chunks(data))[-1][0]
    with open(file, "r+b") as damaged:
        damaged.truncate(1 << 40)
        damaged.seek(start)
        damaged.write(b"oops")
    assert names_the_damage(report(file.parent), file)


def each_record(folder, kinds):
    """A file in which a task and a call path are followed by two records of each of those types."""
    process = Process()
    process.begin("step")
    fields = {
        "domain": process.string("app", 1),
        "name": process.string("step"),
        "value": process.path("main f"),
    }
    for index, kind in enumerate(2 * kinds):
        process.add(kind, **fields, address=4096 << index % 2, size=4096, d1=1 + index % 2, o1=2 - index % 2)
    return next(process.write(folder).glob("*.events"))


@pytest.mark.unsanitized  # it has a build of its own
def test_fuzz(tmp_path, request):
    build, corpus = BUILD / "fuzz", tmp_path / "corpus"
    options = [
        "-DCMAKE_C_COMPILER=clang-22",
        "-DCMAKE_BUILD_TYPE=None",
        "-DCMAKE_C_FLAGS=-O1 -g",
        "-DITTPROF_TESTS=ON",
    ]
    assert (
        run(
            [
                "cmake",
                "-S",
                ROOT,
                "-B",
                build,
                *options,
                "-DITTPROF_SANITIZE=address,undefined,fuzzer-no-link",
            ]
        ).returncode
        == 0
    )
    built = run(["cmake", "--build", build, "--target", "fuzz_reader"], timeout=600)
    assert built.returncode == 0, built.stderr
    corpus.mkdir()
    for scenario in ("forms", "flows", "tracks", "metadata", "waits", "heap", "jit", "odd"):
        ittprof("record", "-o", tmp_path / scenario, "--no-sample", compile_program("api.c"), scenario)
        (file,) = (tmp_path / scenario).glob("*.events")
        shutil.copy(file, corpus / scenario)
    shutil.copy(next(two_processes(tmp_path / "samples").glob("*-10-0.events")), corpus / "samples")
    for name, kinds in {"memory": range(160, 166), "xpti": range(180, 194)}.items():
        shutil.copy(each_record(tmp_path / name, list(kinds)), corpus / name)
    runs = 300000 if request.config.getoption("--full") else 8000
    limits = [
        "-seed=1",
        f"-runs={runs}",
        "-max_len=8192",
        "-timeout=10",
        "-malloc_limit_mb=256",
        "-close_fd_mask=2",
    ]
    result = run(
        [build / "tests/fuzz_reader", *limits, corpus], cwd=build, timeout=3000, env={"TMPDIR": tmp_path}
    )
    assert result.returncode == 0, result.stderr[-4000:]
