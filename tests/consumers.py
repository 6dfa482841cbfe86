"""Has each export read by the tool that it is for, and gives what that tool saw in the same terms.

`spans` has the count and the total time of each (kind, domain, name), `functions` the own weight of each
sampled function, `counters` the values of each name, and `processes` the names of each process's spans."""

import collections
import csv
import json
import re
import shutil
from dataclasses import dataclass, field

from support import TESTS, ittprof, package, perfetto, report, run, strict_json, unescape


@dataclass
class Seen:
    spans: dict = field(default_factory=dict)
    functions: collections.Counter = field(default_factory=collections.Counter)
    counters: dict = field(default_factory=lambda: collections.defaultdict(list))
    processes: dict = field(default_factory=lambda: collections.defaultdict(set))

    def add(self, process, kind, domain, name, duration):
        key = kind, unescape(domain), unescape(re.sub(f"^{kind}( on .*?)?: ", "", name))
        count, total = self.spans.get(key, (0, 0))
        self.spans[key] = count + 1, total + int(duration)
        self.processes[process].add(key[2])


def exported(folder, format, *options):
    file = folder.parent / f"export.{format}" if format != "otf2" else folder.parent / "archive"
    ittprof("export", folder, "--format", format, "-o", file, *options)
    return file


def output(command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


PERFETTO_SLICES = """select 'span', coalesce(t.upid, p.upid),
    coalesce(extract_arg(arg_set_id, 'debug.kind'), 'task') as kind,
    coalesce(category, ''), coalesce(s.name, ''), dur
    from slice s left join thread_track k on k.id = track_id left join thread t using (utid)
    left join process_track p on p.id = track_id where category is not null or s.name is not 'flow'"""
PERFETTO_FLOWS = (
    "select a.name, b.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in"
)
SQLITE_FLOWS = (
    "select a.name as a, b.name as b from flow join spans a on a.id = source join spans b on b.id = target"
)
SPAN_KINDS = "task overlapped region frame event marker call kernel wait hold".split()


def read_perfetto(file):
    seen = Seen()
    for what, *cells in perfetto(
        file,
        PERFETTO_SLICES,
        "select 'counter', name, value from counter join process_counter_track t on t.id = track_id"
        " order by ts",
        "select 'sample', f.name from perf_sample join stack_profile_callsite c on c.id = callsite_id"
        " join stack_profile_frame f on f.id = frame_id",
    ):
        if what == "span" and cells[1] in SPAN_KINDS:
            seen.add(*cells)
        elif what == "counter":
            seen.counters[re.sub(r"^\[.*?\] | \(.*\)$", "", cells[0])].append(float(cells[1]))
        elif what == "sample":
            seen.functions[unescape(cells[0])] += 1
    return seen


def sql(file, query):
    return [list(row.values()) for row in json.loads(output(["sqlite3", "-json", file, query]) or "[]")]


def read_sqlite(file):
    seen = Seen()
    assert sql(file, "pragma integrity_check") == [["ok"]] and sql(file, "pragma foreign_key_check") == []
    for row in sql(file, "select process, kind, domain, name, duration_ns from spans"):
        seen.add(*row)
    for name, value in sql(file, "select name, value from counter_value join counter on id = counter"):
        seen.counters[name].append(value)
    for name, weight in sql(file, "select function, weight from samples where metric = 'cpu'"):
        seen.functions[unescape(name)] += weight
    return seen


def csv_rows(file):
    """As sqlite3 imports them, which must be as Python does."""
    imported = json.loads(
        output(["sqlite3", "-json", ":memory:", f".import --csv '{file}' t", "select * from t"]) or "[]"
    )
    with open(file, newline="", encoding="utf-8") as text:
        assert list(csv.DictReader(text)) == imported
    return imported


def read_csv(file):
    seen = Seen()
    for row in csv_rows(file):
        name = re.sub(r"^'(?= *[-=+@])", "", row["name"])
        if row["duration_ns"]:
            seen.add(row["process"], row["kind"], row["domain"], name, row["duration_ns"])
        elif row["kind"] == "counter":
            seen.counters[row["name"]].append(float(row["value"]))
        elif row["kind"] == "sample":
            seen.functions[unescape(name)] += int(row["value"])
    return seen


def otf2_print(folder, *options):
    return output(["otf2-print", "-Werror", *options, folder / "traces.otf2" if folder.is_dir() else folder])


def read_otf2(folder):
    seen, text, stacks = Seen(), otf2_print(folder, "-A"), collections.defaultdict(list)
    groups = dict(re.findall(r"^LOCATION +(\d+) .* <(\d+)>$", text, re.M))
    region = r'^REGION +(\d+) .* \(Aka\. "\[(.*?)\] (.*)" <\d+>\), Descr\.: "(\w+)"'
    regions = {number: (kind, domain, name) for number, domain, name, kind in re.findall(region, text, re.M)}
    for step, location, time, number in re.findall(r"^(ENTER|LEAVE) +(\d+) +(\d+) .* <(\d+)>$", text, re.M):
        if step == "ENTER":
            stacks[location].append((number, int(time)))
        else:
            entered, begin = stacks[location].pop()
            assert entered == number
            seen.add(groups[location], *regions[number], int(time) - begin)
    assert not any(stacks.values())
    for name, value in re.findall(r'^METRIC .* \("(.*)" <\d+>; \w+; (.*)\)$', text, re.M):
        seen.counters[name].append(float(value))
    return seen


def node_tool(name, *arguments):
    command = ["node", TESTS / "tools" / name, shutil.which("chromium"), *arguments]
    return output(command, env={"NODE_PATH": package("npm") / "node_modules"}, timeout=300)


def speedscope(file):
    """What speedscope saves of the file, in which every profile has become events."""
    index = package("npm") / "node_modules/speedscope/dist/release/index.html"
    return strict_json(node_tool("speedscope.js", index, file))


def read_speedscope(file):
    """It has no kinds. With several threads, the samples are there twice."""
    seen, saved = Seen(), speedscope(file)
    for profile in saved["profiles"]:
        stack, last = [], 0
        for event in profile["events"]:
            if stack and not profile["name"].startswith(("spans of", "cpu of all threads")):
                seen.functions[stack[-1][0]] += event["at"] - last
            last, name = event["at"], saved["shared"]["frames"][event["frame"]]["name"]
            if event["type"] == "O":
                stack.append((name, last))
                continue
            begin = stack.pop()[1]
            if profile["name"].startswith("spans of") and last > begin:
                domain, name = re.fullmatch(r"\[(.*?)\] (?:wait: |hold: )?(.*)", name, re.S).groups()
                seen.add(profile["name"].split()[-1], None, domain, name, last - begin)
    seen.functions = +seen.functions
    return seen


def pprof(file, *options):
    result = run(["go", "tool", "pprof", *options, file], timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def pprof_top(file, *options, unit="ns"):
    """The own and the total weight of each function."""
    text = pprof(file, "-top", f"-unit={unit}", "-nodefraction=0", "-nodecount=0", *options)
    rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+%  (.*)$", text, re.M)
    return {unescape(name): (int(own), int(total)) for own, total, name in rows}


READERS = {
    "perfetto": read_perfetto,
    "sqlite": read_sqlite,
    "csv": read_csv,
    "otf2": read_otf2,
    "speedscope": read_speedscope,
}


def seen_in(folder, format, *options):
    return READERS[format](exported(folder, format, *options))


def expected_spans(summary):
    """A row's total counts recursion once, and the tree has every level."""
    spans, nested = {}, collections.Counter()
    for row in summary["tree"]:
        nested[row["kind"], row["domain"], row["name"]] += row["total_ns"]
    for row in summary["tasks"]:
        key = row["kind"], row["domain"], row["name"]
        count, total = spans.get(key, (0, 0))  # rows may differ in their tracepoints alone
        spans[key] = count + row["count"], nested.get(key, total + row["total_ns"])
    holds = {("hold", row["type"], row["name"]): (row["holds"], row["hold_ns"]) for row in summary["sync"]}
    return spans | {key: value for key, value in holds.items() if value[0]}


def without_kinds(spans):
    """And without what took no time, which speedscope does not save."""
    merged = collections.defaultdict(lambda: (0, 0))
    for (_, domain, name), (count, total) in spans.items():
        if total:
            merged[None, domain, name] = tuple(map(sum, zip(merged[None, domain, name], (count, total))))
    return dict(merged)


def assert_agrees(folder, format, *options):
    seen, summary = seen_in(folder, format, *options), report(folder, "--tree", *options)
    expected = expected_spans(summary) if format != "speedscope" else without_kinds(expected_spans(summary))
    assert seen.spans == expected, (format, seen.spans.items() ^ expected.items())
    if format != "speedscope":
        ranges = {name: (len(values), values[-1]) for name, values in seen.counters.items()}
        assert ranges == {row["name"]: (row["count"], row["last"]) for row in summary["counters"]}
    if format == "perfetto":
        assert sum(seen.functions.values()) == summary["samples"]["count"]
    elif format in ("sqlite", "speedscope", "csv"):
        own = collections.Counter()
        for row in summary["functions"]:
            own[row["name"]] += row["self_ns"]
        assert +seen.functions == +own
    return seen
