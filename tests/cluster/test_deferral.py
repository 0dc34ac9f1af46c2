"""A job that a real agent cannot start is deferred, and in the end held."""

from harness import wait_until


def test_failed_starts_defer_a_job_and_then_hold_it(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, procs=1, config="DEFERTIME 3600\nDEFERCOUNT 2\n")
    # No node knows this user, so every start fails before the script begins.
    token = cluster.json("waka", "token", cluster.directory, "no-such-user", "--groups", "staff")
    address = cluster.status()["replicas"][0]["address"]
    job = cluster.qsub("true", env={"WAKA_TOKEN": token["token"], "WAKA_SERVER": address})

    def wait_for(*phrases):
        wait_until(lambda: all(map(cluster.run("checkjob", job).stdout.__contains__, phrases)),
                   f"checkjob to say {phrases}")

    wait_for("State: Deferred", "StartCount: 1", "deferred until", "no-such-user is not known")
    assert cluster.wait_for_state(cluster.qsub("true"))["exit_status"] == 0

    # A release ends the first deferral, and the clock ends the second.
    cluster.run("changeparam DEFERTIME 1")
    cluster.run("releasehold", "-a", job)
    wait_for("State: BatchHold", "StartCount: 3", "DEFERCOUNT")
