"""History, usage, events, the audit trail and the accounting log, through crashes and snapshots."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from signal import SIGINT
from urllib.parse import unquote

import pytest

from harness import wait_until

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")


def accounting_files(cluster, replica):
    return sorted((cluster.directory / f"replica-{replica}/data/accounting").glob("*"))


def accounting(cluster, replica):
    return "".join(path.read_text() for path in accounting_files(cluster, replica))


def records(text):
    """Each as (type, job, values)."""
    parsed = []
    for line in text.splitlines():
        stamp, kind, job, values = line.split(";")
        assert re.fullmatch(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d", stamp)
        parsed.append((kind, job.removesuffix(".local"),
                       dict(value.split("=", 1) for value in values.split())))
    return parsed


def settled_accounting(cluster, line_count):
    """The log, once every replica has the same one, of that many lines."""
    def agreed():
        texts = {accounting(cluster, replica) for replica in cluster.replicas()}
        return len(texts) == 1 and (text := texts.pop()).count("\n") >= line_count and text
    logged = records(wait_until(agreed, "the accounting logs to agree"))
    assert len(logged) == line_count
    return logged


def story(logged, job):
    return "".join(kind for kind, subject, _ in logged if subject == str(job))


def same_everywhere(cluster, command):
    first, *others = (cluster.json(command, env=cluster.via(id)) for id in cluster.replicas())
    assert all(other == first for other in others)
    return first


def kill_all(cluster):
    cluster.kill(*(f"replica-{id}" for id in cluster.replicas()))


def skip_by_snapshot(cluster, late):
    """Has the cluster write so much that the replica, which is down, will need a snapshot."""
    jobs = [cluster.qsub(f"# {number} {'x' * 2**20}\n", "-h") for number in range(24)]
    for replica in set(cluster.replicas()) - {late}:
        folder = cluster.directory / f"replica-{replica}"
        wait_until(lambda: not list(folder.rglob(f"{1:016}-*")), "the log's first file to go")
    # Messages that the leader has queued for the replica may still hold the old entries.
    cluster.kill_replica(cluster.leader())
    return jobs


@contextmanager
def following(cluster, *flags, env=None):
    """Gives a function that returns the events shown so far."""
    path = cluster.cwd / "followed"
    with open(path, "w") as output:
        process = subprocess.Popen(["waka", "events", "--follow", "--json", *flags],
                                   stdout=output, env=cluster.env | (env or {}))
    try:
        yield lambda: [json.loads(line) for line in path.read_text().split("\n")[:-1]]
    finally:
        process.terminate()
        process.wait()


def test_each_way_to_end_is_recorded_after_the_job_has_gone(start_cluster):
    cluster = start_cluster(config="KEEPCOMPLETED 0\n")
    failed = cluster.qsub("sleep 1; exit 3 # secret", "-N", "first", "-A", "chem",
                          "-l", "nodes=2:ppn=2,walltime=90", "-v", "WORD=secret")
    dropped = cluster.qsub("true", "-h")
    stopped = cluster.qsub("sleep 60")
    cluster.run("qdel", dropped)
    cluster.wait_for_state(stopped, "running")
    cluster.run("qrerun", stopped)
    wait_until(lambda: cluster.jobs()[stopped]["attempt"] == 2)
    cluster.run("qdel", stopped)
    array = cluster.qsub("true", "-t", "1-2")
    wait_until(lambda: not cluster.jobs(), "the jobs to leave the queue")

    runs = same_everywhere(cluster, "waka history")
    assert sorted((run["id"], run["attempt"], run["outcome"]) for run in runs) == [
        (failed, 1, "failed"), (dropped, 0, "cancelled"), (stopped, 1, "requeued"),
        (stopped, 2, "cancelled"), (array, 1, "succeeded"), (array, 1, "succeeded")]
    [run] = cluster.json("waka history --account chem")
    assert (run["exit_status"], run["procs"], sorted(run["nodes"])) == (3, 4, ["n1", "n2"])
    assert run["elapsed_s"] == run["ended_s"] - run["started_s"] >= 1
    assert [run["index"] for run in cluster.json("waka", "history", f"{array}[2]")] == [2]
    assert len(cluster.json("waka", "history", array)) == 2
    assert cluster.json("waka history --until -1:00:00") == []
    assert re.search(r"chem +batch +4 .* failed +3  first", cluster.run("waka history").stdout)

    chem, *others = cluster.json("waka usage --by account,group --account chem")
    assert (chem["runs"], chem["proc_s"], others) == (1, 4 * run["elapsed_s"], [])
    assert [(line["user"], line["runs"]) for line in cluster.json("waka usage")] == [
        (run["user"], 5)]

    logged = settled_accounting(cluster, 16)
    assert [story(logged, job) for job in (failed, dropped, stopped, f"{array}[]", f"{array}[1]")
            ] == ["QSE", "QD", "QSRSDE", "Q", "SE"]
    [ended] = [values for kind, job, values in logged if (kind, job) == ("E", str(failed))]
    assert ended.items() >= {
        "account": "chem", "jobname": "first", "Exit_status": "3", "end": str(run["ended_s"]),
        "Resource_List.walltime": "00:01:30", "Resource_List.nodes": "2:ppn=2"}.items()
    assert sorted(ended["exec_host"].split("+")) == ["n1/0-1", "n2/0-1"]
    assert "secret" not in f"{runs} {logged} {cluster.json('waka events')}"


def test_the_accounting_log_has_all_that_was_asked_for(start_cluster):
    cluster = start_cluster(replicas=1, config="NODECFG[n[1-2]] GRES=gpus:2 FEATURES=fast\n"
                                               "NODECFG[GLOBAL] GRES=matlab:4\n")
    cluster.qsub("true", "-l", "nodes=1:ppn=2:gpus=1")
    cluster.qsub("true", "-l", "nodes=n1:gpus=2+1:ppn=2:gpus=1:fast,gres=matlab:3")
    ended = {job: values for kind, job, values in settled_accounting(cluster, 6) if kind == "E"}
    assert ended["1"]["Resource_List.nodes"] == "1:ppn=2:gpus=1"
    assert ended["2"].items() >= {
        "resources_used.gres": "gpus:3+matlab:3",
        "Resource_List.nodes": "n1:ppn=1:gpus=2+1:ppn=2:gpus=1:fast", "Resource_List.ngpus": "3",
        "Resource_List.gres": "matlab:3"}.items()


def test_a_name_cannot_forge_a_record(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    name = "a;E;9 user=ann%\u2028b"
    cluster.wait_for_state(cluster.qsub("true", "-N", name))
    _, _, (_, _, ended) = settled_accounting(cluster, 3)
    assert unquote(ended["jobname"]) == name and ended["user"] != "ann"


def test_crashes_neither_lose_nor_repeat_a_record(cluster):
    jobs = []
    for _ in range(4):
        jobs += [cluster.qsub("true") for _ in range(5)]
        # Just after a write to the file, which the store has most likely not committed yet.
        size = len(accounting(cluster, 1))
        jobs.append(cluster.qsub("true"))
        wait_until(lambda: len(accounting(cluster, 1)) > size)
        kill_all(cluster)
        cluster.restart()
    cluster.wait_for_all()
    logged = settled_accounting(cluster, 3 * len(jobs))
    assert {story(logged, job) for job in jobs} == {"QSE"}
    assert sorted(run["id"] for run in same_everywhere(cluster, "waka history")) == jobs


def test_what_a_snapshot_skipped_is_fetched(cluster):
    cluster.wait_for_state(cluster.qsub("true"))
    late = cluster.followers()[0]
    cluster.kill_replica(late)
    cluster.wait_for_state(cluster.qsub("true"))
    cluster.run("waka nodes offline n2")
    held = skip_by_snapshot(cluster, late)
    cluster.restart()
    wait_until(lambda: "restored a snapshot" in cluster.logs()[f"replica-{late}"])
    cluster.kill_replica(late)
    cluster.restart()
    asked = cluster.run(f"sacct -XnP -j 1,2,{held[0]} -o state", env=cluster.via(late))
    assert asked.stdout.split() == ["COMPLETED", "COMPLETED", "PENDING"]
    cluster.run("qdel", *held)

    settled_accounting(cluster, 6 + 2 * len(held))
    assert "history: has the runs" in cluster.logs()[f"replica-{late}"]
    assert len(same_everywhere(cluster, "waka history")) == 2 + len(held)
    assert [act["kind"] for act in same_everywhere(cluster, "waka audit")] == ["node.offline"]
    assert len(same_everywhere(cluster, "waka events --kind job.submitted")) == 2 + len(held)


def restore(cluster):
    kill_all(cluster)
    folders = [cluster.directory / f"replica-{id}" for id in cluster.replicas()]
    for folder in folders:
        shutil.rmtree(folder / "data")
    restored = cluster.run("waka", "restore", "backup", *folders)
    cluster.restart()
    return restored


def test_a_restore_brings_back_all_that_is_billed_and_audited(cluster):
    cluster.run("waka nodes offline n2")
    cluster.wait_for_state(cluster.qsub("true", "-A", "chem"))
    # So that the history takes several slices.
    for _ in range(5):
        array = cluster.qsub("true", "-t", "1-200", "-l", "nodes=99")
        cluster.run("qdel", "-m", "m" * 1000, f"{array}[]")
    commands = ["waka history", "waka usage", "waka audit", "waka events"]
    before = [cluster.json(command) for command in commands]
    logged = settled_accounting(cluster, 3 + 5 * 202)
    assert cluster.json("waka backup backup")["state_bytes"] > 2 << 20
    assert restore(cluster).stderr == ""

    for command, old in zip(commands, before):
        for replica in cluster.replicas():
            assert cluster.json(command, env=cluster.via(replica))[:len(old)] == old != []
    assert cluster.json("waka audit")[-1]["kind"] == "cluster.restored"
    assert settled_accounting(cluster, len(logged)) == logged
    assert cluster.json("waka", "events", "--after", before[3][0]["position"])


def test_the_history_of_a_survivor_goes_on_unbroken(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.wait_for_state(cluster.qsub("true"))
    first = cluster.json("waka events")[0]["position"]
    cluster.kill_replica(1, SIGINT)
    cluster.run("waka", "recover", cluster.directory / "replica-1", "--confirm", "local")
    cluster.restart()
    assert [act["kind"] for act in cluster.json("waka audit")] == ["cluster.restored"]
    assert cluster.json("waka", "events", "--after", first)
    assert story(settled_accounting(cluster, 3), 1) == "QSE"


def test_a_restored_cluster_goes_on_without_the_history_that_nobody_has(cluster):
    job = cluster.qsub("true", "-h")
    cluster.run("waka backup --without-history backup")
    assert "holds no history" in restore(cluster).stderr
    cluster.run("qdel", job)
    assert story(settled_accounting(cluster, 1), job) == "D"
    assert [run["id"] for run in same_everywhere(cluster, "waka history")] == [job]
    assert any("no replica has the runs" in log for log in cluster.logs().values())


def test_a_file_that_is_moved_away_is_begun_again(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.qsub("true", "-h")
    settled_accounting(cluster, 1)
    accounting_files(cluster, 1)[0].unlink()
    job = cluster.qsub("true", "-h")
    assert story(settled_accounting(cluster, 1), job) == "Q"


@pytest.mark.parametrize("door", ["replicas", "agent"])
def test_a_follower_misses_and_repeats_nothing_across_failovers(cluster, door):
    env = {"WAKA_SERVER": str(cluster.directory / "agent-n1/waka.sock")} if door == "agent" else {}
    with following(cluster, "--since", "-1:00:00", env=env) as shown:
        wait_until(shown, "the first events")
        for lose in (lambda: cluster.kill_replica(cluster.leader()), lambda: kill_all(cluster),
                     lambda: cluster.kill("agent-n1", "replica-1")):
            cluster.qsub("true", "-t", "1-3")
            lose()
            cluster.restart()
        wait_until(lambda: not cluster.json("waka jobs"), "the jobs to end")
        events = cluster.json("waka events", env=env)
        wait_until(lambda: len(shown()) >= len(events), "the follower to catch up")
        assert shown()[:len(events)] == events
    assert sum(event["kind"] == "job.completed" for event in events) == 9


def test_long_listings_are_paged_and_resume_at_any_event(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    count = 240  # Their runs and their events each need two pages.
    jobs = [cluster.qsub("true", "-h", "-N", "n" * 200, "-A", "a" * 60) for _ in range(count)]
    for first in range(0, count, 10):
        cluster.run("qdel", "-m", "m" * 1000, *jobs[first:first + 10])
    assert sorted(run["id"] for run in cluster.json("waka history")) == jobs
    events = cluster.json("waka events")
    assert len({event["position"] for event in events}) == len(events) > 2 * count
    for place in (0, 1, count, len(events) - 2, len(events) - 1):
        resumed = cluster.json("waka", "events", "--after", events[place]["position"])
        assert resumed == events[place + 1:]


@needs_root
def test_administrative_acts_are_audited_for_administrators_only(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="DEFERTIME 60\n")
    theirs = cluster.qsub("true", "-h", **NOBODY)
    cluster.run("qdel", cluster.qsub("true", "-h"))
    cluster.run("qdel", theirs)
    cluster.run("waka nodes offline n1")
    acts = cluster.json("waka audit")
    assert [(act["kind"], act["subject"], act["actor"]) for act in acts] == [
        ("config.applied", "1", "root"), ("job.completed", str(theirs), "root"),
        ("node.offline", "n1", "root")]
    assert all(act["host"] and abs(act["time_s"] - time.time()) < 60 for act in acts)

    assert "needs ADMIN3" in cluster.run("waka audit", status=1, **NOBODY).stderr
    seen = {event["kind"]: event for event in cluster.json("waka events", **NOBODY)}
    assert seen["node.offline"]["actor"] is None and "config.applied" not in seen


def test_each_kind_is_kept_for_its_own_time(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.wait_for_state(cluster.qsub("true"))
    settled_accounting(cluster, 3)
    first = cluster.json("waka events")[0]["position"]

    cluster.run("changeparam --force EVENTKEEPTIME 1")
    wait_until(lambda: not cluster.json("waka events"))
    assert "no longer kept" in cluster.run("waka", "events", "--after", first, status=1).stderr
    assert cluster.json("waka history") and cluster.json("waka audit")
    cluster.run("changeparam --force HISTORYKEEPTIME 1")
    wait_until(lambda: not cluster.json("waka history"))
    assert accounting_files(cluster, 1)
    cluster.run("changeparam --force ACCOUNTINGKEEPTIME 1")
    wait_until(lambda: not accounting_files(cluster, 1))
    cluster.run("changeparam --force AUDITKEEPTIME 1")
    wait_until(lambda: not cluster.json("waka audit"))


def test_mistakes_are_named(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    for command, status, words in [
            ("waka history --since soon", 2, "--since"), ("waka history seven", 2, "not a job id"),
            ("waka usage --by colour", 2, "not user, group, account"),
            ("waka usage --since now --until -60", 2, "before --since"),
            ("waka events --after 7", 2, "position"), ("waka events -f --until now", 2, "no end"),
            ("waka events --after 999999.0", 1, "has not reached")]:
        assert words in cluster.run(command, status=status).stderr
