import os
import platform
import shutil

import pytest

pytest.register_assert_rewrite("support")
import support  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked full")


def pytest_collection_modifyitems(config, items):
    def wanted(item):
        if item.get_closest_marker("full") and not config.getoption("--full"):
            return False
        if item.get_closest_marker("timely") and "thread" in support.SANITIZE:
            return False
        return not (support.SANITIZE and item.get_closest_marker("unsanitized"))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    # Last come those that sample, or they would share the cores with the tests that build.
    items[:] = sorted(filter(wanted, items), key=lambda item: bool(item.get_closest_marker("timely")))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    result = (yield).get_result()
    if result.skipped and os.environ.get("CI") and platform.machine() == "x86_64":
        result.outcome = "failed"
        result.longrepr = f"a skip fails under CI on x86-64: {result.longrepr[2]}"


@pytest.fixture(params=support.MODES)
def mode(request):
    """Runs a test under `ittprof record`, and under the drop-in in both its formats."""
    return request.param


@pytest.fixture
def tmp_path(tmp_path):
    """Removed after the test, since traces can be large."""
    yield tmp_path
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def out(tmp_path):
    """Where a collector should write."""
    return tmp_path / "out"


@pytest.fixture
def repeats(request):
    """How often to run a program that races."""
    return 200 if request.config.getoption("--full") else 2 if support.SANITIZE else 5
