"""Trouble with storage never harms the program, and kept plus reported lost is what was sent."""

import os
import re
import resource
import shutil
import signal
import subprocess

import pytest
from support import (
    Trace,
    collect,
    compile_program,
    environment,
    ittprof,
    play,
    report,
    run,
    start,
    tell,
    under,
    warnings,
)

TOO_LONG = "/".join(["x" * 200] * 30)
unlaunched = pytest.mark.parametrize("mode", ["runtime", "text", "json"])
everywhere = pytest.mark.parametrize("mode", ["record", "runtime", "text", "json"])
drop_in = pytest.mark.parametrize("mode", ["text", "json"])


def limit(what, amount):
    return lambda: resource.setrlimit(what, (amount, amount))


def assert_accounted_for(trace, cause):
    assert trace.result.stdout == "errno 0\n"
    assert trace.tasks["work"] > 0 and trace.lost > 0 and trace.tasks["work"] + trace.lost == 100000
    (warning,) = warnings(trace.result)
    assert cause in warning
    if trace.mode == "text":
        assert trace.lines[-1] == ("__itt_collector", f"lost_events={trace.lost}")
    if trace.mode == "json":
        assert trace.events[-1]["name"] == "lost_events"


def on_small_disk(mode, out, size, command, **options):
    """Runs with `out` on a tmpfs that only the command sees. Sets `free` to the bytes left there."""
    if run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    disk = out.parent / "disk"
    disk.mkdir()
    script = f'mount -t tmpfs -o size={size} none disk && "$@"; s=$?; '
    script += 'stat -f -c "%a %S" disk >free; cp -r disk/out .; exit $s'
    command, variables = under(mode, command, disk / "out")
    result = run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", *command],
        env=variables,
        cwd=out.parent,
        **options,
    )
    assert result.returncode == 0, result.stderr
    trace = Trace(mode, out)
    blocks, block_size = map(int, (out.parent / "free").read_text().split())
    trace.result, trace.free = result, blocks * block_size
    return trace


@everywhere
def test_a_small_disk(mode, out):
    assert_accounted_for(on_small_disk(mode, out, "64k", [compile_program("itt/disk_full.c")]), "nearly full")


def test_a_twentieth_of_the_disk_stays_free(mode, out):
    trace = on_small_disk(mode, out, "2m", [compile_program("player.c")], input="0 tasks 500000 work\n")
    assert trace.tasks["work"] + trace.lost == 500000
    assert 2**21 // 20 <= trace.free < 2**21 // 4


@pytest.mark.parametrize("first", ["echo", "old_kernel"])
def test_the_program_fills_the_disk_itself(mode, out, first):
    script = (
        f"0 {first}\n0 tasks 5000 work\n0 shell 0 cat /dev/zero >disk/filler 2>&-; true\n0 tasks 95000 work\n"
    )
    trace = on_small_disk(mode, out, "4m", [compile_program("player.c")], input=script)
    assert trace.tasks["work"] >= 5000 and trace.lost > 0 and trace.tasks["work"] + trace.lost == 100000


@everywhere
def test_a_file_size_limit(mode, out):
    trace = collect(
        mode, [compile_program("itt/disk_full.c")], out, preexec_fn=limit(resource.RLIMIT_FSIZE, 65536)
    )
    assert_accounted_for(trace, "ulimit -f")


@everywhere
def test_max_size(mode, out):
    trace = collect(mode, [compile_program("itt/disk_full.c")], out, env={"ITTPROF_MAX_SIZE": "0.2 MB"})
    assert_accounted_for(trace, "--max-size")
    assert sum(file.stat().st_size for file in out.iterdir()) <= 200000


@unlaunched
def test_a_max_size_that_is_no_size_is_a_warning(mode, out):
    trace = play(mode, out, "tasks 1 a", env={"ITTPROF_MAX_SIZE": "lots"})
    assert trace.tasks == {"a": 1} and "lots is not a size" in trace.result.stderr


def test_max_size_is_for_all_processes_together(out):
    program = compile_program("shapes.c")
    ittprof(
        "record",
        "-o",
        out,
        "--max-size",
        "1MB",
        "sh",
        "-c",
        f"for i in 1 2 3 4; do {program} work w 100000 & done; wait",
    )
    trace = Trace("record", out)
    assert trace.lost > 0 and trace.tasks["w"] + trace.lost == 400000
    assert sum(file.stat().st_size for file in out.iterdir()) <= 1000000


@pytest.mark.unsanitized  # the shell cannot preload a sanitized runtime
def test_running_out_of_room_for_samples_alone_is_a_warning_too(out):
    loop = "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done"
    (warning,) = warnings(ittprof("record", "-o", out, "--max-size", "9k", "--rate", 5000, "sh", "-c", loop))
    assert "--max-size" in warning


@pytest.mark.timely
@pytest.mark.unsanitized
def test_samples_that_find_no_room_are_counted(out, tmp_path):
    command = [compile_program("sampler/known.c"), "split", 400]
    ittprof("record", "-o", tmp_path / "whole", *command)
    ittprof("record", "-o", out, "--max-size", "4500", *command)
    whole, cut = report(tmp_path / "whole"), report(out)
    assert whole["problems"]["lost_samples"] == 0 < cut["problems"]["lost_samples"]
    taken = cut["samples"]["count"] + cut["problems"]["lost_samples"]
    assert taken == pytest.approx(whole["samples"]["count"], rel=0.25)


@everywhere
def test_losses_outlive_a_kill(mode, out):
    trace = play(mode, out, "tasks 50000 work", "kill 9", status=-9, env={"ITTPROF_MAX_SIZE": "100k"})
    assert trace.lost > 0 and trace.tasks["work"] + trace.lost == 50000


@pytest.mark.unsanitized  # they reserve terabytes
def test_a_limit_on_address_space(mode, out):
    trace = play(mode, out, "tasks 100000 work", preexec_fn=limit(resource.RLIMIT_AS, 64 << 20))
    assert trace.tasks == {"work": 100000}


@everywhere
@pytest.mark.parametrize("folder", ["not/yet/there", "with space", "/".join(["x" * 200] * 3)])
def test_a_folder_that_can_be_made(mode, tmp_path, folder):
    trace = collect(mode, [compile_program("itt/bad_log_dir.c")], tmp_path / folder)
    assert (trace.result.stdout, warnings(trace.result), trace.tasks) == ("errno 0\n", [], {"work": 1000})


@unlaunched
@pytest.mark.parametrize(
    "folder", ["/proc/self", "/proc/self/none", "/dev/null/below", pytest.param(TOO_LONG, id="too long")]
)
def test_a_folder_that_cannot_be_used(mode, tmp_path, folder):
    command, variables = under(mode, [compile_program("itt/bad_log_dir.c")], tmp_path / folder)
    result = run(command, env=variables)
    assert (result.returncode, result.stdout, len(warnings(result))) == (0, "errno 0\n", 1)
    assert list(tmp_path.iterdir()) == []
    assert folder != TOO_LONG or "too long" in result.stderr


@unlaunched
def test_a_child_makes_no_part_of_a_folder_that_is_too_long(mode, tmp_path):
    fits_until_absolute = TOO_LONG[:4090]
    command, variables = under(mode, [compile_program("itt/fork_child.c")], fits_until_absolute)
    result = run(command, env=variables, cwd=tmp_path)
    assert result.returncode == 0 and "too long" in result.stderr
    assert list(tmp_path.iterdir()) == []


@everywhere
def test_the_folder_is_removed_meanwhile(mode, out):
    command, variables = under(mode, [compile_program("player.c")], out)
    result = run(
        command, env=variables, input=f"0 tasks 10 a\n0 shell 0 rm -r {out}\n0 tasks 100000 b\n0 echo\n"
    )
    (warning,) = warnings(result)
    assert (result.returncode, result.stdout) == (0, "ok\n") and "removed" in warning


@unlaunched
def test_no_warning_goes_into_the_programs_own_file(mode, out):
    own = out.parent / "own.txt"
    trace = play(
        mode, out, "tasks 1 a", f"stderr_to 0 {own}", "tasks 50000 b", env={"ITTPROF_MAX_SIZE": "100k"}
    )
    assert trace.lost > 0 and own.read_text() == ""


@unlaunched
def test_a_warning_raises_no_signal(mode, tmp_path):
    command, variables = under(mode, [compile_program("itt/disk_full.c")], tmp_path / "out")
    unread, pipe = os.pipe()
    os.close(unread)
    with open(tmp_path / "errors", "ab") as full:
        full.truncate(65536)
        for stderr in (pipe, full):
            result = subprocess.run(
                command,
                env=environment(**variables),
                stdout=subprocess.PIPE,
                stderr=stderr,
                preexec_fn=limit(resource.RLIMIT_FSIZE, 65536),
            )
            assert (result.returncode, result.stdout) == (0, b"errno 0\n")
    os.close(pipe)


@drop_in
@pytest.mark.parametrize("first", ["echo", "block_signals", "default_sigbus"])
def test_the_log_is_truncated_from_outside(mode, out, first):
    trace = play(mode, out, "tasks 1000 before", first, f"shell 0 truncate -s 0 {out}/*", "tasks 1000 after")
    assert trace.tasks == {"after": 1000}


@drop_in
def test_the_log_is_truncated_while_threads_write(mode, out, repeats):
    with start(mode, [compile_program("player.c")], out) as player:
        tell(player, "tasks 1 first")
        (file,) = out.iterdir()
        player.stdin.write("1 tasks 20000 busy\n2 tasks 20000 busy\n" * 3 + "0 echo\n")
        player.stdin.flush()
        for _ in range(20 * repeats):
            run(["truncate", "-s", "0", file])
        assert player.stdout.readline() == "ok\n"
        os.truncate(file, 0)
        tell(player, "tasks 100 last")
    assert player.returncode == 0 and Trace(mode, out).tasks == {"last": 100}


@pytest.mark.parametrize(
    "mode, first", [("runtime", "resume"), ("record", "resume"), ("record", "default_sigbus")]
)
@pytest.mark.parametrize("cut", ["-s 0 *", "-s 0 *.events", "-s 8k *.events"])
@pytest.mark.timely  # ThreadSanitizer has nothing preloaded
def test_the_recording_is_truncated_from_outside(mode, out, first, cut):
    calls = f"0 tasks 9000 a\n1 tasks 9000 a\n0 {first}\n0 shell 0 cd {out} && truncate {cut}\n"
    calls += "1 tasks 50000 b\n0 tasks 50000 c\n2 tasks 1 d\n0 pause\n0 echo\n"
    command, variables = under(mode, [compile_program("player.c")], out)
    result = run(command, env=variables, input=calls)
    assert (result.returncode, result.stdout) == (0, "ok\n")
    if mode == "runtime" or "events" in cut:
        assert "its file was truncated" in result.stderr


@pytest.mark.unsanitized  # they have a handler of their own
def test_the_program_sees_and_gets_its_own_sigbus(out):
    trace = collect("record", [compile_program("own_bus.c")], out, status=-signal.SIGBUS)
    assert (trace.result.stdout, trace.tasks) == ("caught\n", {"work": 1})


@pytest.mark.unsanitized
def test_a_sample_finds_the_file_truncated_beside_the_programs_own_signal_stack(out):
    command, _ = under("record", [compile_program("own_bus.c"), f"truncate -s 0 {out}/*.events"], out)
    result = run(command)
    assert (result.returncode, result.stdout) == (-signal.SIGBUS, "caught\n")


@pytest.mark.parametrize("mode", ["record", "text"])
@pytest.mark.unsanitized
def test_an_ignored_sigbus_stays_ignored_through_exec(mode, out):
    ignore = ["sh", "-c", 'trap "" BUS; exec "$@"', "-"]
    assert play(mode, out, "tasks 1 a", "shell 0 kill -BUS $$", prefix=ignore).tasks == {"a": 1}


@everywhere
@pytest.mark.unsanitized  # they report the signal themselves
def test_a_sigbus_that_is_not_ours_still_kills(mode, out):
    assert play(mode, out, "tasks 1 a", f"kill {signal.SIGBUS}", status=-signal.SIGBUS).tasks == {"a": 1}


@everywhere
def test_other_users_cannot_read_it(mode, out):
    play(mode, out, "tasks 1 a", preexec_fn=lambda: os.umask(0))
    assert all(path.stat().st_mode & 0o077 == 0 for path in [out, *out.iterdir()])


@everywhere
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a link in another user's name")
@pytest.mark.parametrize("planted", ["out", "out/run"])
def test_a_planted_link_is_not_followed(mode, tmp_path, planted):
    victim = tmp_path / "victim"
    victim.mkdir() if planted == "out" else victim.write_text("precious")
    (tmp_path / planted).parent.mkdir(exist_ok=True)
    (tmp_path / planted).symlink_to(victim)
    os.lchown(tmp_path / planted, 65534, 65534)
    command, variables = under(mode, [compile_program("itt/bad_log_dir.c")], f"{tmp_path}/out/")
    result = run(command, env=variables)
    assert result.returncode == (125 if mode == "record" else 0)
    assert list(victim.iterdir()) == [] if planted == "out" else victim.read_text() == "precious"


def test_a_second_run_without_the_launcher_goes_beside_the_first(out):
    play("runtime", out, "tasks 1 first")
    second = play("runtime", out, "tasks 1 second")
    assert second.tasks == {"first": 1} and Trace("runtime", out.parent / "out-2").tasks == {"second": 1}
    assert re.search("holds another run; recording to .*out-2", *warnings(second.result))


def test_the_children_of_a_silent_parent_are_one_run(out):
    program = compile_program("shapes.c")
    assert collect("runtime", ["sh", "-c", f"{program} work a 1; {program} work b 1; true"], out).tasks == {
        "a": 1,
        "b": 1,
    }
    shutil.rmtree(out)
    assert list(out.parent.iterdir()) == []
