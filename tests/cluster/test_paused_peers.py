"""What a replica holds for a peer that was paused does not grow with what the peer missed."""

import os
import time
from pathlib import Path
from signal import SIGCONT, SIGSTOP

from harness import wait_until
from harness.protocol import Connection, status_of

SCRIPT_BYTES = 200_000
SCRIPTS = 100
SNAPSHOT_MB = 17


def memory_mb(pid, kind):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{kind}:")[1].split()[0]) >> 10


def forget_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return memory_mb(pid, "VmRSS")


def test_a_woken_follower_costs_one_snapshot(start_cluster):
    # Otherwise the sanitizer would hold on to what has been freed.
    options = os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=0"
    cluster = start_cluster(nodes=1, env={"ASAN_OPTIONS": options})
    leader, follower = cluster.leader(), cluster.followers()[0]
    cluster.signal(f"replica-{follower}", SIGSTOP)
    try:
        with Connection.unix(cluster.via(leader)["WAKA_SERVER"]).send(hello={}) as connection:
            for _ in range(SCRIPTS):
                reply = connection.call(job={"submit": {
                    "spec": {"name": "x", "chunks": [{"count": 1}]}, "held": True,
                    "script": b"#" + os.urandom(SCRIPT_BYTES).replace(b"\0", b"x")}})
                assert status_of(reply) == "OK", reply.message
        log = cluster.directory / f"replica-{leader}/data/raft"
        wait_until(lambda: list(log.glob("snapshot-*.meta")), "the leader's snapshot")
        time.sleep(3)  # The pause itself: thirty heartbeats, each of which will be rejected.
        pid = cluster.pid(f"replica-{leader}")
        before_mb = forget_peak(pid)
    finally:
        cluster.signal(f"replica-{follower}", SIGCONT)
    wait_until(lambda: len(cluster.jobs("--stale", env=cluster.via(follower))) == SCRIPTS,
               "the follower to catch up")
    assert "restored a snapshot" in cluster.logs()[f"replica-{follower}"]
    grown_mb = memory_mb(pid, "VmHWM") - before_mb
    print(f"the leader grew by {grown_mb} MB")
    assert grown_mb < 3 * SNAPSHOT_MB
