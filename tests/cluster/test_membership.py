"""Replicas come, go and hand over while the cluster serves."""

import shutil
import signal

import pytest

from harness import is_running, wait_until
from harness.ports import free_address
from harness.protocol import Connection, status_of
from harness.steady import Steady


def prepare(cluster, address):
    cluster.run("waka", "certify", cluster.directory, "--replica", address)
    cluster.restart()
    return address


def voters(cluster):
    return {each["id"]: each["address"] for each in cluster.status()["replicas"] if each["votes"]}


def remove(cluster, replica):
    pid = cluster.pid(f"replica-{replica}")
    assert "has been removed" in cluster.run(f"waka cluster remove {replica}").stdout
    wait_until(lambda: not is_running(pid), "the removed replica to stop")


def refusal(cluster, command):
    return cluster.run(command, status=1).stderr


@pytest.mark.parametrize("host", ["localhost", "[::1]"])
def test_three_grow_to_five_and_shrink_again_under_load(cluster, host):
    with Steady(cluster) as steady:
        for _ in range(2):
            cluster.run("waka", "cluster", "add", prepare(cluster, free_address(host)))
        status = cluster.status()
        assert list(voters(cluster)) == [1, 2, 3, 4, 5] and status["failures_tolerated"] == 2
        assert cluster.run("waka cluster transfer 4").stdout == "Replica 4 leads.\n"
        remove(cluster, 4)
        remove(cluster, 2)
    steady.check()
    assert list(voters(cluster)) == [1, 3, 5] and cluster.status()["failures_tolerated"] == 1
    again = cluster.run("wakad", cluster.directory / "replica-2", status=1)
    assert "replica 2 has been removed" in again.stderr


def test_agents_and_clients_outlive_every_replica_that_they_were_given(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    token = cluster.run("waka", "token", cluster.directory).stdout.strip()
    remote = {"WAKA_SERVER": voters(cluster)[1], "WAKA_TOKEN": token}
    cluster.run("waka", "cluster", "add", prepare(cluster, free_address()))
    wait_until(lambda: voters(cluster)[2] in
               (cluster.directory / "agent-n1" / "spool.replicas").read_text(), "the agent to hear")

    # The command has to follow the cluster to see this through.
    assert "has been removed" in cluster.run("waka cluster remove 1", env=remote).stdout
    wait_until(lambda: not is_running(cluster.pid("replica-1")), "replica 1 to stop")
    assert cluster.wait_for_state(cluster.qsub("true"))["exit_status"] == 0
    cluster.kill_agent("n1")
    cluster.restart()
    assert cluster.wait_for_state(cluster.qsub("true"))["exit_status"] == 0
    assert "is the last one" in refusal(cluster, "waka cluster remove 2")


def test_a_wiped_replica_is_refused_and_then_replaced_under_a_new_id(cluster):
    job = cluster.qsub("true", "-h")
    victim = cluster.followers()[0]
    address = voters(cluster)[victim]
    peer = Connection.unix(cluster.via(cluster.leader())["WAKA_SERVER"]).send(hello={})
    wait_until(lambda: len(peer.call(cluster={"describe": {}}).cluster.describe.members) == 3)
    peer.close()
    cluster.kill_replica(victim)
    folder = cluster.directory / f"replica-{victim}"
    shutil.rmtree(folder / "data")
    assert "add it under a new id" in refusal(cluster, f"wakad {folder}")
    assert not (folder / "data").exists()

    cluster.run("waka", "certify", cluster.directory, "--replica", address)
    shutil.rmtree(folder)
    cluster.restart()
    assert "remove it first" in refusal(cluster, f"waka cluster add {address}")
    cluster.run(f"waka cluster remove {victim}")
    assert "Replica 4 " in cluster.run(f"waka cluster add {address}").stdout
    assert job in cluster.jobs("--stale", env=cluster.via(4))
    cluster.kill_replica(cluster.leader())
    assert cluster.qsub("true") == job + 1


def test_a_newcomer_catches_up_by_snapshot(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    for number in range(24):
        last = cluster.qsub(f"# {number}\n" + "#" * 900_000, "-h")
    wait_until(lambda: list(cluster.directory.glob("replica-1/data/raft/snapshot-*.meta")))
    cluster.run("waka", "cluster", "add", prepare(cluster, free_address()))
    assert "restored a snapshot" in cluster.logs()["replica-2"]
    cluster.run("waka cluster transfer 2")
    assert last in cluster.jobs(env=cluster.via(2))


def test_a_replica_removed_while_dead_stops_when_it_returns(cluster):
    victim = cluster.followers()[0]
    cluster.kill_replica(victim)
    assert "cannot lose another" in cluster.run(f"waka cluster remove {victim}").stderr
    returned = cluster.run("wakad", cluster.directory / f"replica-{victim}")
    assert "has been removed from the cluster" in returned.stderr


def test_steps_that_would_lose_the_quorum_or_make_no_sense_are_refused(cluster):
    dead, live = cluster.followers()
    cluster.kill_replica(dead)
    before = voters(cluster)
    for command, reason in {
        f"remove {live}": f"lose the quorum: the 2 others would need 2 of them up, and replica "
                          f"{dead} is down",
        "remove 9": "no replica 9",
        f"transfer {dead}": "cannot lead: it is unreachable",
        f"add {free_address()}": "no replica of this cluster answers",
        f"add {before[live].replace('127.0.0.1', 'localhost')}": "which the cluster has used",
        "finalize": f"replica {dead} does not answer",
        "upgrade --restart-with 'touch {id}'": f"replica {dead} is down",
    }.items():
        assert reason in refusal(cluster, f"waka cluster {command}")
    for command in "remove x", "add a:b:c", "transfer 0", "upgrade", "remove 1 --wait soon":
        cluster.run(f"waka cluster {command}", status=2)
    status = cluster.status()
    assert voters(cluster) == before and status["failures_tolerated"] == 0
    for replica in status["replicas"]:
        assert (replica["lag"] is None) == (not replica["free_disk_mb"]) == (replica["id"] == dead)


def test_only_an_administrator_takes_steps_and_cannot_forge_what_was_found(cluster):
    token = cluster.run("waka", "token", cluster.directory, "ann", "--groups", "staff").stdout
    ann = {"WAKA_SERVER": voters(cluster)[1], "WAKA_TOKEN": token.strip()}
    for command in "remove 2", "transfer", "finalize", f"add {free_address()}", \
                   "upgrade --restart-with 'touch {id}'":
        assert "needs ADMIN1" in cluster.run(f"waka cluster {command}", status=1, env=ann).stderr

    dead, live = cluster.followers()
    cluster.kill_replica(dead)
    rosy = {"replicas": [{"id": each, "role": "follower", "votes": True} for each in (1, 2, 3)]}
    client = Connection.unix(cluster.via(live)["WAKA_SERVER"]).send(hello={})
    assert status_of(client.call(cluster={"remove": {"id": live, "found": rosy}})) == "REFUSED"
    client.close()


def test_a_leader_hands_over_on_sigterm_and_passes_over_the_dead(start_cluster):
    cluster = start_cluster(replicas=5)
    cluster.kill_replica(cluster.followers()[-1])
    leader, followers, term = cluster.leader(), cluster.followers(), cluster.status()["term"]
    cluster.kill_replica(leader, signal.SIGTERM)
    log = cluster.logs()[f"replica-{leader}"]
    successor = cluster.leader()
    assert successor in followers and cluster.status()["term"] == term + 1
    assert log.index(f"term {term + 1}: replica {successor} leads") < log.index("stopping")


def test_a_leader_without_a_quorum_still_stops(cluster):
    leader = cluster.leader()
    cluster.kill(*(f"replica-{follower}" for follower in cluster.followers()))
    cluster.kill_replica(leader, signal.SIGTERM)
    assert "stopping" in cluster.logs()[f"replica-{leader}"]
