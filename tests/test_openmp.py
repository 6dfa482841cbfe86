"""What a report makes of libomp's records, on forged recordings where every figure is chosen."""

import re
import struct

import pytest
from forge import Process
from support import compile_program, ittprof, report, strict_json

MS = 1_000_000
METADATA, FRAME_SUBMIT, U64 = 60, 44, 1
STATIC, DYNAMIC, GUIDED, STEALING = range(4)


class Team(Process):
    def numbers(self, key, *values):
        domain, data = self.string("OMP Metadata", 1), struct.pack(f"<{len(values)}Q", *values)
        self.add(METADATA, domain=domain, name=self.string(key), variant=U64, data=data)

    def region(self, function, ms, waited, schedules=(STATIC,), place="/a/x.c:9"):
        """Lasts `ms`, and its two threads wait for `waited` ms in all."""
        begin = self.now + MS
        for schedule in schedules:
            self.numbers("omp_metadata_loop", 9, 1, schedule, 100, 50)
        self.now = begin + ms * MS
        end = self.now
        self.numbers("omp_metadata_imbalance", begin, end, waited * MS, 0)
        for construct in f"barrier@{place}", f"parallel:2@{place}:1":
            self.add(FRAME_SUBMIT, domain=self.string(f"{function}$omp${construct}", 1), since=begin, at=end)
        return self


def imbalances(folder, *filters):
    return {row["name"].split()[0]: row["imbalance_percent"] for row in report(folder, *filters)["openmp"]}


@pytest.mark.parametrize(
    "filters,expected",
    [
        ([], {"short": 50, "long": 10}),
        (["--task", "long*"], {"long": 10}),
        (["--domains", "long*"], {"long": 10}),
        (["--domains", "!short*"], {"long": 10}),
        (["--min-duration", "500ms"], {"long": 10}),
        (["--from", "600ms"], {"long": 10}),
        (["--to", "600ms"], {"short": 50, "long": 10}),
    ],
)
def test_filters_leave_each_region_its_own_imbalance(out, filters, expected):
    Team().region("short", 100, 100).region("long", 1000, 200).write(out)
    assert imbalances(out, *filters) == expected


@pytest.mark.parametrize("jobs", [1, 2])
def test_loops_describe_their_region(out, jobs):
    Team(10).region("a", 90, 0, [STATIC, GUIDED]).region("b", 50, 0, [STEALING]).region("c", 9, 0, []).write(
        out
    )
    Team(11).region("a", 90, 0, [DYNAMIC, STATIC]).write(out)
    summary = report(out, "--jobs", jobs)
    loops = [(row["iterations"], row["schedule"]) for row in summary["openmp"]]
    assert (loops, summary["metadata"]) == ([(400, "static+dynamic+guided"), (100, "dynamic"), (0, "")], [])
    assert re.search(r" 200  static\+dynamic\+guided +a \(x.c:9\)", ittprof("report", out).stdout)


def test_diff_follows_regions_waits_and_bodies_to_other_lines(tmp_path):
    for side, file, line in ("old", "x.c", 9), ("new", "y.c", 14):
        team = Team().region("solve", 100, 0, place=f"/a/{file}:{line}")
        team.add(155, value=250, data=b"timer")
        kind, name = team.string("OMP Critical"), f";/a/{file};solve;{line};1;;".encode()
        team.add(90, address=8, label=kind, data=name)
        team.add(95, address=8)
        team.add(97, address=8)
        for weight, body in enumerate([line, line + 20], 1):
            team.add(151, value=16 + weight, serial=1, name=team.string(f"omp_outlined (x.c:{body})"))
            team.sample(16 + weight, weight * 400 * MS)
        team.write(tmp_path / side)
    diff = strict_json(ittprof("diff", "old", "new", "--json", cwd=tmp_path).stdout)
    assert [row["change_ns"] for row in diff["tasks"] + diff["functions"]] == [0] * 5
    text = ittprof("diff", "old", "new", cwd=tmp_path).stdout
    assert "solve (y.c:14) (OpenMP region)" in text and "barrier" not in text


@pytest.mark.unsanitized  # libomp is not built for them
def test_a_real_report_starts_with_the_regions(out):
    ittprof(
        "record", "-o", out, compile_program("clients/imbalance.c", "-fopenmp", compiler="clang-14", itt=None)
    )
    text = ittprof("report", out).stdout
    assert re.findall(r"\n\n(.*)", text)[:2] == ["OpenMP regions", "Waits"]
    assert "OMP RTL" not in text and "omp_metadata" not in text
    assert "workers are not in the task" in ittprof("report", out, "--task", "main*").stdout
