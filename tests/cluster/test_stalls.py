"""No flood of questions and no configuration holds up other people's work."""

import contextlib
import os
import select
from pathlib import Path

import pytest

from harness import wait_until
from harness.protocol import Connection, new_id, status_of

ASKERS = 100


@pytest.fixture
def long_queue(start_cluster):
    """n1 is busy, and the returned jobs have 400 ahead of them there, so a forecast is slow."""
    cluster = start_cluster(nodes=2, procs=1)
    cluster.wait_for_state(cluster.qsub("sleep 600", "-l", "nodes=n1,walltime=600"), "running")
    cluster.qsub("true", "-t", "1-400", "-l", "nodes=n1,walltime=60")
    return cluster, [cluster.qsub("true", "-l", "nodes=n1,walltime=60") for _ in range(ASKERS)]


@contextlib.contextmanager
def flood(cluster, replica):
    """Plans a change in many shells. Unlike `why`, that takes a new forecast in whatever order
    they are read. The body must be done before a quarter of them have their answers."""
    plan = {"files": [{"name": "new.cfg", "text": b"RESERVATIONDEPTH 2\n"}]}
    with contextlib.ExitStack() as stack:
        askers = [stack.enter_context(Connection.unix(cluster.via(replica)["WAKA_SERVER"]))
                  for _ in range(ASKERS)]
        for asker in askers:
            asker.send(hello={}).send(request={"tag": 1, "config": {"plan": plan}})
        sockets = [asker.socket for asker in askers]
        assert select.select(sockets, [], [], 60)[0]
        yield
        assert len(select.select(sockets, [], [], 0)[0]) < ASKERS / 4


def test_a_flood_of_questions_holds_up_no_job_and_ends_with_its_askers(long_queue):
    cluster, jobs = long_queue
    follower = cluster.followers()[0]
    with flood(cluster, follower):
        cluster.run("waka submit --wait -l nodes=n2,walltime=60", stdin="true")
    with Connection.unix(cluster.via(follower)["WAKA_SERVER"]).send(hello={}) as connection:
        before = cluster.status(env=cluster.via(follower))
        reply = connection.call(queue={"explain": {"id": jobs[-1]}})
    assert "waits for resources" in reply.queue.explain.waiting.text
    # Every question that reaches the leader takes an entry of the log.
    assert reply.index - max(each["applied_index"] for each in before["replicas"]) < 10


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")
def test_questions_take_turns_by_user(long_queue):
    cluster, _ = long_queue
    with flood(cluster, cluster.leader()):
        assert "ACTIVE" in cluster.run("showq", user="nobody").stdout.upper()


def test_a_costly_forecast_is_not_used_for_a_newer_job(long_queue):
    cluster, jobs = long_queue
    start_s = cluster.json("waka", "why", jobs[-1])["start_s"]
    newer = cluster.qsub("true", "-l", "nodes=n1,walltime=60")
    assert cluster.json("waka", "why", newer)["start_s"] == start_s + 60


def test_a_report_can_be_read_stale_without_a_quorum(start_cluster):
    cluster = start_cluster(config="USERCFG[DEFAULT] MAXJOB=7\nALLOWROOTJOBS TRUE\n")
    survivor, other = cluster.followers()
    assert "MAXJOB" in cluster.run("waka quota", env=cluster.via(survivor)).stdout
    cluster.kill_replica(cluster.leader())
    cluster.kill_replica(other)
    with Connection.unix(cluster.via(survivor)["WAKA_SERVER"]).send(hello={}) as connection:
        reply = connection.call(stale=True, policy={"quota": {}})
    assert [(quota.name, quota.hard) for quota in reply.policy.quota.quotas] == [("MAXJOB", 7)]


def test_many_standing_reservations_cause_no_election(start_cluster):
    cluster = start_cluster(nodes=4)
    lines = [f"SRCFG[r{i}] TASKCOUNT=1 USERLIST=u{i} STARTTIME={i % 24}:00 ENDTIME={i % 24}:30\n"
             for i in range(1000)]
    (cluster.cwd / "many.cfg").write_text("".join(lines))
    (cluster.cwd / "none.cfg").write_text("RESERVATIONDEPTH 2\n")
    term = cluster.status()["term"]

    def placed():
        return sum(not each["tasks_short"] for each in cluster.json("waka reservation list"))

    cluster.run("waka config apply many.cfg")
    assert len(cluster.json("waka reservation list")) == 1000
    wait_until(lambda: placed() == 4 * 24, "every node to be reserved in every hour")
    cluster.run("waka config apply --force none.cfg")
    assert cluster.status()["term"] == term


def cpu_ticks(cluster, replica):
    """Of the replica's event loop, and of all its threads."""
    pid = cluster.pid(f"replica-{replica}")
    return [sum(map(int, Path(path).read_text().rpartition(")")[2].split()[11:13]))
            for path in (f"/proc/{pid}/task/{pid}/stat", f"/proc/{pid}/stat")]


def test_a_configuration_is_parsed_off_the_event_loop(start_cluster):
    """Changes that come together are all made, and the entries behind them are applied in order."""
    cluster = start_cluster(nodes=0)
    (cluster.cwd / "large.cfg").write_text("".join(f"USERCFG[u{i}] MAXJOB=4\n"
                                                   for i in range(30_000)))
    before = {replica: cpu_ticks(cluster, replica) for replica in cluster.replicas()}
    first = cluster.json("waka config apply large.cfg")["version"]
    held = {"job": {"submit": {"spec": {}, "script": b"true", "held": True}}}
    with Connection.unix(cluster.via(1)["WAKA_SERVER"]).send(hello={}) as connection:
        for i in range(3):
            for request in {"config": {"change": {"line": f"CLASSCFG[c{i}] MAXJOB=1"}}}, held:
                connection.send(request={"tag": 1, "id": new_id()} | request)
        assert {status_of(connection.receive().reply) for _ in range(6)} == {"OK"}
    cluster.qsub("true", "-h", "-q", "c0")
    cluster.run(f"waka config rollback --force {first + 1}")

    def has_caught_up(replica):
        with Connection.unix(cluster.via(replica)["WAKA_SERVER"]).send(hello={}) as connection:
            return connection.call(stale=True, config={"show": {"number": first + 4}}).HasField(
                "config")

    for replica, (loop_before, all_before) in before.items():
        wait_until(lambda: has_caught_up(replica), "the last version")
        loop_ticks, all_ticks = cpu_ticks(cluster, replica)
        assert loop_ticks - loop_before < (all_ticks - all_before) / 3
        assert len(cluster.jobs("--stale", env=cluster.via(replica))) == 4
    cluster.run("waka cluster verify")


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.parametrize("line", ["USERCFG[u{}] MAXJOB=4", "NODECFG[n{}] MAXJOB=4",
                                  "CLASSCFG[c{}] MAXJOB=4", "QOSCFG[q{}] MAXJOB=4"])
def test_the_largest_configuration_causes_no_election(start_cluster, line):
    cluster = start_cluster()
    text = "".join(line.format(i) + "\n" for i in range(100_000))
    (cluster.cwd / "large.cfg").write_text(text[:text.rindex("\n", 0, (2 << 20) - 100) + 1])
    term = cluster.status()["term"]

    cluster.run("waka config apply large.cfg")
    applied = cluster.json("waka config show")["version"]
    cluster.run("changeparam RESERVATIONDEPTH 3")
    cluster.run(f"waka config rollback {applied}")
    assert cluster.json("waka config show")["version"] == applied + 2
    assert cluster.status()["term"] == term
