"""The launcher, and recordings that are still running."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time

import pytest
from support import (
    BUILD,
    ITTPROF,
    Trace,
    compile_program,
    counts,
    environment,
    ittprof,
    report,
    run,
    start,
    tell,
)


def test_help_and_version():
    assert re.fullmatch(r"ittprof \d+\.\d+\.\d+\n", ittprof("--version").stdout)
    for command in ("record", "report", "export", "control"):
        assert command in ittprof("--help").stdout
        assert ittprof(command, "--help").stdout.startswith(f"usage: ittprof {command}")


@pytest.mark.parametrize(
    "arguments,cause",
    [
        ("frobnicate", "unknown command"),
        ("record", "no command"),
        ("record --max-size lots true", "--max-size takes a size"),
        ("record --paused=maybe true", "true or false"),
        ("report --nope", "unknown option --nope"),
        ("report a b", "one recording"),
        ("report --from soon", "a time such as"),
        ("report --from 2s --to 1s", "later than"),
        ("report --pid me", "numbers"),
        ("export --format", "needs a value"),
        ("export --format xml", "json"),
        ("control somewhere stop", "pause or resume"),
    ],
)
def test_wrong_usage(tmp_path, arguments, cause):
    (line,) = ittprof(*arguments.split(), status=2, cwd=tmp_path).stderr.splitlines()
    assert cause in line and list(tmp_path.iterdir()) == []


def test_the_command_keeps_its_streams_and_exit_code(tmp_path):
    result = ittprof("record", "sh", "-c", "cat; echo oops >&2; exit 7", status=7, input="data", cwd=tmp_path)
    (folder,) = tmp_path.iterdir()
    assert result.stdout == "data"
    assert re.fullmatch(
        f"oops\nittprof: recorded .* in {folder.name}; next: ittprof report {folder.name}\n", result.stderr
    )


def test_the_command_inherits_ignored_and_blocked_signals(out):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert (
        ittprof("record", "-o", out, *command, preexec_fn=prepare).stdout
        == run(command, preexec_fn=prepare).stdout
    )


@pytest.mark.parametrize(
    "command,status", [("no-such-program", 127), ("./missing", 127), ("/etc/passwd", 126), ("/", 126)]
)
def test_a_command_that_cannot_start(tmp_path, command, status):
    (line,) = ittprof("record", "--", command, status=status, cwd=tmp_path).stderr.splitlines()
    assert f"cannot run {command}" in line and list(tmp_path.iterdir()) == []


def test_runs_get_fresh_folders_and_the_newest_is_read(tmp_path):
    for name in "abc":
        ittprof("record", compile_program("shapes.c"), "work", name, 1, cwd=tmp_path)
    assert len(list(tmp_path.iterdir())) == 3
    assert "[app] c\n" in ittprof("report", cwd=tmp_path).stdout


def test_the_next_step_can_be_pasted(tmp_path):
    result = ittprof("record", "-o", "it's here", compile_program("shapes.c"), "work", "a", 1, cwd=tmp_path)
    pasted = run(
        ["sh", "-c", result.stderr.split("next: ")[1]], cwd=tmp_path, env={"PATH": f"{ITTPROF.parent}:/bin"}
    )
    assert "[app] a\n" in pasted.stdout


def test_a_folder_with_another_run_is_refused(out):
    ittprof("record", "-o", out, compile_program("shapes.c"), "work", "first", 1)
    result = ittprof("record", "-o", out, "echo", "ran", status=125)
    assert result.stdout == "" and "holds another run" in result.stderr
    assert counts(report(out)) == {"first": 1}


def test_ranks_of_one_job_share_a_folder(out):
    def rank(number, job):
        env = {"OMPI_COMM_WORLD_RANK": number, "PMIX_NAMESPACE": job}
        return start("record", [compile_program("shapes.c"), "work", f"rank{number}", 1], out, env=env)

    assert [
        process.communicate() and process.returncode for process in [rank(n, "one") for n in range(4)]
    ] == [0] * 4
    assert rank(0, "another").wait() == 125
    assert sorted(process["rank"] for process in report(out)["processes"]) == [0, 1, 2, 3]
    assert counts(report(out, "--rank", "0,2-3")) == {"rank0": 1, "rank2": 1, "rank3": 1}


def test_an_installed_copy_finds_its_libraries_wherever_it_is_moved(tmp_path):
    assert run(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"]).returncode == 0
    shutil.move(tmp_path / "first", tmp_path / "a prefix")
    (tmp_path / "link").symlink_to(tmp_path / "a prefix/bin/ittprof")
    assert (
        run([tmp_path / "link", "record", "-o", tmp_path / "out", compile_program("api.c"), "jit"]).returncode
        == 0
    )
    assert len(report(tmp_path / "out")["jit"]) == 5


def test_an_empty_recording_says_why(tmp_path):
    player = compile_program("player.c")
    ittprof("record", "-o", tmp_path / "silent", "true")
    ittprof("record", "-o", tmp_path / "paused", "--paused", player, input="0 tasks 1 a\n")
    ittprof("record", "-o", tmp_path / "off", "--domains", "other", player, input="0 tasks 1 a\n")
    ittprof("record", "-o", tmp_path / "fine", player, input="0 tasks 1 a\n")
    assert "no process made an ITT call" in ittprof("report", tmp_path / "silent").stdout
    assert "paused" in ittprof("report", tmp_path / "paused").stdout.split("Notes")[1]
    assert "--domains" in ittprof("report", tmp_path / "off").stdout
    assert "filters" in ittprof("report", tmp_path / "fine", "--task", "b").stdout


@pytest.mark.parametrize("rate", [250, 2000])
def test_the_children_of_a_shell_are_not_taken_for_clients(out, rate):
    ittprof("record", "-o", out, "--rate", rate, "bash", "-c", "for i in {1..20}; do env true | cat; done")
    assert "no process made an ITT call" in ittprof("report", out).stdout


@pytest.mark.parametrize("length", [*range(1000, 1700, 100), 5000, 60000])
def test_a_long_command_line(out, length):
    command = [compile_program("player.c"), "x" * length]
    with start("record", command, out) as player:
        tell(player, "tasks 5 work")
        live = report(out)
    for summary in live, report(out):
        assert (counts(summary), summary["problems"]["messages"]) == ({"work": 5}, [])
        assert summary["processes"][0]["arguments"] == " ".join(map(str, command))


def test_a_running_service_is_read_and_switched(out):
    with start("record", [compile_program("player.c")], out, env={"ITTPROF_PAUSED": "True"}) as player:
        tell(player, "tasks 5 early", "begin 0 hidden")
        ittprof("control", out, "resume")
        tell(player, "tasks 5 first", "end", "begin 0 open")
        live = Trace("record", out)
        assert live.tasks == {"first": 5, "open": 1} and live.events
        assert live.report["processes"][0]["running"]
        live.assert_unfinished("open")
        ittprof("control", out, "pause")
        tell(player, "tasks 5 paused", f"shell 0 {compile_program('shapes.c')} work child 1", "end")
        ittprof("control", out, "resume")
        tell(player, "tasks 5 second")
    done = Trace("record", out)
    assert done.tasks == {"first": 5, "open": 1, "second": 5} and done.report["problems"]["stray_ends"] == 0
    done.assert_unfinished()


def test_a_busy_recording_reads_true_at_any_moment(out):
    with start("record", [compile_program("player.c")], out) as player:
        tell(player, "tasks 1 first")
        player.stdin.write("".join(f"{1 + i % 3} tasks 3000 name {i}\n" for i in range(1500)))
        player.stdin.close()
        seen = 0
        while seen < 1 + 3000 * 1500:
            has_ended = player.poll() is not None
            summary = report(out)
            assert summary["problems"] == {
                "lost_events": 0,
                "lost_samples": 0,
                "stray_ends": 0,
                "odd_calls": 0,
                "messages": [],
            }
            assert "[name lost]" not in counts(summary) and sum(counts(summary).values()) >= seen
            seen = sum(counts(summary).values())
            assert not has_ended or seen == 1 + 3000 * 1500


def test_a_child_that_outlives_the_command_goes_on_recording(out):
    script = f"exec 3<&0; {compile_program('player.c')} <&3 & read go <{out.parent}/go"
    os.mkfifo(out.parent / "go")
    with start("record", ["sh", "-c", script], out) as launcher:
        tell(launcher, "tasks 1 before")
        (out.parent / "go").write_text("\n")
        assert launcher.wait() == 0
        tell(launcher, "tasks 200000 after")
        launcher.stdin.close()
        assert launcher.stdout.read() == ""
    assert counts(report(out)) == {"before": 1, "after": 200000}
    assert sum(file.stat().st_size for file in out.iterdir()) < 4 << 20


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGRTMAX - 1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(out, send, number):
    with start(
        "record", [compile_program("count_signals.c"), int(number)], out, start_new_session=True
    ) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        send(launcher.pid, number)
        assert launcher.stdout.readline() == "got\n"
        time.sleep(0.2)  # for a second one to show itself
        assert launcher.communicate()[0] == "count 1\n"
    assert launcher.returncode == 0 and counts(report(out)) == {"waiting": 1}


def test_ctrl_c_arrives_once(out):
    terminal, line = pty.openpty()
    command = ["setsid", "--ctty", ITTPROF, "record", "-o", out, compile_program("count_signals.c"), "2"]
    with subprocess.Popen(
        command, stdin=line, stdout=subprocess.PIPE, text=True, env=environment()
    ) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        os.write(terminal, b"\x03")
        assert launcher.stdout.readline() == "got\n"
        assert not select.select([launcher.stdout], [], [], 0.2)[0]
        os.write(terminal, b"\n")
        assert launcher.stdout.read() == "count 1\n"
    os.close(terminal), os.close(line)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_fatal_signal_ends_both_and_leaves_a_whole_recording(out, number):
    with start("record", [compile_program("player.c")], out) as launcher:
        tell(launcher, "tasks 100 work", "begin 0 last")
        launcher.send_signal(number)
        assert launcher.stdout.read() == "" and launcher.wait() == -number
    trace = Trace("record", out)
    assert trace.tasks == {"work": 100, "last": 1} and trace.report["problems"]["messages"] == []
