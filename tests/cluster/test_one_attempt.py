"""Two attempts of a job never make progress at once, and jobs outlive the replicas."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import is_running, wait_until

LOST_S = 4
TICKING = """echo $$ >>starts
until [ -e go ]; do echo $$ >>ticks; sleep 0.05; done
exit 5"""


@pytest.fixture
def site(start_cluster, request):
    """Only n1 takes jobs at first."""
    lost_s = getattr(request, "param", LOST_S)
    cluster = start_cluster(replicas=1, nodes=4, config=f"NODELOSTTIME {lost_s}\n")
    cluster.run("waka nodes offline n[2-4]")
    wait_until(lambda: all(len(node["witnesses"]) == 3 for node in cluster.json("waka nodes")),
               "every node to have its witnesses")
    return cluster


def pids_in(site, name):
    path = site.cwd / name
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def start_on_n1(site, *flags):
    job = site.qsub(TICKING, "-d", site.cwd, *flags)
    wait_until(lambda: pids_in(site, "ticks"), "the script to start")
    site.run("waka nodes online n2")
    return job


def is_frozen(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def await_down(site, *names):
    wait_until(lambda: {node["name"] for node in site.json("waka nodes")
                        if node["state"] == "down"} == set(names), f"{names} to be down")


def await_ticks(site, seconds):
    """The script's own pace, so that it must have been running all that time."""
    wanted = len(pids_in(site, "ticks")) + seconds * 20
    wait_until(lambda: len(pids_in(site, "ticks")) >= wanted, "the job to go on", 20 * seconds)


def finish(site, job):
    (site.cwd / "go").touch()
    return site.wait_for_state(job)["exit_status"]


def test_a_paused_agents_job_is_frozen_before_it_runs_again(site):
    job = start_on_n1(site)
    site.signal("agent-n1", signal.SIGSTOP)
    try:
        wait_until(lambda: len(pids_in(site, "starts")) == 2, "the second attempt")
        first, second = pids_in(site, "starts")
        assert is_frozen(first)
    finally:
        site.signal("agent-n1", signal.SIGCONT)
    wait_until(lambda: not is_running(first), "the first attempt to be killed")
    wait_until(lambda: second in pids_in(site, "ticks"))
    assert finish(site, job) == 5
    ticks = pids_in(site, "ticks")
    assert first not in ticks[ticks.index(second):]


@pytest.mark.parametrize("site", [16], indirect=True)
def test_a_job_runs_on_with_no_replica_and_through_a_restart_of_its_agent(site):
    job = start_on_n1(site)
    site.kill_replica(1)
    await_ticks(site, 8)
    site.kill_agent("n1")
    agent = subprocess.Popen([site.prefix / "bin/waka-agent", site.directory / "agent-n1"])
    try:
        await_ticks(site, 5)
    finally:
        agent.terminate()
        agent.wait()
    site.restart()
    assert finish(site, job) == 5
    assert len(pids_in(site, "starts")) == 1


def test_without_its_witnesses_a_job_waits_frozen_and_thaws_when_its_node_returns(site):
    job = start_on_n1(site)
    site.kill("agent-n1", "agent-n3", "agent-n4")
    await_down(site, "n1", "n3", "n4")
    [first] = pids_in(site, "starts")
    assert is_frozen(first)
    site.wait_for_state(site.qsub(f"sleep {LOST_S}"))
    assert "n1 is down" in site.run(f"waka why {job}").stdout
    site.restart()
    assert finish(site, job) == 5
    assert pids_in(site, "starts") == [first]


def test_a_job_that_cannot_be_rerun_is_not_frozen_and_its_result_counts(site):
    job = start_on_n1(site, "-r", "n")
    site.kill_agent("n1")
    await_down(site, "n1")
    site.run(f"qalter -r y {job}")
    await_ticks(site, LOST_S)
    assert site.jobs()[job]["state"] == "running"
    (site.cwd / "go").touch()
    wait_until(lambda: not is_running(pids_in(site, "starts")[0]))
    site.restart()
    assert site.wait_for_state(job)["exit_status"] == 5
    assert len(pids_in(site, "starts")) == 1


def test_the_walltime_ends_the_wait(site):
    job = start_on_n1(site, "-r", "n", "-l", "walltime=3")
    site.kill_agent("n1")
    assert site.wait_for_state(job)["outcome"] == "node_lost"
    assert not is_running(pids_in(site, "starts")[0])


def test_an_administrator_may_say_that_a_node_is_dead_once_it_is_down(site):
    job = start_on_n1(site, "-r", "n")
    assert "n1 is not down" in site.run("waka nodes dead n1", status=1).stderr
    site.kill_agent("n1")
    await_down(site, "n1")
    site.run("waka nodes dead n1")
    assert site.jobs()[job]["outcome"] == "node_lost"
    assert "node.fenced n1" in site.run("waka audit").stdout


def test_the_fence_program_is_tried_until_it_succeeds(site):
    calls = site.cwd / "calls"
    program = site.program("fence", f'echo "$@" >>{calls}; [ "$(wc -l <{calls})" -ge 2 ]')
    site.run(f"changeparam NODEFENCEPROGRAM {program}")
    job = start_on_n1(site, "-r", "n")
    site.kill("agent-n1", "agent-n4")
    assert site.wait_for_state(job)["outcome"] == "node_lost"
    assert calls.read_text() == "n1\nn1\n", "an idle node is not powered off"
    assert "NODEFENCEPROGRAM failed for n1" in site.logs()["replica-1"]


def assert_attempts_take_turns(site, job):
    wait_until(lambda: len(pids_in(site, "starts")) == 2, "the second attempt")
    first, second = pids_in(site, "starts")
    await_ticks(site, 1)
    assert finish(site, job) == 5
    ticks = pids_in(site, "ticks")
    if is_running(first):
        os.kill(first, signal.SIGKILL)
    assert first not in ticks[ticks.index(second):]


def test_a_job_whose_spool_was_deleted_is_frozen_before_it_runs_again(site):
    job = start_on_n1(site)
    site.kill_agent("n1")
    shutil.rmtree(site.directory / "agent-n1" / "spool")
    site.restart()
    assert_attempts_take_turns(site, job)
    wait_until(lambda: site.json("waka nodes n1")[0]["state"] == "idle", "n1 to return")


def test_a_second_agent_does_not_take_a_node_from_under_its_job(site):
    job = start_on_n1(site)
    twin = site.cwd / "twin"
    shutil.copytree(site.directory / "agent-n1", twin,
                    ignore=shutil.ignore_patterns("spool", "*.sock"))
    log = site.cwd / "twin.log"
    with log.open("w") as file, subprocess.Popen(["waka-agent", twin], env=site.env,
                                                 stderr=file) as second:
        try:
            wait_until(lambda: "under another spool" in log.read_text(), "the refusal")
            await_ticks(site, 1)
            assert len(pids_in(site, "starts")) == 1
            site.signal("agent-n1", signal.SIGSTOP)
            assert_attempts_take_turns(site, job)
            wait_until(lambda: "registered" in log.read_text(), "the second to take over")
        finally:
            site.signal("agent-n1", signal.SIGCONT)
            second.terminate()
