"""Replicas compare their states, and one that differs stops."""

from signal import SIGTERM

from harness import is_running, wait_until


def verdicts(cluster, status):
    report = cluster.json("waka cluster verify", status=status)
    return {replica["id"]: replica["verdict"] for replica in report["replicas"]}


def rot(cluster, replica):
    """Changes a job's name in the replica's file, as a bad disk might."""
    cluster.qsub("true", "-h", "-N", "pristine")
    wait_until(lambda: cluster.jobs("--stale", env=cluster.via(replica)), "the job to be applied")
    cluster.kill_replica(replica, SIGTERM)
    path = cluster.directory / f"replica-{replica}" / "data" / "data.mdb"
    assert b"pristine" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"pristine", b"decaying"))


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
    cluster = start_cluster(nodes=1)
    rot(cluster, 2)
    cluster.restart()
    assert verdicts(cluster, 1) == {1: "agrees", 2: "differs", 3: "agrees"}
    wait_until(lambda: not is_running(cluster.pid("replica-2")), "replica 2 to stop")
    assert "this replica has diverged" in cluster.logs()["replica-2"]
    assert "the state of replica 2 differs" in cluster.logs()["replica-1"]
    assert cluster.jobs()[1]["name"] == "pristine"
    assert "has diverged" in cluster.run("wakad", cluster.directory / "replica-2", status=1).stderr


def test_the_check_runs_in_the_background(start_cluster):
    cluster = start_cluster(nodes=1)
    rot(cluster, 3)
    cluster.restart()
    (cluster.cwd / "often.cfg").write_text("STATECHECKINTERVAL 1\n")
    cluster.run("waka config apply often.cfg")
    wait_until(lambda: not is_running(cluster.pid("replica-3")), "replica 3 to stop")
    assert (cluster.directory / "replica-3" / "data" / "diverged").exists()
    assert is_running(cluster.pid("replica-1")) and is_running(cluster.pid("replica-2"))
