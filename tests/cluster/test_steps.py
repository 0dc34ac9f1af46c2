"""Steps where they meet the world: killed clients, slow readers, restarts, elections and lost
nodes. tests/slurm has what srun and salloc do on a good day."""

import os
import signal
import subprocess

import pytest

from harness import is_running, wait_until

# Leaves its process id in a file that is named after its rank.
SLEEP = "echo $$ > new$SLURM_PROCID; mv new$SLURM_PROCID pid$SLURM_PROCID; exec sleep 100"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=3, procs=2, config="JOBKILLDELAY 1\n")


def allocate(site, *options):
    """Returns a job's id, and the variables that its script has."""
    job = int(site.run("sbatch", "--parsable", "--no-requeue", *options, "--wrap",
                       "env -0 > new; mv new env; exec sleep 100").stdout)
    wait_until((site.cwd / "env").exists)
    entries = (site.cwd / "env").read_text().strip("\0").split("\0")
    return job, dict(entry.split("=", 1) for entry in entries)


def start(site, env, *words, **options):
    """An alarm ends it, so that reading from it cannot hang for ever."""
    return subprocess.Popen(words, env=site.env | env, cwd=site.cwd, text=True,
                            preexec_fn=lambda: signal.alarm(90),
                            **{"stdin": subprocess.DEVNULL} | options)


def take_pids(site, count):
    paths = [site.cwd / f"pid{rank}" for rank in range(count)]
    wait_until(lambda: all(path.exists() for path in paths), "the tasks to start")
    pids = [int(path.read_text()) for path in paths]
    for path in paths:
        path.unlink()
    return pids


def wait_until_gone(pids):
    wait_until(lambda: not any(map(is_running, pids)), "the tasks to end")


def test_a_step_leaves_nothing_however_its_srun_ends(site):
    job, inside = allocate(site, "-N3")
    for how, status in (signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130):
        srun = start(site, inside, "srun", "sh", "-c", SLEEP)
        pids = take_pids(site, 3)
        waiting = start(site, inside, "srun", "touch", "ran", stderr=subprocess.PIPE)
        assert "waits for others" in waiting.stderr.readline()
        waiting.kill()
        waiting.communicate()
        srun.send_signal(how)
        assert srun.wait(30) == status
        wait_until_gone(pids)
    stray = site.run("srun", "-N1", "-w", "n2", "-n1", "sh", "-c",
                     "setsid sleep 100 & echo $!", env=inside)
    assert not is_running(int(stray.stdout)) and not (site.cwd / "ran").exists()
    assert site.run("srun printenv SLURM_STEP_ID", env=inside).stdout == "4\n" * 3

    salloc = start(site, {}, "salloc", "-Q", "srun", "sh", "-c", SLEEP, stderr=subprocess.DEVNULL)
    site.run("scancel", job)
    pids = take_pids(site, 1)
    salloc.kill()
    salloc.wait()
    wait_until_gone(pids)
    site.wait_for_all()


def test_a_reader_that_takes_nothing_stops_the_tasks_and_not_their_signals(site):
    _, inside = allocate(site, "-N3")
    srun = start(site, inside, "srun", "sh", "-c", SLEEP.replace("sleep 100", "yes"),
                 stdout=subprocess.PIPE)
    pids = take_pids(site, 3)

    def written():
        return [int(open(f"/proc/{pid}/io").read().split()[3]) for pid in pids]
    site.run("srun --overlap true", env=inside)
    wait_until(lambda: written() == (site.run("srun --overlap true", env=inside) and written()))
    assert max(written()) < 32 << 20
    srun.terminate()
    wait_until_gone(pids)
    assert set(srun.communicate(timeout=30)[0]) == set("y\n") and srun.returncode == 143


def test_tasks_that_do_not_read_their_input_hold_up_nobody(site):
    site.program("first", """[ $SLURM_PROCID = 0 ] && wc -c && touch done
        until [ -e done ]; do sleep 0.05; done""")
    assert site.run("srun -N2 -n3 ./first", stdin="x" * 2_000_000).stdout == "2000000\n"
    with open("/dev/zero") as endless:
        srun = start(site, {}, "srun", "-n2", "sleep", "100", stdin=endless, stderr=subprocess.PIPE)
    assert "with -i 0" in srun.stderr.readline()
    srun.terminate()
    srun.communicate(timeout=30)


def test_steps_need_no_leader_and_outlast_restarts_of_their_agents(site):
    job, inside = allocate(site, "-N3")
    srun = start(site, inside, "srun", "-l", "cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    for turn, node in enumerate(["n2", "n1", None]):
        srun.stdin.write(f"line {turn}\n")
        srun.stdin.flush()
        lines = sorted(srun.stdout.readline() for _ in range(3))
        assert lines == [f"{rank}: line {turn}\n" for rank in range(3)]
        if node:
            site.kill_agent(node)
            site.restart()
    assert srun.communicate(timeout=30)[0] == "" and srun.returncode == 0

    site.kill_replica(1)
    nodes = site.run("srun printenv SLURMD_NODENAME", env=inside).stdout
    assert sorted(nodes.split()) == ["n1", "n2", "n3"]
    site.restart()
    site.run("scancel", job)
    site.wait_for_state(job)
    assert site.run(f"sacct -nP -j {job} -o JobID,JobName,State,NTasks").stdout.split()[-2:] == [
        f"{job}.0|cat|COMPLETED|3", f"{job}.1|printenv|COMPLETED|3"]


def test_srun_and_salloc_keep_their_jobs_through_restarts_of_the_daemons_on_the_way(site):
    commands = [start(site, {}, *words, "-N2", "sh", "-c", "cat; exit 3", stdin=subprocess.PIPE,
                      stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
                for words in (["srun", "-i0"], ["salloc", "-N2", "srun", "-i0"])]
    for daemons in ["replica-1"], ["agent-n1", "agent-n2", "agent-n3"], []:
        for command in commands:
            command.stdin.write("line\n")
            command.stdin.flush()
            assert command.stdout.readline() == "line\n"
        site.kill(*daemons, how=signal.SIGTERM if len(daemons) > 1 else signal.SIGKILL)
        site.restart()
    for command in commands:
        assert command.communicate("last\n", timeout=30)[0] == "last\n" and command.returncode == 3
    assert [job["exit_status"] for job in site.wait_for_all().values()] == [3, 3]


def test_a_step_ends_when_one_of_its_nodes_processes_are_killed(site):
    _, inside = allocate(site, "-N3")
    srun = start(site, inside, "srun", "sh", "-c", SLEEP, stderr=subprocess.PIPE)
    pids = take_pids(site, 3)
    os.kill(int(open(f"/proc/{pids[2]}/stat").read().split()[3]), signal.SIGKILL)
    assert ": its processes there were killed" in srun.communicate(timeout=30)[1]
    assert srun.returncode == 1
    wait_until_gone(pids)
    site.run("srun true", env=inside)


def test_a_signal_for_the_whole_job_reaches_each_task_once(site):
    site.program("count", """trap 'echo got $SLURM_PROCID' USR1; echo $$ > pid$SLURM_PROCID
        while [ ! -e go ]; do sleep 0.05 & wait; done""")
    job = int(site.run("sbatch --parsable -N2 -o out --wrap 'exec srun -u ./count'").stdout)
    wait_until(lambda: len(list(site.cwd.glob("pid*"))) == 2)
    for count, option in enumerate(["--full", "--batch", "--quiet"], 1):
        site.run("scancel", "-s", "USR1", option, job)
        wait_until(lambda: (site.cwd / "out").read_text().count("got") >= 2 * count)
    (site.cwd / "go").touch()
    assert site.wait_for_state(job)["exit_status"] == 0
    assert (site.cwd / "out").read_text().count("got") == 6


def test_tasks_on_every_node_may_save_their_work_when_the_script_ends(start_cluster):
    site = start_cluster(replicas=1, nodes=2, config="JOBKILLDELAY 60\n")
    site.program("save", """trap 'touch saved$SLURM_PROCID; exit' TERM; touch up$SLURM_PROCID
        sleep 100 & wait""")
    site.run("sbatch", "-W", "-N2", "--wrap",
             "srun ./save & until [ -e up0 -a -e up1 ]; do sleep 0.05; done", timeout_s=30)
    assert len(list(site.cwd.glob("saved*"))) == 2


def test_tasks_are_bound_and_have_their_own_nodes_variables(start_cluster):
    threads = sorted(os.sched_getaffinity(0))
    if len(threads) < 2:
        pytest.skip("needs two processors")
    site = start_cluster(replicas=1, nodes=2, procs=2)
    site.configure_agent("n1", bind="on")
    site.program("say", "echo $(grep Cpus_allowed_list /proc/$$/status | cut -f2) $(ulimit -s)")
    job = site.qsub("""ulimit -S -s 1234
        waka run -N1 -n2 ./say | sort -u | wc -l; waka run -N1 -n2 --cpu-bind=none ./say | uniq
        ./say; waka run printenv TMPDIR | sort -u | wc -l; TMPDIR=/x waka run printenv TMPDIR""",
                    "-d", site.cwd, "-o", "out", "-j", "oe", "-l", "nodes=n1:ppn=2+n2")
    site.wait_for_state(job)
    bound, unbound, jobs, *rest = (site.cwd / "out").read_text().splitlines()
    assert (bound, unbound, rest) == ("2", jobs, ["2", "/x", "/x"]) and jobs.endswith(" 1234")


@pytest.mark.long
def test_a_tree_of_several_levels_carries_every_byte_through_restarts(start_cluster):
    site = start_cluster(replicas=1, nodes=20, procs=2)
    _, inside = allocate(site, "-N20")
    with open(site.cwd / "out", "w") as out:
        srun = start(site, inside, "srun", "-l", "sh", "-c",
                     "touch up; i=0; while [ ! -e go ]; do seq $i $((i + 999)); i=$((i + 1000)); "
                     "sleep 0.05; done; echo end", stdout=out)
    wait_until((site.cwd / "up").exists)
    for node in "n1", "n4", "n5", "n1":
        site.kill_agent(node)
        site.restart()
    (site.cwd / "go").touch()
    assert srun.wait(60) == 0
    lines = {}
    for line in (site.cwd / "out").read_text().splitlines():
        rank, text = line.split(": ")
        lines.setdefault(int(rank), []).append(text)
    assert len(lines) == 20
    assert all(own == [*map(str, range(len(own) - 1)), "end"] for own in lines.values())


@pytest.mark.long
def test_a_silent_node_does_not_keep_srun_from_being_ended(site):
    _, inside = allocate(site, "-N3")
    srun = start(site, inside, "srun", "sh", "-c", SLEEP, stderr=subprocess.PIPE)
    pids = take_pids(site, 3)
    site.signal("agent-n3", signal.SIGSTOP)
    srun.terminate()
    assert "have not answered" in srun.communicate(timeout=30)[1] and srun.returncode == 143
    site.signal("agent-n3", signal.SIGCONT)
    wait_until_gone(pids)


@pytest.mark.long
def test_a_farm_of_many_steps_keeps_within_the_job_and_is_recorded(site):
    site.program("work", """touch $SLURMD_NODENAME.$$; set -- $SLURMD_NODENAME.*
        rm $SLURMD_NODENAME.$$; [ $# -le 2 ]""")
    job = int(site.run("sbatch", "--parsable", "-N2", "-n4", "--wrap", """for i in $(seq 1200)
        do srun -Q -n1 --exact ./work & done; wait""").stdout)
    site.wait_for_state(job, timeout_s=300)
    rows = site.run(f"sacct -nP -j {job} -o JobID,State").stdout.split()
    assert rows[2:] == [f"{job}.{step}|COMPLETED" for step in range(1200)]


def test_hooks_are_told_of_a_slurm_job_in_its_words(site):
    say = ("echo $SLURM_JOB_ID $SLURM_JOB_UID $SLURM_JOB_PARTITION "
           f"$SLURMD_NODENAME ${{SLURM_JOB_NAME-unset}} >> {site.cwd}/said")
    site.configure_agent("n2", prologue=site.program("say", say), epilogue=site.cwd / "say")
    job = int(site.run("srun -N3 -o 0 printenv SLURM_JOB_ID").stdout)
    site.wait_for_state(job)
    assert (site.cwd / "said").read_text() == f"{job} {os.getuid()} batch n2 unset\n" * 2
