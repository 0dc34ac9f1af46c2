"""Replicas compare their states, and one that differs stops."""

import os
import re

import pytest

from harness import is_running, wait_until


def verdicts(cluster, status):
    report = cluster.json("waka cluster verify", status=status)
    return {replica["id"]: replica["verdict"] for replica in report["replicas"]}


def decay(path):
    with open(path, "r+b", buffering=0) as file:
        for found in re.finditer(b"pristine", path.read_bytes()):
            file.seek(found.start())
            file.write(b"decaying")


def rot(cluster, replica):
    """Changes a job's script under a running replica, as bad memory might."""
    # A long one has pages of its own. An open transaction may hold a sound copy of any other page,
    # which its commit would put back.
    cluster.submit_and_store(replica, "pristine", script="# pristine\n" * 1000)
    decay(cluster.store_file(replica))


@pytest.mark.parametrize("harm", [decay, lambda path: os.truncate(path, 8192)],
                         ids=["changed", "truncated"])
def test_a_replica_with_a_damaged_store_refuses_to_start(start_cluster, harm):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.submit_and_store(1, "pristine")
    cluster.kill_replica(1)
    harm(cluster.store_file(1))
    refusal = cluster.run("wakad", cluster.directory / "replica-1", status=1).stderr
    assert "data.mdb is damaged or cut short; replace this replica" in refusal


def test_sound_replicas_agree_and_a_dead_one_is_named(start_cluster):
    cluster = start_cluster(nodes=0)
    first = cluster.json("waka cluster verify")
    assert len({replica["hash"] for replica in first["replicas"]}) == 1
    assert verdicts(cluster, 0) == {1: "agrees", 2: "agrees", 3: "agrees"}

    dead = cluster.followers()[0]
    cluster.kill_replica(dead)
    assert f"replica {dead} could not be compared" in cluster.run(
        "waka cluster verify", status=1).stderr


def test_a_replica_that_differs_stops_and_stays_stopped(start_cluster):
    cluster = start_cluster(nodes=0)
    rot(cluster, 2)
    assert verdicts(cluster, 1) == {1: "agrees", 2: "differs", 3: "agrees"}
    wait_until(lambda: not is_running(cluster.pid("replica-2")), "replica 2 to stop")
    assert "this replica has diverged" in cluster.logs()["replica-2"]
    assert "the state of replica 2 differs" in cluster.logs()["replica-1"]
    assert cluster.jobs()[1]["name"] == "pristine"
    assert "has diverged" in cluster.run("wakad", cluster.directory / "replica-2", status=1).stderr


def test_the_check_runs_in_the_background(start_cluster):
    cluster = start_cluster(nodes=0)
    rot(cluster, 3)
    (cluster.cwd / "often.cfg").write_text("STATECHECKINTERVAL 1\n")
    cluster.run("waka config apply often.cfg")
    wait_until(lambda: not is_running(cluster.pid("replica-3")), "replica 3 to stop")
    assert (cluster.directory / "replica-3" / "data" / "diverged").exists()
    assert is_running(cluster.pid("replica-1")) and is_running(cluster.pid("replica-2"))
