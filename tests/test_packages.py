"""Each way to install works once the checkout is gone, for a user who is not root."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import ROOT, run

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []

# With `ittprof` on the path, in an empty folder.
USE = """
test $(id -u) != 0
cc -O2 $(dirname "$(command -v ittprof)")/../share/doc/ittprof/examples/network.c -ldnnl -o network
cc "$(pkg-config --variable=prefix ittprof)/share/doc/ittprof/examples/metric.c" \
    $(pkg-config --cflags --libs ittprof) -o metric
ittprof record -o run --memory -- sh -c './network; ./metric' >/dev/null
ittprof view run -o run.html
man ittprof | grep -q record
ittprof report run --json
"""


def call(*command, **options):
    result = run(command, timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def open_folder(path):
    path.mkdir()
    path.chmod(0o777)
    return path


def assert_example_was_recorded(text):
    summary = json.loads(text)
    assert {row["name"]: row["count"] for row in summary["tasks"]}["matmul"] == 100
    assert {"cpu", "allocated", "sent"} <= {row["name"] for row in summary["metrics"]}
    assert summary["samples"]["count"] > 0 and summary["problems"]["lost_events"] == 0


def commit_copy(folder):
    """The working tree as a repository of its own."""
    for name in call("git", "ls-files", "-z", "--cached", cwd=ROOT).split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for step in ["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All"]:
        call("git", *step, cwd=folder)
    return folder


@pytest.fixture
def place():
    """Unlike pytest's folders, it is open to other users."""
    with tempfile.TemporaryDirectory(prefix="ittprof-packages-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def use(prefix, work):
    variables = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    assert_example_was_recorded(call(*AS_USER, "sh", "-ec", USE, cwd=open_folder(work), env=variables))


def use_debian_package(package, place):
    """dpkg installs it over a private view of the system."""
    script = """
    for folder in /usr /var/lib/dpkg; do
        mkdir -p upper$folder work$folder
        mount -t overlay none -o lowerdir=$folder,upperdir=upper$folder,workdir=work$folder $folder
    done
    dpkg --log=/dev/null --no-triggers --install "$0" >&2
    cd user
    exec "$@"
    """
    open_folder(place / "user")
    as_root = [] if AS_USER else ["--map-root-user"]
    as_user = AS_USER or ["unshare", "--map-user=1000", "--map-group=1000"]
    command = ["unshare", "--mount", *as_root, "sh", "-ec", script, package, *as_user, "sh", "-ec", USE]
    assert_example_was_recorded(call(*command, cwd=place))


def test_a_clone_its_tarball_and_its_debian_package(place):
    call("git", "clone", commit_copy(place / "origin").as_uri(), place / "clone")
    build = place / "clone/build/release"
    call("cmake", "-S", place / "clone", "-B", build)
    call("cmake", "--build", build, "--parallel", os.cpu_count())
    call("cmake", "--install", build, "--prefix", place / "installed")
    call("cpack", "--config", build / "CPackConfig.cmake", "-B", place / "packages")
    for checkout in "origin", "clone":
        shutil.rmtree(place / checkout)

    use(place / "installed", place / "first")

    call("tar", "-xf", *place.glob("packages/*.tar.gz"), cwd=place)
    (unpacked,) = place.glob("ittprof-*")
    use(unpacked.rename(place / "moved"), place / "second")
    for completion in "ittprof", "_ittprof":
        assert list(place.glob(f"moved/share/*/*/{completion}"))

    (package,) = place.glob("packages/ittprof_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert "libdw1" in depends and "mpi" not in depends
    assert list(place.glob("packages/ittprof-mpi_*.deb"))
    use_debian_package(package, place)


def test_another_project_fetches_it_from_a_git_url(place):
    origin, project = commit_copy(place / "origin"), open_folder(place / "project")
    (project / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 4.4)
        project(example C)
        include(FetchContent)
        FetchContent_Declare(ittprof GIT_REPOSITORY {origin.as_uri()} GIT_TAG HEAD)
        FetchContent_MakeAvailable(ittprof)
        add_library(runtime INTERFACE) # a common name, which must be free
        add_executable(example ${{ittprof_SOURCE_DIR}}/examples/metric.c)
        target_link_libraries(example ittprof::ittprof)
        add_custom_target(profile COMMAND ittprof::command record -o run -- $<TARGET_FILE:example>
                          COMMAND ittprof::command export run --format folded --metric sent -o -)
        """
    )
    call("cmake", ".", cwd=project)
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (project / "CMakeCache.txt").read_text()
    call("cmake", "--build", ".", "--parallel", os.cpu_count(), cwd=project)
    shutil.rmtree(origin)
    assert ";main;send_header 64\n" in call("cmake", "--build", ".", "--target", "profile", cwd=project)
