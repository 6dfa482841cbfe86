"""A child is sampled wherever it can be. Otherwise it runs as it would alone, and the report says why."""

import shutil
import subprocess
from pathlib import Path

import pytest
from folded import Paths
from pytest import approx
from support import BUILD, ITTPROF, as_root, compile_program, counts, ittprof, report, require, run, warnings

pytestmark = pytest.mark.unsanitized  # the children cannot preload a sanitized runtime
WAYS = """execve execv execvp execvpe execl execlp execle execveat fexecve vfork posix_spawn posix_spawnp
    system popen"""
every_way = pytest.mark.parametrize("way", WAYS.split())


def parent():
    return compile_program("sampler/parent.c", "-Wl,-z,now")


def plain(*flags, **options):
    return compile_program("sampler/plain.c", *flags, itt=None, **options)


def musl():
    return plain(compiler=require("musl-gcc"))


def messages(out):
    return [text for text in report(out)["problems"]["messages"] if "no process made an ITT call" not in text]


def messages_of(out, *command, launcher=ITTPROF, env=None):
    """Checks that the command does under `record` just what it does alone."""
    alone, recorded = run(command, env), run([launcher, "record", "-o", out, "--", *command], env)
    assert (alone.returncode, recorded.returncode) == (0, 0), recorded.stderr
    assert (recorded.stdout, warnings(recorded)) == (alone.stdout, alone.stderr.splitlines())
    return messages(out)


@pytest.mark.timely
@pytest.mark.parametrize(
    "how",
    [
        "_Fork",
        *(pytest.param(how, marks=as_root) for how in "setuid seteuid setreuid setresuid chroot".split()),
    ],
)
def test_workers_are_recorded(out, how):
    assert messages_of(out, parent(), "workers", how) == []
    assert counts(report(out)) == {"request": 500}
    assert Paths(out).ms("in_child") == approx(200, abs=40)


@as_root
@pytest.mark.parametrize("how", ["setuid", "seteuid", "chroot", "chroot setresuid"])
def test_workers_that_are_forked_after_giving_up_access_are_recorded(out, how):
    out.mkdir(0o755)
    assert messages_of(out, parent(), "late_workers", *how.split()) == []
    summary = report(out)
    assert counts(summary) == {"request": 40000} and len(summary["processes"]) == 5
    assert len(list(out.glob("*.names"))) <= 1, "all are known to be of one boot"
    assert all(file.stat().st_size < 1 << 20 for file in out.rglob("*"))
    assert all(path.stat().st_mode & 0o077 == 0 for path in out.iterdir())


def test_a_child_that_has_made_its_file_has_no_second_thread(out):
    assert messages_of(out, parent(), "alone") == []


@every_way
def test_a_plain_child_is_sampled(out, way):
    assert messages_of(out, parent(), "start", "nothing", way, "/bin/echo", "word") == []
    assert any(process["arguments"].endswith("echo word") for process in report(out)["processes"])


@every_way
def test_a_child_for_musl(out, way):
    (message,) = messages_of(out, parent(), "start", "nothing", way, musl(), "word")
    assert "could not be sampled: it is not a 64-bit program for this processor and a recent glibc" in message


def test_a_child_for_musl_passes_itt_on(out, tmp_path):
    source, program = tmp_path / "launch.c", tmp_path / "launch"
    source.write_text("#include <unistd.h>\nint main(int n, char **v) { return execv(v[1], v + 1); }\n")
    assert run([require("musl-gcc"), source, "-o", program]).returncode == 0
    ittprof("record", "-o", out, "env", program, compile_program("shapes.c"), "work", "child", 5)
    assert [(row["name"], row["count"]) for row in report(out)["tasks"]] == [("child", 5)]


def test_exec_takes_little_stack(out):
    assert messages_of(out, parent(), "from_small_stack", "echo", "word", env={"PATH": "/bin"}) == []


def test_a_script_for_musl(out, tmp_path):
    script = tmp_path / "script"
    script.write_text(f"#! {musl()} word\n")
    script.chmod(0o700)
    (message,) = messages_of(out, "env", "script", env={"PATH": f"{tmp_path}:/usr/bin"})
    assert message.startswith("script could not be sampled")


def test_a_32_bit_child(out):
    program = Path("/lib32/libc.so.6")  # it prints its version
    if not program.exists():
        pytest.skip("there is no 32-bit C library")
    (message,) = messages_of(out, "sh", "-c", f"{program}; {program}")
    assert message.startswith(f"{program} could not be sampled: it is not a 64-bit program")


@pytest.mark.parametrize(
    "prefix, flags, reason", [([], ["-static"], "statically linked"), (["-i"], [], "without the LD_PRELOAD")]
)
def test_an_unsampled_child_is_named(out, prefix, flags, reason):
    (message,) = messages_of(out, "env", *prefix, plain(*flags))
    assert message.startswith(f"{plain(*flags)} could not be sampled") and reason in message


@as_root
@pytest.mark.parametrize("way", ["execv", "posix_spawn", "system"])
@pytest.mark.parametrize(
    "theirs",
    [{}, {"LD_PRELOAD": "libm.so.6:libdl.so.2", "XPTI_SUBSCRIBERS": "a b.so,c.so"}],
    ids=["ours", "theirs too"],
)
def test_a_child_of_a_user_who_cannot_read_the_libraries(out, tmp_path, way, theirs):
    prefix = tmp_path / "private"
    prefix.mkdir(0o700)
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True)
    for variable in theirs or [None]:
        program = ["/usr/bin/printenv", variable] if variable else ["/bin/echo", "word"]
        command = [parent(), "start", "setuid", way, *program]
        (message,) = messages_of(out, *command, launcher=prefix / "bin/ittprof", env=theirs)
        assert "could not be sampled: as another user" in message
        shutil.rmtree(out)


def test_a_command_that_is_not_there_is_no_problem(out):
    ittprof("record", "-o", out, "env", "-i", "/no/such/program", status=127)
    assert messages(out) == []
