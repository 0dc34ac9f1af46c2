"""Jobs and nodes when agents, replicas and spools fail."""

import os
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from harness import is_running, wait_until

GATED = "echo $$ >> starts; until [ -e go ]; do sleep 0.02; done; exit 5"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1)


def starts(site):
    """The pid of each attempt's script."""
    path = site.cwd / "starts"
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def start_gated(site, *flags):
    before = len(starts(site))
    job = site.qsub(GATED, "-d", site.cwd, *flags)
    wait_until(lambda: len(starts(site)) > before, "the script to start")
    return job


def finish(site, job):
    (site.cwd / "go").touch()
    return site.wait_for_state(job)["exit_status"]


def states(site):
    return {node["name"]: node["state"] for node in site.json("waka nodes")}


def test_a_new_agent_adopts_running_jobs(site):
    kept, cancelled = start_gated(site), start_gated(site)
    site.kill_agent("n1")
    site.restart()
    site.run("qdel", cancelled)
    assert site.wait_for_state(cancelled)["exit_status"] == 271
    assert finish(site, kept) == 5
    assert len(starts(site)) == 2


def test_a_result_waits_while_everything_is_down(cluster):
    job = start_gated(cluster)
    cluster.kill("replica-1", "replica-2", "replica-3")
    (cluster.cwd / "go").touch()
    wait_until(lambda: not is_running(starts(cluster)[0]), "the script to end")
    cluster.kill("agent-n1", "agent-n2")
    cluster.restart()
    assert finish(cluster, job) == 5
    assert len(starts(cluster)) == 1


def test_a_wiped_spool_does_not_start_a_run_again(site):
    job = start_gated(site, "-r", "n")
    site.kill_agent("n1")
    shutil.rmtree(site.directory / "agent-n1" / "spool")
    site.restart()
    assert finish(site, job) == -4
    assert len(starts(site)) == 1
    wait_until(lambda: not is_running(starts(site)[0]), "the script to end")


def test_a_killed_supervisor_means_a_new_attempt(site):
    job = site.qsub("echo $PPID > supervisor; " + GATED, "-d", site.cwd)
    wait_until(lambda: starts(site), "the script to start")
    os.kill(int((site.cwd / "supervisor").read_text()), signal.SIGKILL)
    wait_until(lambda: len(starts(site)) == 2, "the second attempt")
    assert not is_running(starts(site)[0])
    assert finish(site, job) == 5


def test_local_down_ends_the_jobs_of_a_dead_agent(site):
    job = start_gated(site)
    site.kill_agent("n1")
    site.down()
    assert not is_running(starts(site)[0])
    site.restart()
    assert finish(site, job) == 5
    assert len(starts(site)) == 2


def test_a_spool_has_one_agent(site):
    refusal = site.run("waka-agent", site.directory / "agent-n1", status=1)
    assert "another agent is using" in refusal.stderr


def test_a_submit_only_host_forwards_and_runs_nothing(start_cluster):
    site = start_cluster(replicas=3)
    home = site.directory / "agent-n1"
    site.run("waka nodes offline n1")
    site.kill_agent("n1", signal.SIGTERM)
    shutil.rmtree(home / "spool")
    there = {"WAKA_SERVER": str(home / "waka.sock")}
    with subprocess.Popen(["waka-agent", home, "--submit-only"], env=site.env) as agent:
        try:
            site.qsub("exit 1", env=there)
            site.kill_replica(site.leader())
            site.qsub("exit 2", env=there)
            assert [job["exit_status"] for job in site.wait_for_all().values()] == [1, 2]
        finally:
            agent.terminate()
    assert agent.returncode == 0
    assert not (home / "spool").exists()


def test_offline_drains_a_node(site):
    running = start_gated(site)
    site.run("waka nodes offline n1 --note 'bad DIMM'")
    waiting = site.qsub("true")
    assert site.run("waka nodes").stdout.split()[8:11] == ["n1", "draining", "1/4"]
    assert site.run("pbsnodes -ln").stdout.split() == ["n1", "offline", "bad", "DIMM"]
    finish(site, running)
    assert site.jobs()[waiting]["state"] == "queued"
    site.run("waka nodes online n1")
    site.wait_for_state(waiting)
    assert site.json("waka nodes n1")[0]["note"] == ""


def test_pbsnodes_speaks_as_torque_does(start_cluster):
    site = start_cluster(replicas=1, procs=2, config="NODECFG[n2] FEATURES=fast\n")
    job = site.run("qsub -l nodes=n1:ppn=2", stdin="sleep 60").stdout.strip()
    site.wait_for_state(1, "running")
    assert site.run("pbsnodes n1").stdout.splitlines()[:5] == [
        "n1", "     state = job-exclusive", "     np = 2", "     ntype = cluster",
        f"     jobs = 0/{job}, 1/{job}"]
    assert site.run("pbsnodes -l").stdout == ""
    assert site.run("pbsnodes -l free").stdout.split() == ["n2", "free"]

    site.run("pbsnodes -o -N '<b> & co' :fast")
    nodes = ElementTree.fromstring(site.run("pbsnodes -ax").stdout)
    assert [nodes[1].findtext(key) for key in ("name", "state", "properties", "note")] == [
        "n2", "offline", "fast", "<b> & co"]
    site.run("pbsnodes -c -N n n2")
    assert "note" not in site.run("pbsnodes n2").stdout
    assert "Unknown node" in site.run("pbsnodes n9", status=1).stderr
    site.run("pbsnodes -o", status=2)
