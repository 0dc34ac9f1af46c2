"""Reaching a job on its nodes: pbsdsh, waka-rsh, interactive jobs, and unshared output."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios

import pytest

from harness import is_running, wait_until

HOLD = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=3, procs=2, config="JOBKILLDELAY 1\n")


def start(site, script, nodes="n1:ppn=2+n2:ppn=2"):
    job = site.qsub(script, "-d", site.cwd, "-N", "j", "-j", "oe", "-l", f"nodes={nodes}")
    wait_until(lambda: site.jobs("--all")[job]["state"] != "queued")
    return job


def output_of(site, script):
    job = start(site, script)
    site.wait_for_state(job)
    return (site.cwd / f"j.o{job}").read_text().splitlines()


def test_pbsdsh_runs_on_the_chosen_processors(site):
    site.program("say", "echo $1 $PBS_NODENUM $PBS_VNODENUM")
    assert output_of(site, """pbsdsh ./say -all | sort; pbsdsh -u -s ./say u; pbsdsh -n 3 ./say n
        pbsdsh -h n2 ./say h; pbsdsh -c 1 sh -c 'exit 4'; echo $?; pbsdsh -h n3 true""") == [
        "-all 0 0", "-all 0 1", "-all 1 2", "-all 1 3", "u 0 0", "u 1 2", "n 1 3", "h 1 2",
        "pbsdsh: task 0 on n1: exit status 4", "4", "pbsdsh: the job does not run on n3"]


def test_the_remote_shell_carries_streams_and_status(site):
    job = start(site, HOLD)
    text = "0123456789abcde\n" * 500_000
    result = site.run("waka-rsh", "-j", job, "n2", "cat; echo oh >&2; exit 7", stdin=text, status=7)
    assert result.stdout == text and result.stderr == "oh\n"
    assert site.run("waka-rsh", "-j", job, "n2", "head -c 3", stdin=text).stdout == "012"
    like_ssh = f"waka-rsh -j {job} -x -o BatchMode=yes N2.example.org printenv PBS_NODENUM"
    assert site.run(like_ssh).stdout == "1\n"
    assert "does not run on n3" in site.run(f"waka-rsh -j {job} n3 true", status=1).stderr
    if os.geteuid() == 0:
        refusal = site.run(f"waka-rsh -j {job} n2 true", status=1, user="nobody")
        assert "only its owner" in refusal.stderr


def test_tasks_are_accounted_to_the_job_and_end_before_it_does(site):
    site.program("work", """/usr/bin/python3 -c 'import time
while time.process_time() < 1: pass'
        setsid sh -c 'trap "" TERM; echo $$ > stray; exec sleep 60' <&- >&- 2>&- &
        until [ -s stray ]; do sleep 0.01; done""")
    job = start(site, "waka-rsh n2 ./work")
    assert site.wait_for_state(job)["exit_status"] == 0
    assert not is_running(int((site.cwd / "stray").read_text()))
    assert "resources_used.cput = 00:00:01" in site.run(f"qstat -f {job}").stdout


def test_a_task_outlives_the_leader(cluster):
    job = start(cluster, f"waka-rsh n2 'touch began; {HOLD}'; pbsdsh true")
    wait_until((cluster.cwd / "began").exists)
    cluster.kill_replica(cluster.leader())
    (cluster.cwd / "go").touch()
    assert cluster.wait_for_state(job)["exit_status"] == 0


class Terminal:
    def __init__(self, site, *words):
        self.fd, inner = pty.openpty()
        self.seen = b""
        self.resize(30, 100)
        self.process = subprocess.Popen(["setsid", "--ctty", *words], stdin=inner, stdout=inner,
                                        stderr=inner, env=site.env, cwd=site.cwd)
        os.close(inner)

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(self, text, typing=""):
        os.write(self.fd, typing.encode())
        while text.encode() not in self.seen:
            assert select.select([self.fd], [], [], 30)[0], self.seen
            self.seen += os.read(self.fd, 4096)
        self.seen = self.seen.partition(text.encode())[2]


def test_an_interactive_job_has_a_real_terminal(site):
    assert "needs a terminal" in site.run("qsub -I", status=2).stderr
    terminal = Terminal(site, "qsub", "-I")
    terminal.expect("ready")
    terminal.expect("PBS_INTERACTIVE 30 100", "echo $PBS_ENVIRONMENT $(stty size)\n")
    terminal.resize(40, 90)
    terminal.expect("42", "PS1=$((6*9))+; "
                    "sh -c 'until stty size | grep 90; do sleep .1; done; echo $((6*7)); read a'\n")
    terminal.expect("54+", "\x03")
    terminal.expect("completed", "exit 5\n")
    assert terminal.process.wait(30) == site.wait_for_state(1)["exit_status"] == 5


def test_an_interactive_job_goes_with_its_submitter(site):
    waiting = Terminal(site, "qsub", "-I", "-h")
    waiting.expect("to start")
    waiting.expect("cancelled", "\x03")
    running = Terminal(site, "qsub", "-I", "-x", "expr 6 \\* 7; sleep 60")
    running.expect("42\r")
    running.process.send_signal(signal.SIGKILL)
    assert len(site.wait_for_all(timeout_s=20)) == 2
    assert waiting.process.wait(30) == 1 and running.process.wait(30)


def test_output_without_a_shared_directory_is_delivered_or_kept(site):
    away = site.cwd / "away"
    site.configure_agent("n1", deliver=site.program(
        "copy", f'echo "$2" >> {site.cwd}/targets; cp "$1" "${{2#*:}}"'))
    flags = "-d", site.cwd, "-l", "nodes=n1", "-j", "oe", "-o", away / "my out"

    def submit(script):
        """The folder that qsub makes is on the submit host alone."""
        job = site.qsub(script, "-h", *flags)
        away.rmdir()
        site.run("qrls", job)
        return job

    kept = site.wait_for_state(submit("echo kept"))
    assert kept["exit_status"] == 0 and "is kept on its node" in kept["note"]
    assert site.run("waka logs 1").stdout == "kept\n"

    job = submit(f"echo early; {HOLD}")
    wait_until(lambda: site.run(f"waka logs {job}", status=None).stdout == "early\n")
    away.mkdir()
    (site.cwd / "go").touch()
    site.wait_for_state(job)
    assert (away / "my out").read_text() == "early\n"
