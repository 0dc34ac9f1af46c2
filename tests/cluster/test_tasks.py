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
HOG = "/usr/bin/python3 -c 'import time; a = b\"x\" * (150 << 20); time.sleep(60)'"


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


@pytest.mark.parametrize("limit, command, reason", [
    ("walltime=2", "sleep 60", "it ran past its walltime"),
    ("mem=80mb", HOG, "it used more than its 80 MB of memory")])
def test_the_owner_is_told_which_limit_ended_the_job(site, limit, command, reason):
    batch = site.qsub(command, "-N", "j", "-l", limit)
    terminal = Terminal(site, "qsub", "-I", "-l", limit)
    terminal.expect("ready")
    terminal.expect(f"job 2 was ended: {reason}", command + "\n")
    assert terminal.process.wait(30) == 1
    site.wait_for_state(batch)
    assert reason in (site.cwd / f"j.e{batch}").read_text().splitlines()[-1]


def test_a_shell_opens_inside_a_running_job(site):
    job = start(site, HOLD)
    assert "needs a terminal" in site.run(f"waka shell {job}", status=2).stderr
    for options, number in ((), 0), (("--node", "n2"), 1):
        terminal = Terminal(site, "waka", "shell", *options, str(job))
        terminal.expect(f"{job}.local {number} 30 100",
                        "cd $TMPDIR && echo $PBS_JOBID $PBS_NODENUM $(stty size); exit 3\n")
        assert terminal.process.wait(30) == 3
    assert site.jobs()[job]["state"] == "running"

    terminal = Terminal(site, "waka", "shell", str(job), "sh", "-c", "echo $((6*7)); sleep 60")
    terminal.expect("42")
    site.run("qdel", job)
    assert terminal.process.wait(30) != 0


def test_an_exported_environment_leaves_each_node_its_own_variables(site):
    site.configure_agent("n2", gres="gpus=1")
    show = "'echo $COLOUR $PBS_NODENUM gpu$CUDA_VISIBLE_DEVICES; echo $TMPDIR'"
    job = start(site, f"export COLOUR=blue; sh -c {show}; waka-rsh --export n2 {show}",
                "n1+n2:gpus=1")
    site.wait_for_state(job)
    first, first_folder, second, second_folder = (site.cwd / f"j.o{job}").read_text().splitlines()
    assert (first, second) == ("blue 0 gpu", "blue 1 gpu0") and first_folder != second_folder


def test_a_node_that_does_not_vouch_speaks_for_its_jobs_alone(site):
    site.stop_vouching("n1", "n2", "n3")
    on_n1 = {"WAKA_SERVER": str(site.directory / "agent-n1" / "waka.sock")}
    assert "you have no job on n1" in site.run("waka jobs", env=on_n1, status=1).stderr

    other = start(site, HOLD, "n3")
    lines = output_of(site, f"""pbsdsh -u -s printenv PBS_NODENUM; waka-rsh n2 'echo true | qsub -h'
        waka-rsh -j {other} n3 true""")
    assert lines[:3] == ["0", "1", "3.local"] and "only start tasks in its own jobs" in lines[3]
    assert site.jobs()[3]["user"] == site.jobs()[other]["user"]
    assert "you have no job on n1" in site.run("waka jobs", env=on_n1, status=1).stderr
    if os.geteuid() == 0:
        on_n3 = {"WAKA_SERVER": str(site.directory / "agent-n3" / "waka.sock")}
        site.run("waka jobs", env=on_n3)
        assert "no job on n3" in site.run("waka jobs", env=on_n3, status=1, user="nobody").stderr
