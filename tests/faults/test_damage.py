"""A replica whose log has lost entries that it had acknowledged."""

import os
import shutil

import pytest

from harness import wait_until


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_log_that_is_shorter_than_the_store_remembers_is_refused(start_cluster, is_cut):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.submit_and_store(1, "promised")
    cluster.kill_replica(1)
    (segment,) = [path for path in cluster.directory.glob("replica-1/data/raft/open-*")
                  if b"promised" in path.read_bytes()]
    with open(segment, "r+b") as file:
        file.seek(segment.read_bytes().index(b"promised"))
        file.write(b"rescinds")
        if is_cut:
            file.truncate()
    for _ in range(2):
        refusal = cluster.run("wakad", cluster.directory / "replica-1", status=1).stderr
        assert "the Raft log is damaged: it ends at entry" in refusal


def test_a_follower_whose_disk_went_back_in_time_is_named_and_catches_up(start_cluster):
    cluster = start_cluster(nodes=0)
    victim = cluster.followers()[0]
    data = cluster.directory / f"replica-{victim}/data"
    cluster.submit_and_store(victim, "remembered")
    cluster.kill_replica(victim)
    shutil.copytree(data, cluster.cwd / "earlier")
    cluster.restart()
    job = cluster.submit_and_store(victim, "forgotten")
    cluster.kill_replica(victim)
    shutil.rmtree(data)
    os.rename(cluster.cwd / "earlier", data)
    term = cluster.status()["term"]
    cluster.restart()
    wait_until(lambda: job in cluster.jobs("--stale", env=cluster.via(victim)), "it to catch up")
    assert cluster.status()["term"] > term
    assert f"replica {victim} has lost entries" in "".join(cluster.logs().values())
