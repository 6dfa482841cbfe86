"""The C tests that CTest knows of."""

import json

import pytest
from support import BUILD, run

NAMES = [
    test["name"] for test in json.loads(run(["ctest", "--show-only=json-v1"], cwd=BUILD).stdout)["tests"]
]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.timely) if n == "unwind_live" else n for n in NAMES]
)
def test_ctest(name):
    result = run(["ctest", "--verbose", "-R", f"^{name}$"], cwd=BUILD)
    assert result.returncode == 0, result.stdout
    if "***Skipped" in result.stdout:
        pytest.skip(result.stdout)
