"""How long a run lasted, and what it is charged, is for its supervisor's steady clock to say."""

import time
from signal import SIGTERM

import pytest

from harness import wait_until
from harness.clocks import YEAR_S, Clocks

JOB = "cd $PBS_O_WORKDIR; touch begun; until [ -e end ]; do sleep 0.1; done"


def test_a_report_that_waits_adds_nothing_to_the_run(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="FSPOLICY DEDICATEDPS\n")
    job = cluster.qsub(JOB)
    wait_until((cluster.cwd / "begun").exists, "the job to begin")
    cluster.kill_replica(1, SIGTERM)
    (cluster.cwd / "end").touch()
    outage_ends = time.monotonic() + 8
    wait_until(lambda: time.monotonic() > outage_ends, "the outage to last")
    cluster.restart()
    assert cluster.wait_for_state(job)["exit_status"] == 0
    [run] = cluster.json("waka history")
    assert run["elapsed_s"] == run["usage"]["wall_ms"] // 1000
    assert cluster.json("waka usage")[0]["proc_s"] == run["elapsed_s"]
    assert all(each["usage"] <= run["elapsed_s"] + 1
               for each in cluster.json("waka fairshare")["credentials"])


def test_a_run_that_is_requeued_has_its_processor_time_counted(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    job = cluster.qsub("cd $PBS_O_WORKDIR; [ -e begun ] && exit\n"
                       "for i in $(seq 100000); do :; done; touch begun; sleep 100")
    wait_until((cluster.cwd / "begun").exists, "the job to begin")
    cluster.run("qrerun", job)
    cluster.wait_for_state(job)
    first, second = cluster.json("waka history")
    assert first["outcome"] == "requeued" and first["usage"]["cpu_ms"] > 0
    assert cluster.json("waka usage")[0]["cpu_ms"] == sum(
        run["usage"]["cpu_ms"] for run in (first, second))


@pytest.mark.parametrize("offset_s", [-YEAR_S, YEAR_S], ids=["back", "forward"])
def test_a_jump_of_the_nodes_clock_changes_no_walltime(start_cluster, scratch, offset_s):
    clocks = Clocks(scratch / "clocks", ["agent-n1"])
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env())
    job = cluster.qsub(JOB, "-l", "walltime=3")
    wait_until((cluster.cwd / "begun").exists, "the job to begin")
    clocks.set("agent-n1", offset_s)
    assert cluster.wait_for_state(job)["exit_status"] == -11
    [run] = cluster.json("waka history")
    assert 3 <= run["elapsed_s"] < 60 and run["usage"]["wall_ms"] >= 3000
