"""From the working tree to a made-up next version and back, with users at work."""

import signal
import statistics
import threading
import time

import pytest

from harness import wait_until
from harness.protocol import Connection, new_id, schema, status_of
from harness.steady import Steady
from harness.versions import next_release, restart_command, roll


@pytest.fixture
def newer(prefix, scratch):
    return next_release(prefix, scratch / "next")


def upgraded(cluster):
    return [each["id"] for each in cluster.status()["replicas"]
            if (each["version"] or "").endswith("+next")]


def migrated(cluster, job, **options):
    return "Account_Name = legacy" in cluster.run("qstat", "-f", job, **options).stdout


def check_old_program_is_refused(cluster, old, replica):
    cluster.kill_replica(replica, signal.SIGTERM)
    folder = cluster.directory / f"replica-{replica}"
    before = (folder / "data/data.mdb").read_bytes()
    refused = cluster.run(old / "bin/wakad", folder, status=1)
    assert "has format 3, newer than this version of Waka reads (2)" in refused.stderr
    assert (folder / "data/data.mdb").read_bytes() == before


def test_followers_go_first_and_nothing_is_new_until_finalize(cluster, prefix, newer):
    with Steady(cluster) as steady:
        order = cluster.followers() + [cluster.leader()]
        printed = roll(cluster, newer).stdout
        assert [int(line.split()[1]) for line in printed.splitlines()
                if "has caught up" in line] == order
        assert "`waka cluster finalize` would turn on format 3" in printed
        assert upgraded(cluster) == [1, 2, 3] and not migrated(cluster, steady.long_job)

        cluster.kill_replica(2, signal.SIGTERM)
        cluster.restart()
        refused = cluster.run("waka cluster finalize", status=1)
        assert "replica 2 runs version" in refused.stderr and cluster.status()["format"] == 2

        roll(cluster, newer)
        assert "format 3" in cluster.run("waka cluster finalize").stdout
    assert migrated(cluster, steady.long_job)
    steady.check()
    check_old_program_is_refused(cluster, prefix, 1)


def test_a_migration_goes_on_under_the_next_leader(cluster, newer):
    jobs = [cluster.qsub("true", "-h") for _ in range(60)]
    roll(cluster, newer)
    leader = cluster.leader()
    assert "still going on" in cluster.run("waka cluster finalize --wait 0", status=1).stderr
    cluster.kill_replica(leader)
    cluster.leader()
    wait_until(lambda: not cluster.status()["migrating"], "the migration to end")
    assert cluster.run("qstat -f").stdout.count("Account_Name = legacy") == len(jobs)
    assert "cluster.migrated" not in cluster.logs()[f"replica-{leader}"]


def test_an_upgrade_stops_at_the_first_problem(cluster, scratch):
    first = cluster.followers()[0]
    (scratch / "broken/bin").mkdir(parents=True)
    (scratch / "broken/bin/wakad").symlink_to("/bin/false")
    pids = {replica: cluster.pid(f"replica-{replica}") for replica in cluster.replicas()}
    for command, reason in {
        "echo {host} >>hosts; false": "the command failed",
        "true {id}": "after 1 s, the command has not restarted it",
        restart_command(cluster, scratch / "broken"): "after 1 s, it does not answer",
    }.items():
        failed = cluster.run("waka", "cluster", "upgrade", "--wait", 1, "--restart-with", command,
                             status=1)
        assert f"stopped at replica {first}, with 0 of 3 done: {reason}" in failed.stderr
    assert (cluster.cwd / "hosts").read_text() == "127.0.0.1\n"
    assert [each for each, pid in pids.items() if cluster.pid(f"replica-{each}") != pid] == [first]
    cluster.qsub("true")


def test_a_lone_replica_cannot_be_rolled(start_cluster, newer):
    cluster = start_cluster(replicas=1, nodes=0)
    assert "would lose the quorum" in roll(cluster, newer, status=1).stderr


class Stopwatch(threading.Thread):
    """Times the gaps between commits, as a client that stays connected and retries sees them."""

    def __init__(self, cluster):
        super().__init__()
        schema()  # Compiling it is no pause of the cluster's.
        self.sockets = cluster.env["WAKA_SERVER"].split(",")
        self.longest_s = 0
        self.stop = threading.Event()

    def run(self):
        answered = time.monotonic()
        while not self.stop.wait(0.001):
            self.sockets.append(self.sockets.pop(0))
            try:
                with Connection.unix(self.sockets[0]).send(hello={}) as link:
                    while not self.stop.wait(0.002) and self.commit(link):
                        self.longest_s = max(self.longest_s, time.monotonic() - answered)
                        answered = time.monotonic()
            except OSError:
                pass

    @staticmethod
    def commit(link):
        """A read, like a write, waits for an entry to commit."""
        frame = link.send(request={"tag": 1, "id": new_id(), "node": {"list": {}}}).receive()
        return frame and status_of(frame.reply) == "OK"


def longest_pause_ms(cluster, action):
    stopwatch = Stopwatch(cluster)
    stopwatch.start()
    try:
        action()
        cluster.run("waka nodes")
        time.sleep(0.1)  # For the stopwatch to see the commit that ends a pause.
    finally:
        stopwatch.stop.set()
        stopwatch.join()
    return stopwatch.longest_s * 1000


def crash_pause_ms(cluster, freeze):
    """A killed process closes its connections. A dead host, like a frozen process, does not."""
    leader = cluster.leader()
    cluster.env["WAKA_SERVER"], servers = (",".join(
        cluster.via(each)["WAKA_SERVER"] for each in cluster.followers()),
        cluster.env["WAKA_SERVER"])
    how = signal.SIGSTOP if freeze else signal.SIGKILL
    pause_ms = longest_pause_ms(cluster, lambda: cluster.signal(f"replica-{leader}", how))
    cluster.env["WAKA_SERVER"] = servers
    if freeze:
        cluster.kill_replica(leader)
    cluster.restart()
    return pause_ms


@pytest.mark.long
@pytest.mark.parametrize("replicas", [3, 5])
def test_rolling_forward_back_and_forward_again(replicas, prefix, newer, start_cluster, capsys):
    cluster = start_cluster(replicas=replicas)
    pauses_ms = []
    with Steady(cluster) as steady:
        for release in newer, prefix, newer:
            pauses_ms.append(longest_pause_ms(cluster, lambda: roll(cluster, release)))
            assert upgraded(cluster) == (cluster.replicas() if release == newer else [])
            assert cluster.status()["format"] == 2 and not migrated(cluster, steady.long_job)
        early_jobs = list(steady.names)
        pauses_ms.append(longest_pause_ms(cluster, lambda: cluster.run("waka cluster finalize")))
        cluster.env["PATH"] = f"{newer / 'bin'}:{cluster.env['PATH']}"  # For restart().
        slowest_ms = max(steady.waits_s) * 1000
        killed_ms, frozen_ms = (
            statistics.median(crash_pause_ms(cluster, freeze) for _ in range(3))
            for freeze in (False, True))
    steady.check()
    assert all(migrated(cluster, job) for job in (early_jobs[0], early_jobs[-1]))
    cluster.run("waka cluster verify")
    check_old_program_is_refused(cluster, prefix, 1)
    with capsys.disabled():
        print(f"\n{replicas} replicas, {len(steady.names)} jobs: longest pause {max(pauses_ms):.0f}"
              f" ms (slowest qsub {slowest_ms:.0f} ms); a killed leader costs {killed_ms:.0f} ms,"
              f" a silent one {frozen_ms:.0f} ms")
