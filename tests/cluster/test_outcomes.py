"""Only a script that ends by itself with 0 has succeeded, however it takes a signal to stop."""

from harness import wait_until

OBEDIENT = "trap 'exit 0' TERM; touch $PBS_O_WORKDIR/up-$PBS_JOBID; sleep 60 & wait\n"


def wait_until_up(cluster, count):
    wait_until(lambda: len(list(cluster.cwd.glob("up-*"))) == count, "the scripts to begin")


def test_a_cancelled_script_that_exits_0_has_not_succeeded(shell, start_cluster):
    box = shell.cwd / "box"
    program = shell.cwd / "sendmail"
    program.write_text(f"#!/bin/sh\ncat >> {box}\n")
    program.chmod(0o755)
    cluster = start_cluster(replicas=1, nodes=1, config=f"MAILPROGRAM {program}\n")
    job = cluster.qsub(OBEDIENT, "-m", "f")
    array = cluster.qsub(OBEDIENT, "-t", "1-2")
    expected = {job: "cancelled", array: "cancelled"}
    for condition, outcome in [(f"afterok:{job}", "cancelled"), (f"afternotok:{job}", "succeeded"),
                               (f"afterokarray:{array}[][1]", "cancelled"),
                               (f"afternotokarray:{array}[]", "succeeded")]:
        expected[cluster.qsub("true", "-W", f"depend={condition}")] = outcome
    wait_until_up(cluster, 3)
    cluster.run("qdel", job, f"{array}[]")

    assert "cancelled by" in cluster.run("waka", "wait", job, status=1).stderr
    jobs = cluster.wait_for_all()
    assert {id: record["outcome"] for id, record in jobs.items()} == expected
    assert jobs[job]["exit_status"] == 271
    assert {run["id"]: run["outcome"] for run in cluster.json("waka history")} == expected
    wait_until(lambda: box.exists() and "Outcome: cancelled" in box.read_text(), "the mail")
    assert "was aborted" in box.read_text()


def test_each_way_to_end_has_its_outcome(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="""
        PREEMPTPOLICY CANCEL
        QOSWEIGHT 1
        QOSCFG[low] QFLAGS=PREEMPTEE
        QOSCFG[high] QFLAGS=PREEMPTOR PRIORITY=1000
        USERCFG[DEFAULT] QLIST=low,high
        """)
    expected = {cluster.qsub(OBEDIENT, "-l", "qos=low,nodes=1:ppn=4"): "preempted"}
    wait_until_up(cluster, 1)
    hog = f"{OBEDIENT.split(';')[0]}; x=$(head -c 60000000 /dev/zero | tr '\\0' x); sleep 60\n"
    for script, request, outcome in [("true", "qos=high", "succeeded"),
                                     ("exit 3", "qos=high", "failed"),
                                     ("kill -TERM $$", "qos=high", "failed"),
                                     (OBEDIENT, "qos=high,walltime=1", "timeout"),
                                     (hog, "qos=high,mem=20mb", "out_of_memory")]:
        expected[cluster.qsub(script, "-l", request)] = outcome
    jobs = cluster.wait_for_all()
    assert {id: record["outcome"] for id, record in jobs.items()} == expected
    assert {run["id"]: run["outcome"] for run in cluster.json("waka history")} == expected
    assert [record["exit_status"] == 0 for record in jobs.values()] == [
        outcome == "succeeded" for outcome in expected.values()]
    for table in ("waka history", "waka jobs --all"):
        assert all(outcome in cluster.run(table).stdout for outcome in expected.values())


def test_a_job_that_is_stopped_for_a_lost_node_has_not_succeeded(start_cluster):
    cluster = start_cluster(replicas=1, config="NODELOSTTIME 3\n")
    job = cluster.qsub(OBEDIENT, "-r", "n", "-l", "nodes=n1+n2")
    wait_until_up(cluster, 1)
    cluster.kill_agent("n2")
    wait_until(lambda: cluster.run("waka nodes dead n2", status=None).returncode == 0)
    cluster.run("waka", "wait", job, status=1)
    assert cluster.jobs()[job]["outcome"] == "node_lost"


def test_waiting_for_all_of_ones_own_jobs(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("waka wait all")
    job = cluster.qsub("sleep 1")
    cluster.run("waka wait")
    assert cluster.jobs()[job]["outcome"] == "succeeded"


def test_the_error_file_has_the_last_reason_to_stop(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config="JOBKILLDELAY 60\n")
    script = "cd $PBS_O_WORKDIR; trap 'touch told' TERM; touch up-1; while :; do sleep 0.1; done"
    job = cluster.qsub(script, "-e", "errors")
    wait_until_up(cluster, 1)
    cluster.run("qrerun", job)
    wait_until((cluster.cwd / "told").exists, "the first signal")
    cluster.run("qdel", job)
    cluster.run("qsig", "-s", "KILL", job)
    assert cluster.wait_for_state(job)["outcome"] == "cancelled"
    assert (cluster.cwd / "errors").read_text().endswith("it was cancelled\n")
