"""Real replicas bear all that the limits on jobs allow, under a cap on memory.

It takes a quarter of an hour and some 20 GB of disk, and prints what it measured (`pytest -s`)."""

import os
import re
import resource
import time
from pathlib import Path

import pytest

from harness import BUILD, wait_until
from harness.protocol import Connection, status_of

MEMORY_CAP_BYTES = 10 << 30
PATIENCE_S = 900
USER_JOBS, SITE_JOBS = 2_000_000, 2_500_000
JOBS_AT_ONCE = 50_000
SCRIPT_BYTES = 4_000_000


@pytest.fixture
def memory_cap():
    """On each process that the test starts."""
    usual = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, usual[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, usual)


def leader_address(cluster):
    leader = cluster.leader()
    return next(each["address"] for each in cluster.status()["replicas"] if each["id"] == leader)


def flood(cluster, user, count):
    """Submits held jobs until `count` or a refusal, which it returns."""
    for _ in range(count // JOBS_AT_ONCE):
        result = cluster.run(BUILD / "tests/bench/flood", "held", cluster.directory, status=None,
                             stdin=f"{user} 1 1 60\n" * JOBS_AT_ONCE, timeout_s=PATIENCE_S,
                             env={"WAKA_SERVER": leader_address(cluster)})
        if result.returncode:
            return result.stderr
    return ""


def store_scripts(cluster, user):
    """Submits scripts that cannot be compressed until one is refused, and returns the refusal."""
    token = cluster.json("waka", "token", cluster.directory, user)["token"]
    with Connection.tls(leader_address(cluster), cluster.directory / "ca.pem") as connection:
        connection.send(hello={"token": token}).socket.settimeout(PATIENCE_S)
        for _ in range(400):
            script = b"#!/bin/sh\n" + os.urandom(SCRIPT_BYTES)
            reply = connection.call(job={"submit": {"spec": {}, "script": script, "held": True}})
            if status_of(reply) == "QUEUE_FULL":
                return reply.message
    return ""


def applied_index(cluster, replica):
    return next(each.get("applied_index") or 0 for each in cluster.status()["replicas"]
                if each["id"] == replica)


def report(cluster, stage, began):
    def memory_mb(replica):
        status = Path(f"/proc/{cluster.pid(f'replica-{replica}')}/status").read_text()
        return [int(re.search(rf"{key}:\s+(\d+)", status)[1]) >> 10 for key in ("RssAnon", "VmHWM")]
    status = cluster.status()
    up = [each["id"] for each in status["replicas"] if each["role"] != "unreachable"]
    print(f"{stage}: {time.monotonic() - began:.0f} s, term {status['term']}, leader "
          f"{status['leader']}, anonymous and peak resident MB {[memory_mb(each) for each in up]}",
          flush=True)
    return time.monotonic()


@pytest.mark.long
@pytest.mark.alone
def test_replicas_bear_the_limits_on_jobs(memory_cap, start_cluster):
    cluster = start_cluster(nodes=1)
    late = cluster.followers()[0]
    cluster.kill_replica(late)
    began = time.monotonic()

    assert flood(cluster, "daemon", USER_JOBS) == ""
    assert "a user may have at most 2000000 jobs" in flood(cluster, "daemon", JOBS_AT_ONCE)
    assert "the cluster" in flood(cluster, "bin", SITE_JOBS - USER_JOBS + JOBS_AT_ONCE)
    began = report(cluster, "jobs", began)
    assert "a user's jobs may take at most 1024 MiB" in store_scripts(cluster, "sys")
    assert "the cluster has reached" in store_scripts(cluster, "nobody")
    began = report(cluster, "scripts", began)

    cluster.run("waka submit --wait", stdin="true", timeout_s=PATIENCE_S)
    began = report(cluster, "another user's job", began)
    listed = cluster.run("sh", "-c", "qstat | wc -l", timeout_s=PATIENCE_S).stdout
    assert int(listed) > SITE_JOBS
    began = report(cluster, "qstat", began)

    index = applied_index(cluster, cluster.leader())
    cluster.run("waka", "local", "up", cluster.directory, timeout_s=PATIENCE_S, status=None)
    wait_until(lambda: time.sleep(1) or applied_index(cluster, late) >= index, "a follower to "
               "catch up", PATIENCE_S)
    assert "restored a snapshot" in cluster.logs()[f"replica-{late}"]
    began = report(cluster, "catching up", began)

    cluster.run("waka backup full.backup", timeout_s=PATIENCE_S)
    assert (cluster.cwd / "full.backup").stat().st_size > 1 << 30
    began = report(cluster, "backup", began)

    cluster.kill_replica(cluster.leader())
    cluster.run("waka submit --wait", stdin="true", timeout_s=PATIENCE_S)
    report(cluster, "a job after a failover", began)
