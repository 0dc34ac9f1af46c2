"""A job has a part on each of its nodes, whether or not it launches anything there."""

import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, wait_until

NAMES = "n1", "n2", "n3"
HOLD = "until [ -e go ]; do sleep 0.05; done"
HOG = "/usr/bin/python3 -c 'import time; a = b\"x\" * (150 << 20); time.sleep(60)'"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=3, procs=1, config="JOBKILLDELAY 1\n")


def set_hooks(site, **scripts):
    """The scripts run in the test's folder, with the name of their node in $node."""
    preamble = f'cd {site.cwd}; node=$(echo "$PBS_NODEFILE" | sed "s|.*agent-||; s|/.*||")'
    programs = {hook: site.program(hook, f"{preamble}\n{text}") for hook, text in scripts.items()}
    for name in NAMES:
        site.configure_agent(name, **programs)


def submit(site, script, *flags, nodes="n1+n2+n3"):
    return site.qsub(script, "-d", site.cwd, "-N", "j", "-l", f"nodes={nodes}", *flags)


def lines(site, name):
    path = site.cwd / name
    return path.read_text().splitlines() if path.exists() else []


def node(site, name):
    return site.json(f"waka nodes {name} --json")[0]


def test_every_node_runs_its_hooks_and_is_cleaned_up(site):
    set_hooks(site, prologue='touch $TMPDIR/left; echo $TMPDIR >> folders; echo "+$node" >> log',
              epilogue='echo "-$node" >> log')
    assert site.wait_for_state(submit(site, "echo script >> log"))["outcome"] == "succeeded"
    log = lines(site, "log")
    assert sorted(log[:2]) == ["+n2", "+n3"] and log[2:5] == ["+n1", "script", "-n1"]
    assert sorted(log[5:]) == ["-n2", "-n3"]
    folders = set(lines(site, "folders"))
    assert len(folders) == 3 and not any(Path(folder).exists() for folder in folders)


def test_the_script_waits_for_a_prologue_that_ends_while_its_agent_is_away(site):
    set_hooks(site, prologue=f"echo $node >> began; [ $node != n3 ] || {HOLD}; echo $node >> log")
    job = submit(site, "echo script >> log")
    wait_until(lambda: len(lines(site, "began")) == 2 and lines(site, "log") == ["n2"])
    site.kill_agent("n3")
    (site.cwd / "go").touch()
    wait_until(lambda: lines(site, "log") == ["n2", "n3"])
    site.restart()
    assert site.wait_for_state(job)["outcome"] == "succeeded"
    assert lines(site, "log") == ["n2", "n3", "n1", "script"]


def test_a_job_that_is_cancelled_during_the_prologues_never_begins(site):
    set_hooks(site, prologue=f"echo $node >> began; {HOLD}", epilogue="echo $node >> log")
    job = submit(site, "echo script >> log")
    wait_until(lambda: len(lines(site, "began")) == 2)
    site.run("qdel", job)
    assert site.wait_for_state(job)["outcome"] == "cancelled"
    assert sorted(lines(site, "log")) == sorted(lines(site, "began")) == ["n2", "n3"]


def test_the_prologues_count_as_walltime(site):
    set_hooks(site, prologue="[ $node != n3 ] || sleep 4")
    began = time.monotonic()
    job = site.wait_for_state(submit(site, "sleep 60", "-l", "walltime=6"))
    assert (job["outcome"], job["note"]) == ("timeout", "it ran past its walltime")
    assert 6 <= time.monotonic() - began and job["ended_s"] - job["started_s"] < 10
    assert "walltime" in lines(site, "j.e1")[-1]


def test_a_failing_prologue_is_blamed_on_its_own_node(site):
    set_hooks(site, prologue="[ $node != n3 ] || { echo no /home; exit 1; }")
    for _ in range(3):
        assert node(site, "n3")["state"] == "idle"
        job = site.wait_for_state(submit(site, "cat $PBS_NODEFILE >> log", "-r", "n", nodes="n1+1"))
        assert job["outcome"] == "succeeded"
    assert lines(site, "log") == ["n1", "n2"] * 3
    assert [node(site, name)["state"] for name in NAMES] == ["idle", "idle", "offline"]
    assert node(site, "n3")["note"].endswith("the prologue ended with status 1: no /home")
    assert sum("could not start on n3" in event["text"] for event in site.json("waka events")) == 3


def test_a_failing_epilogue_takes_its_own_node_offline(site):
    set_hooks(site, epilogue="[ $node != n3 ]")
    assert site.wait_for_state(submit(site, "true"))["outcome"] == "succeeded"
    assert [node(site, name)["state"] for name in NAMES] == ["idle", "idle", "offline"]


@pytest.mark.parametrize("then", ["exit 0", "sleep 60"])
def test_a_job_that_goes_over_its_memory_on_another_node_ends_for_that(site, then):
    site.program("hog", HOG)
    job = site.wait_for_state(submit(site, f"waka-rsh n2 ./hog; {then}", "-l", "pmem=80mb"))
    assert (job["outcome"], job["exit_status"]) == ("out_of_memory", -10)
    assert job["note"] == "it failed on n2: it used more than its 80 MB of memory on a node"
    if then == "sleep 60":
        assert "memory on one of its other nodes" in lines(site, "j.e1")[-1]


@pytest.mark.parametrize("then, attempts", [("exit 1", 2), ("exit 0", 1)])
def test_a_script_that_fails_for_a_lost_node_is_run_again(site, then, attempts):
    """The script's own result is in before the other node's."""
    job = submit(site, f"[ -e go ] && exit; touch began; {HOLD}; {then}", nodes="n1+n2")
    wait_until((site.cwd / "began").exists)
    site.kill_agent("n2")
    (site.cwd / "go").touch()
    wait_until(lambda: not list(site.directory.glob(f"agent-n1/spool/{job}.*")), "the result")
    site.run("waka-agent", "--end-jobs", site.directory / "agent-n2")
    site.restart()
    ended = site.wait_for_state(job)
    assert (ended["outcome"], ended["attempt"]) == ("succeeded", attempts)


def test_a_purge_waits_for_no_node(site):
    job = submit(site, f"touch began; {HOLD}")
    wait_until((site.cwd / "began").exists)
    site.kill_agent("n2")
    site.run("qdel", "-p", job)
    assert site.jobs()[job]["outcome"] == "cancelled"
    site.restart()
    wait_until(lambda: not list(site.directory.glob(f"agent-*/spool/{job}.*")), "empty spools")


def test_a_job_on_more_nodes_than_a_replica_tells_in_one_turn_runs(start_cluster):
    site = start_cluster(replicas=1, nodes=1, procs=1)
    address = site.status()["replicas"][0]["address"]
    command = [BUILD / "tests/bench/crowd", "--parts", site.directory, "1", "200", "2", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as crowd:
        try:
            assert crowd.stdout.readline() == "attached\n"
            job = site.qsub("true", "-l", "nodes=200:ppn=2,walltime=1")
            assert site.wait_for_state(job)["exit_status"] == 0
        finally:
            crowd.kill()
