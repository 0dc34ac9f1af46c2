"""Backups, restores, and recovery from one survivor, under jobs that go on running."""

import hashlib
import os
import shutil
import subprocess
import time
from signal import SIGCONT, SIGINT, SIGSTOP, SIGTERM

import pytest

from harness import is_running, wait_until
from harness.clocks import YEAR_S, Clocks
from harness.ports import free_address
from harness.protocol import schema

# Notes each start, and runs until the test lets it end.
JOB = ("cd $PBS_O_WORKDIR; echo $PBS_JOBID >> starts\n"
       "until [ -e end ] || [ -e end-$PBS_JOBNAME ]; do sleep 0.1; done\n")


def folders(cluster):
    return [cluster.directory / f"replica-{replica}" for replica in cluster.replicas()]


def starts(cluster):
    path = cluster.cwd / "starts"
    return sorted(line.split(".")[0] for line in path.read_text().split()) if path.exists() else []


def start_job(cluster, *flags):
    job = cluster.qsub(JOB, *flags)
    wait_until(lambda: str(job) in starts(cluster), f"job {job} to start")
    return job


def end_job(cluster, job):
    (cluster.cwd / f"end-{cluster.jobs()[job]['name']}").touch()
    cluster.wait_for_state(job)
    wait_until(lambda: not list(cluster.directory.glob(f"agent-*/spool/{job}.*")),
               "the agent to forget it")


def lose_replicas(cluster):
    cluster.kill(*(folder.name for folder in folders(cluster)))
    for folder in folders(cluster):
        (folder / "data").rename(folder / f"lost-{len(list(folder.glob('lost-*')))}")


def restore(cluster, *options):
    lose_replicas(cluster)
    printed = cluster.run("waka", "restore", "backup", *folders(cluster), *options).stdout
    cluster.restart()
    return printed


def heard_from_all(cluster):
    def report():
        status = cluster.json("waka recovery status")
        return not status["awaited"] and status
    return wait_until(report, "every node's inventory")


def start_alone(cluster, replica):
    """`waka local up` would start the others too."""
    folder = cluster.directory / f"replica-{replica}"
    with open(folder / "log", "a") as log:
        process = subprocess.Popen(["wakad", folder], env=cluster.env, stdout=log, stderr=log,
                                   executable=cluster.prefix / "bin" / "wakad")
    (folder / "pid").write_text(f"{process.pid}\n")
    return process


def tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*")
            if path.is_file() and path.name != "lock.mdb"}


def test_a_restore_adopts_what_runs_and_repeats_nothing(cluster):
    steady = start_job(cluster, "-N", "steady", "-l", "nodes=n1:ppn=1")
    brief = start_job(cluster, "-N", "brief", "-l", "nodes=n2:ppn=4")
    next_up = cluster.qsub(JOB, "-N", "next", "-l", "nodes=n2:ppn=2")
    held = cluster.qsub(JOB, "-h", "-l", "nodes=1:ppn=1")
    cluster.run("waka backup backup")
    assert (cluster.cwd / "backup").stat().st_mode & 0o777 == 0o600

    end_job(cluster, brief)
    wait_until(lambda: str(next_up) in starts(cluster), "the next job to start")
    unknown = start_job(cluster, "-N", "unknown", "-l", "nodes=n1:ppn=3+n2:ppn=2")
    cluster.kill_agent("n1")
    assert "the next is 105" in restore(cluster, "--gap", 100)

    report = heard_from_all(cluster)
    assert (report["held"], report["adopted"], report["finished"]) == (True, 2, 1)
    assert {job: record["state"] for job, record in cluster.jobs().items()} == {
        steady: "running", brief: "completed", next_up: "running", held: "held", unknown: "running"}
    assert cluster.jobs()[unknown]["name"] == "unknown"
    cluster.run("waka cluster verify")

    # Every processor is still taken, so the new job must wait for one even after the release.
    new = cluster.qsub(JOB, "-N", "new")
    assert new == 105
    cluster.run("waka recovery release")
    assert cluster.json("waka recovery status")["held"] is False
    assert "waits for resources" in cluster.run("waka", "why", new).stdout
    end_job(cluster, unknown)
    assert cluster.jobs()[unknown]["exit_status"] == 0
    wait_until(lambda: str(new) in starts(cluster), "the new job to start")
    assert starts(cluster) == sorted(map(str, (steady, brief, next_up, unknown, new)))
    assert "unknown" in cluster.run("waka history").stdout


@pytest.mark.parametrize("late", ["n1", "n2"])
def test_a_restore_keeps_a_jobs_part_on_its_other_node(start_cluster, late):
    cluster = start_cluster(replicas=1)
    cluster.run("waka backup backup")
    job = cluster.qsub("waka-rsh n2 'echo $TMPDIR > folder; sleep 600 <&- >&- 2>&- & echo $! > pid'"
                       f"; {JOB}", "-d", cluster.cwd, "-l", "nodes=n1+n2")
    wait_until(lambda: starts(cluster))
    cluster.signal(f"agent-{late}", SIGSTOP)
    lose_replicas(cluster)
    cluster.run("waka", "restore", "backup", *folders(cluster))
    replica = start_alone(cluster, 1)
    wait_until(lambda: cluster.jobs(), "the job to be adopted")
    cluster.signal(f"agent-{late}", SIGCONT)
    assert heard_from_all(cluster)["adopted"] == 1

    folder, pid = ((cluster.cwd / name).read_text() for name in ("folder", "pid"))
    assert cluster.run(f"waka-rsh -j {job} n2 printenv TMPDIR").stdout == folder
    assert is_running(int(pid))
    end_job(cluster, job)
    assert cluster.jobs()[job]["outcome"] == "succeeded" and not is_running(int(pid))
    replica.terminate()
    replica.wait(30)


def runs_of(cluster):
    return sorted((run["id"], run["outcome"], run["exit_status"])
                  for run in cluster.json("waka history"))


@pytest.mark.parametrize("skew_s", [0, 2 * YEAR_S], ids=["right clocks", "wrong clocks"])
def test_a_restore_runs_nothing_twice_that_a_node_remembers(start_cluster, scratch, skew_s):
    clocks = Clocks(scratch / "clocks", ["agent-n1", "agent-n2"])
    clocks.set("agent-n1", -skew_s)
    clocks.set("agent-n2", skew_s)
    cluster = start_cluster(replicas=1, config="KEEPCOMPLETED 0\n", env=clocks.env())
    brief = JOB.splitlines(keepends=True)[0]
    cluster.qsub(brief)
    wait_until(lambda: not cluster.jobs(), "the first job to leave the queue")
    good = cluster.qsub(brief, "-h")
    bad = cluster.qsub(brief + "exit 3", "-h")
    array = cluster.qsub(brief, "-h", "-t", "1-300")
    cancelled = cluster.qsub(JOB, "-h")
    after = cluster.qsub(brief, "-h", "-W", f"depend=afterok:{good}")
    cluster.run("waka backup backup")

    cluster.run("qrls", good, bad, cancelled)
    wait_until(lambda: str(cancelled) in starts(cluster), "the job to start")
    cluster.run("qdel", cancelled)
    cluster.run("qrls", f"{array}[]")
    cluster.qsub(brief)
    cluster.qsub(brief, "-t", "1-3")
    wait_until(lambda: len(runs_of(cluster)) == 308, "the jobs to end", 60)
    wait_until(lambda: not list(cluster.directory.glob("agent-*/spool/*.run")), "the agents")
    started, ran = starts(cluster), runs_of(cluster)
    cluster.kill_agent("n1")
    with open(cluster.directory / "agent-n1/spool/finished", "ab") as journal:
        journal.write(b"\0\0\1\0what a crash left")
    restore(cluster)

    report = heard_from_all(cluster)
    assert runs_of(cluster) == ran and report["finished"] == 307
    assert all(abs(run["ended_s"] - time.time()) < 600 and run["elapsed_s"] < 60
               for run in cluster.json("waka history"))
    cluster.run("qrls", after)
    cluster.run("waka recovery release")
    wait_until(lambda: not cluster.json("waka jobs"), "every job to end")
    assert starts(cluster) == sorted([*started, str(after)])
    cluster.run("waka cluster verify")


def test_a_node_remembers_two_files_of_runs_and_no_more(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    jobs = [cluster.qsub(JOB, "-h", "-N", name) for name in ("oldest", "older", "newest")]
    cluster.run("waka backup backup")
    for job in jobs:
        cluster.kill_agent("n1")
        with open(cluster.directory / "agent-n1/spool/finished", "ab") as journal:
            journal.write((32 << 20).to_bytes(4, "big"))
            journal.truncate(journal.tell() + (32 << 20))
        cluster.restart()
        cluster.run("qrls", job)
        end_job(cluster, job)
    restore(cluster)
    heard_from_all(cluster)
    assert [job["state"] for job in cluster.jobs().values()] == ["held", "completed", "completed"]


def test_a_run_that_no_node_remembers_is_held(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    job = start_job(cluster)
    cluster.run("waka backup backup")
    end_job(cluster, job)
    (cluster.directory / "agent-n1/spool/finished").unlink(missing_ok=True)
    restore(cluster)
    assert heard_from_all(cluster)["vanished"] == 1
    assert cluster.jobs()[job]["state"] == "held"


def test_the_queue_is_held_until_every_node_is_heard_or_given_up(start_cluster):
    cluster = start_cluster(replicas=1)
    cluster.run("waka backup backup")
    cluster.kill_agent("n2")
    away = cluster.directory.parent / "agent-n2"
    (cluster.directory / "agent-n2").rename(away)
    restore(cluster)
    job = cluster.qsub("true")
    assert job == 1000001
    wait_until(lambda: cluster.json("waka recovery status")["awaited"] == ["n2"], "n1's inventory")
    assert "n2 has not yet said" in cluster.run("waka recovery release", status=1).stderr
    assert "Nodes not yet heard from:   1: n2" in cluster.run("waka recovery status").stdout
    assert "awaits `waka recovery release`" in cluster.run("waka", "why", job).stdout
    assert "Warning: no job starts" in cluster.run("waka cluster status").stdout

    assert "n2 is given up" in cluster.run("waka recovery release --force").stderr
    cluster.wait_for_state(job)
    assert "not held" in cluster.run("waka recovery release", status=1).stderr


def test_members_of_arrays_and_suspended_jobs_are_adopted(start_cluster):
    cluster = start_cluster(replicas=1)
    known = cluster.qsub(JOB, "-h", "-t", "1-3%2")
    waiting = cluster.qsub("true", "-W", f"depend=afterokarray:{known}[]")
    cluster.run("waka backup backup")
    cluster.run("qrls", f"{known}[]")
    unknown = cluster.qsub(JOB, "-t", "1-5")
    paused = start_job(cluster)
    wait_until(lambda: len(starts(cluster)) == 8, "every processor to be busy")
    cluster.run("mjobctl", "-s", paused)
    held_run = schema().node__pb2.HeldRun
    wait_until(lambda: any(held_run.FromString(path.read_bytes()).suspended for path in
                           cluster.directory.glob(f"agent-*/spool/{paused}.1.held")),
               "the agent to suspend it")
    restore(cluster)

    assert heard_from_all(cluster)["adopted"] == 8
    assert "job_state = S" in cluster.run("qstat", "-f", paused).stdout
    cluster.run("qrls", f"{known}[]")
    cluster.run("waka recovery release")
    (cluster.cwd / "end").touch()
    wait_until(lambda: not cluster.json("waka jobs"), "every job to end")
    assert "exit_status = 0" in cluster.run("qstat", "-f", waiting).stdout
    assert starts(cluster) == ([f"{known}[{index}]" for index in (1, 2, 3)] +
                               [f"{unknown}[{index}]" for index in range(1, 6)] + [str(paused)])


def test_a_large_backup_is_restored_under_a_new_authority(start_cluster):
    old = start_cluster(replicas=1, nodes=0)
    scripts = [f"# {os.urandom(1 << 20).hex()}\necho {number}\n" for number in range(3)]
    for script in scripts:
        old.qsub(script, "-h")
    assert old.json("waka backup backup")["state_bytes"] > 6 << 20
    new = start_cluster(replicas=3, nodes=1)
    shutil.copy(old.cwd / "backup", new.cwd)
    restore(new)
    heard_from_all(new)
    new.run("waka cluster verify")
    new.run("waka recovery release")
    new.run("qrls 1 2 3")
    new.wait_for_all()
    assert [(old.cwd / f"STDIN.o{job}").read_text() for job in (1, 2, 3)] == ["0\n", "1\n", "2\n"]


def test_one_backup_can_be_restored_twice(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("waka backup backup")
    job = start_job(cluster)
    restore(cluster)
    first = heard_from_all(cluster)["incarnation"]
    wait_until(lambda: (cluster.directory / "agent-n1/spool/incarnation").exists(), "its orders")
    wait_until(lambda: time.time() >= first + 1, "the clock, which numbers incarnations, to move")
    restore(cluster)
    assert heard_from_all(cluster)["incarnation"] > first
    assert cluster.jobs()[job]["state"] == "running"


def test_a_replica_from_before_the_restore_is_shut_out(cluster):
    cluster.run("waka backup backup")
    cluster.qsub("true", "-h", "-N", "forgotten")
    restore(cluster)
    cluster.kill_replica(3, SIGINT)
    shutil.rmtree(cluster.directory / "replica-3/data")
    (cluster.directory / "replica-3/lost-0").rename(cluster.directory / "replica-3/data")
    ghost = start_alone(cluster, 3)
    try:
        wait_until(lambda: "from after a restore or recovery" in cluster.logs()["replica-3"],
                   "the old replica to be told")
        job = cluster.qsub("true", "-h", env=cluster.via(1))
        assert list(cluster.jobs(env=cluster.via(2))) == [job]
        assert cluster.status(env=cluster.via(1))["replicas"][2]["role"] == "unreachable"
    finally:
        ghost.send_signal(SIGINT)
        ghost.wait()


def test_recovery_from_one_survivor(cluster):
    early = start_job(cluster, "-N", "early")
    survivor, other = cluster.followers()
    last = cluster.leader()
    folder = cluster.directory / f"replica-{survivor}"
    assert "another process is using it" in cluster.run("waka", "recover", folder, status=1).stderr
    wait_until(lambda: cluster.jobs("--stale", env=cluster.via(survivor)), "the job to be applied")
    cluster.kill_replica(survivor, SIGTERM)
    late = start_job(cluster, "-N", "late")

    cluster.kill_replica(other)
    refusal = cluster.run("waka", "recover", folder, "--confirm", "local", status=1).stderr
    assert f"replica {last} still answers" in refusal
    cluster.kill_replica(last)
    assert "--confirm local" in cluster.run("waka", "recover", folder, status=1).stderr
    assert not (folder / "data/seed").exists()

    cluster.run("waka", "recover", folder, "--confirm", "local")
    for _ in range(2):
        process = start_alone(cluster, survivor)
        try:
            assert heard_from_all(cluster)["adopted"] >= 1
            assert [replica["id"] for replica in cluster.status()["replicas"]] == [survivor]
            assert {job["state"] for job in cluster.jobs().values()} == {"running"}
        finally:
            process.terminate()
            assert process.wait() == 0
    assert starts(cluster) == [str(early), str(late)]


def test_a_survivor_grows_back_to_three(cluster):
    job = cluster.qsub("true", "-h")
    survivor = cluster.leader()
    for replica in cluster.followers():
        cluster.kill_replica(replica)
    cluster.kill_replica(survivor, SIGINT)
    cluster.run("waka", "recover", cluster.directory / f"replica-{survivor}", "--confirm", "local")
    addresses = [free_address(), free_address()]
    for address in addresses:
        cluster.run("waka", "certify", cluster.directory, "--replica", address)
    for replica in {1, 2, 3} - {survivor}:
        shutil.rmtree(cluster.directory / f"replica-{replica}")
    cluster.restart()
    for address in addresses:
        cluster.run("waka", "cluster", "add", address)
    cluster.run("waka cluster verify")

    cluster.kill_replica(survivor)
    heard_from_all(cluster)
    cluster.run("waka recovery release")
    cluster.run("qrls", job)
    assert cluster.wait_for_state(job)["exit_status"] == 0


def with_new_checksum(data):
    return data[:-32] + hashlib.sha256(data[:-32]).digest()


@pytest.mark.parametrize("spoil, complaint", [
    (lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:], "checksum is wrong"),
    (lambda data: data[:len(data) // 2], "cut short"),
    (lambda data: b"", "not a Waka backup"),
    (lambda data: data.replace(b"waka-backup 2", b"waka-backup 3"), "format 3, newer"),
    (lambda data: with_new_checksum(data.replace(b"local", b"focal")), "snapshot is damaged"),
    (lambda data: with_new_checksum(data.replace(b"history\n", b"history\n\x77")),
     "history is damaged"),
], ids=["flipped", "short", "empty", "newer", "inside", "history"])
def test_a_bad_backup_is_refused_by_name(start_cluster, spoil, complaint):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.run("waka backup backup")
    cluster.run("waka backup --check backup")
    (cluster.cwd / "spoilt").write_bytes(spoil((cluster.cwd / "backup").read_bytes()))
    cluster.run("waka init new --replicas 127.0.0.1:1")
    before = tree(cluster.cwd)
    refusal = cluster.run("waka restore spoilt new/replica-1", status=1).stderr
    assert "spoilt" in refusal and complaint in refusal
    assert tree(cluster.cwd) == before


def test_a_backup_replaces_only_a_backup_and_is_never_named_dash(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    assert "pipe" in cluster.run("waka backup -", status=2).stderr
    assert not (cluster.cwd / "-").exists()
    key = cluster.cwd / "key.pem"
    key.write_text("a key")
    assert "not replaced" in cluster.run("waka backup key.pem", status=1).stderr
    assert key.read_text() == "a key"
    (cluster.cwd / "backup").touch()
    cluster.run("waka backup backup")
    cluster.run("waka backup backup")


def test_a_restore_replaces_nothing_and_needs_every_folder(cluster):
    cluster.run("waka backup backup")
    assert "is not empty" in cluster.run("waka", "restore", "backup", *folders(cluster),
                                         status=1).stderr
    assert "also lists replica 2" in cluster.run("waka", "restore", "backup", folders(cluster)[0],
                                                 status=1).stderr


def test_a_backup_needs_admin1_and_with_stale_no_quorum(cluster):
    token = cluster.run("waka", "token", cluster.directory, "ann", "--groups", "staff").stdout
    addresses = ",".join(replica["address"] for replica in cluster.status()["replicas"])
    as_ann = {"WAKA_TOKEN": token.strip(), "WAKA_SERVER": addresses}
    assert "needs ADMIN1" in cluster.run("waka backup backup", env=as_ann, status=1).stderr
    assert not list(cluster.cwd.glob("backup*"))
    cluster.kill("replica-1", "replica-2")
    cluster.run("waka backup --stale backup")
    cluster.run("waka backup --check backup")


def test_a_data_directory_that_is_not_this_replicas_is_refused_untouched(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    folder = cluster.directory / "replica-1"
    refusal = cluster.run("wakad", folder, status=1).stderr
    assert f"{folder}/data: another process is using it" in refusal
    cluster.kill_replica(1, SIGTERM)

    cluster.run("waka init other --replicas 127.0.0.1:1")
    other = cluster.cwd / "other/replica-1"
    shutil.copytree(folder / "data", other / "data")
    before = tree(other)
    for command in (["wakad", other], ["waka", "recover", other, "--confirm", "local"]):
        assert f"{other}/data: it belongs to another cluster" in cluster.run(*command,
                                                                             status=1).stderr
    assert tree(other) == before

    file = folder / "data/data.mdb"
    assert b"format2" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"format2", b"format9"))
    before = tree(folder / "data")
    for command in (["wakad", folder], ["waka", "recover", folder, "--confirm", "local"]):
        assert "format 9, newer" in cluster.run(*command, status=1).stderr
    assert tree(folder / "data") == before


def test_a_restore_under_a_wrong_clock_does_not_spoil_the_next(start_cluster, scratch):
    clocks = Clocks(scratch / "clocks", ["admin"])
    clocks.set("admin", 2 * YEAR_S)
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("waka backup backup")
    for env in clocks.env("admin"), {}:
        lose_replicas(cluster)
        cluster.run("waka", "restore", "backup", *folders(cluster), env=env)
        cluster.restart()
        heard_from_all(cluster)
        cluster.run("waka recovery release")
        assert cluster.wait_for_state(cluster.qsub("true"))["exit_status"] == 0
