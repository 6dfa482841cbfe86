"""Includes follow the one-way flow: each folder uses only those that docs/architecture.md allows it."""

import re

from support import ROOT


def allowed():
    """From the table's rows, | `folders` | their job | `folders` that they use |, with all that those may."""
    table = re.findall(r"^\| (`.*?) \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
    folders = {}
    for row in table:
        own, uses = (re.findall(r"`(.+?)`", cell) for cell in row)
        # A row may name only earlier ones, so there is no cycle.
        folders.update(dict.fromkeys(own, set(own).union(*(folders[used] for used in uses))))
    return folders


def folder_of(path, folders):
    return max((folder for folder in folders if path.startswith(f"{folder}/")), key=len, default=path)


def test_includes_go_one_way():
    folders, wrong = allowed(), []
    for file in (ROOT / "src").rglob("*.[chS]"):
        path = str(file.relative_to(ROOT / "src"))
        for header in re.findall(r'^#\s*include "(.+/.+)"', file.read_text(), re.M):
            if folder_of(header, folders) not in folders[folder_of(path, folders)]:
                wrong.append(f"{path} includes {header}")
    assert wrong == []
