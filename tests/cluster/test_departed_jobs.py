"""Dependencies on jobs that have left the queue, and mail that outlives the leader."""

import shutil

from harness import wait_until


def wait_until_empty(cluster):
    wait_until(lambda: not cluster.jobs(), "every job to leave the queue")


def runs_after(cluster, dependency):
    job = cluster.qsub("true", "-W", f"depend={dependency}")
    [run] = wait_until(lambda: cluster.json("waka", "history", job), f"job {job} to end")
    assert run["outcome"] == "succeeded" or "can never be met" in run["note"]
    return run["outcome"] == "succeeded"


def test_history_answers_for_a_job_that_has_left_the_queue(start_cluster):
    cluster = start_cluster(config="KEEPCOMPLETED 0\n")
    good, bad, dropped = cluster.qsub("true"), cluster.qsub("false"), cluster.qsub("true", "-h")
    mixed = cluster.qsub("[ $PBS_ARRAYID != 2 ]", "-h", "-t", "1-4")
    whole = cluster.qsub("true", "-t", "1-2")
    cluster.run("qdel", dropped, f"{mixed}[4]")
    cluster.run("qrls", f"{mixed}[]")
    wait_until_empty(cluster)
    cluster.kill_replica(cluster.leader())
    answers = {
        f"afterok:{good}": True, f"afternotok:{good}": False, f"after:{good}": True,
        f"afterok:{bad}": False, f"afternotok:{bad}": True, f"afterok:{good}:{bad}": False,
        f"after:{dropped}": False, f"afternotok:{dropped}": True,
        f"afterokarray:{whole}[]": True, f"afterokarray:{mixed}[]": False,
        f"afternotokarray:{mixed}[]": True, f"afterokarray:{mixed}[][2]": True,
        f"afterokarray:{mixed}[][3]": False, f"afterok:{mixed}[1]": True,
        f"afterok:{mixed}[2]": False, f"afternotok:{mixed}[4]": True}
    assert {each: runs_after(cluster, each) for each in answers} == answers


def test_restored_history_answers_too_until_it_is_dropped(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="KEEPCOMPLETED 0\n")
    job = cluster.qsub("true")
    wait_until_empty(cluster)
    cluster.run("waka backup backup")
    cluster.kill_replica(1)
    shutil.rmtree(cluster.directory / "replica-1/data")
    cluster.run("waka", "restore", "backup", cluster.directory / "replica-1")
    cluster.restart()
    wait_until(lambda: not cluster.run("waka recovery release", status=None).returncode)
    assert runs_after(cluster, f"afterok:{job}")

    cluster.run("changeparam --force HISTORYKEEPTIME 1")
    wait_until(lambda: "no longer known" in cluster.run(
        f"qsub -h -W depend=afterok:{job}", stdin="true", status=None).stderr, "the run to go")


def test_mail_that_waits_outlives_the_leader(shell, start_cluster):
    program = shell.cwd / "sendmail"
    program.write_text(f"""#!/bin/sh
cd {shell.cwd}; touch tried
has_parent() {{ grep -qx "PPid:.$PPID" /proc/$$/status; }}
until [ -e go ]; do has_parent || exit 1; sleep 0.1; done
has_parent && grep Subject >> box
""")
    program.chmod(0o755)
    cluster = start_cluster(config=f"MAILPROGRAM {program}\n")
    jobs = [cluster.qsub("true", "-m", "e") for _ in range(5)]
    cluster.wait_for_all()
    wait_until((shell.cwd / "tried").exists, "the mail program to run")
    cluster.kill_replica(cluster.leader())
    cluster.leader()
    (shell.cwd / "go").touch()

    def sent():
        box = shell.cwd / "box"
        return sorted(box.read_text().splitlines()) if box.exists() else []
    expected = [f"Subject: PBS JOB {job}.local has ended" for job in jobs]
    wait_until(lambda: len(sent()) >= len(jobs), "every message", 15)
    assert sent() == expected

    # Once it has been recorded as sent, another leader does not repeat it.
    cluster.restart()
    cluster.wait_for_state(cluster.qsub("sleep 1"))
    cluster.run("waka", "cluster", "transfer", cluster.followers()[0])
    last = cluster.qsub("true", "-m", "e")
    wait_until(lambda: len(sent()) > len(jobs), "one more message")
    assert sent() == [*expected, f"Subject: PBS JOB {last}.local has ended"]
