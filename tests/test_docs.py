"""Runs the commands of the README and the manual as they stand, and follows their links."""

import re
import shlex
import shutil

import pytest
from cluster import LOCAL
from support import BUILD, ROOT, TESTS, compile_program, ittprof, package, run

PAGES = {
    str(page.relative_to(ROOT)): page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
# Commands that take a setting of their own, and what runs them in it.
ELSEWHERE = {
    "scripts/": ".ci/run",
    "srun ": "tests/test_ranks.py test_slurm",
    "cp -r local0": "tests/test_ranks.py test_local_folders_are_copied_together",
    "subscriber.so": "tests/test_dispatcher.py test_loads_a_subscriber_once_if_enabled",
    "sycl-trace": "tests/test_dispatcher.py test_sycl_trace_prints_the_same",
    "build/windows": "tests/test_windows.py dll",
    "build/portable": "tests/test_portable.py test_as_the_usual_build",
    "build/aarch64": "tests/test_aarch64.py test_the_suite_passes_on_aarch64",
    "build/release": "tests/test_packages.py test_a_clone_its_tarball_and_its_debian_package",
}
# The launcher keeps to this machine, and the walk-throughs' compiler has its Debian name.
PRELUDE = f"""
mpirun() {{ mpirun.openmpi {shlex.join(LOCAL)} "$@"; }}
clang() {{ clang-14 "$@"; }}
flamegraph.pl() {{ perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl; }}
"""


def commands_of(text):
    """Commands are indented. Output and code are fenced."""
    unfenced = re.sub(r"^ *```.*?^ *```", "", text, flags=re.M | re.S)
    return re.findall(r"^(?<=\n\n)(?:    \S.*\n)+", unfenced, re.M)


def runs_here(line):
    return not any(part in line for part in ELSEWHERE)


def pages_with_commands():
    for name, text in sorted(PAGES.items()):
        lines = [line.strip() for block in commands_of(text) for line in block.splitlines()]
        if lines := list(filter(runs_here, lines)):
            is_slow = any(line.startswith("go ") or "python" in line for line in lines)
            yield pytest.param(lines, id=name, marks=[pytest.mark.full] * is_slow)


@pytest.mark.unsanitized  # the shell and the examples are built without
@pytest.mark.parametrize("lines", pages_with_commands())
def test_commands(lines, tmp_path):
    (tmp_path / "app").write_text(f"#!/bin/sh\nexec {shlex.quote(str(compile_program('steps.c')))} 10 2 0\n")
    (tmp_path / "app").chmod(0o755)
    (tmp_path / "build").symlink_to(BUILD)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = "\n".join(lines)
    if re.search(r" run\b", script) and not re.search(r"(record.* -o |OUTPUT=)run\b", script):
        ittprof("record", "-o", "run", "./app", cwd=tmp_path)
    if "record" not in script:
        ittprof("record", "./app", cwd=tmp_path)
    path = f"{BUILD}/bin:{package('frameworks')}/bin" if "python" in script else f"{BUILD}/bin"
    variables = {
        "PREFIX": BUILD,
        "PKG_CONFIG_PATH": BUILD / "lib/pkgconfig",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
    }
    script = f"PATH={shlex.quote(path)}:$PATH\n{PRELUDE}\nset -exo pipefail\n{script}"
    result = run(["bash", "-c", script], env=variables, cwd=tmp_path, timeout=600)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("part,place", ELSEWHERE.items())
def test_the_other_commands_have_their_tests(part, place):
    file, _, function = place.partition(" ")
    assert any(part in block for text in PAGES.values() for block in commands_of(text))
    assert (f"def {function}(" if function else "scripts/") in (TESTS.parent / file).read_text()


def anchors(text):
    titles = re.findall(r"^#+ (.*)", text, re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    broken = []
    for name, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (ROOT / name).parent / file if file else ROOT / name
            if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
                broken.append(f"{name}: {file}#{anchor}")
    assert broken == []
