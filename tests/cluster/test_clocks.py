"""Wall clocks that are wrong: on one replica, on all of them, and on a user's host."""

import re
import signal
import time
import urllib.request

import pytest

from harness import wait_until
from harness.clocks import DAY_S, YEAR_S, Clocks

REPLICAS = ["replica-1", "replica-2", "replica-3"]


@pytest.fixture
def clocks(scratch):
    return Clocks(scratch / "clocks", REPLICAS + ["agent-n1", "user"])


def is_present(time_s):
    return abs(time_s - time.time()) < 120


def submit_held(cluster, **options):
    job = cluster.qsub("true", "-h", **options)
    return cluster.jobs()[job]


def skews(cluster):
    return {each["id"]: each.get("clock_skew_s") for each in cluster.status()["replicas"]}


def metrics(cluster, replica):
    settings = (cluster.directory / f"replica-{replica}/wakad.conf").read_text()
    address = re.search(r"^http=(.*)$", settings, re.M)[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return direct.open(f"http://{address}/metrics").read().decode()


def accounting(cluster, replica):
    folder = cluster.directory / f"replica-{replica}/data/accounting"
    return "".join(path.read_text() for path in sorted(folder.glob("*")))


def restart_with(cluster, clocks, offset_s):
    names = [f"replica-{replica}" for replica in cluster.replicas()]
    cluster.kill(*names)
    for name in names:
        clocks.set(name, offset_s)
    cluster.restart(env=clocks.env())


def test_a_leader_whose_clock_jumps_hands_over_and_says_so(start_cluster, clocks):
    cluster = start_cluster(nodes=1, env=clocks.env())
    wrong = cluster.leader()
    for offset_s in DAY_S, DAY_S + 660, -YEAR_S:
        clocks.set(f"replica-{wrong}", offset_s)
        assert is_present(submit_held(cluster, env=cluster.via(wrong))["submitted_s"])
        assert abs(skews(cluster)[wrong] - offset_s) < 5
    wait_until(lambda: cluster.leader() != wrong, "another leader")

    assert re.search(rf"Warning: the clock of replica {wrong} is 36[45]:\S+ behind .* not lead",
                     cluster.run("waka cluster status").stdout)
    assert re.search(r"^waka_clock_skew_seconds\S* -3153\d{4}\.", metrics(cluster, wrong), re.M)
    assert f"warning: the clock of replica {wrong}" in cluster.logs()[f"replica-{wrong}"]
    assert "its clock is wrong" in cluster.run("waka", "cluster", "transfer", wrong,
                                               status=1).stderr

    clocks.set(f"replica-{wrong}", 0)
    wait_until(lambda: "clock" not in cluster.run("waka cluster status").stdout)
    cluster.run("waka", "cluster", "transfer", wrong)
    assert cluster.wait_for_state(cluster.qsub("true"))["exit_status"] == 0


def test_a_leader_years_ahead_deletes_and_charges_nothing(start_cluster, clocks):
    cluster = start_cluster(nodes=1, env=clocks.env(), config="FSPOLICY DEDICATEDPS\n")
    ended = cluster.wait_for_state(cluster.qsub("sleep 1"))["id"]
    running = cluster.qsub("while [ ! -e $PBS_O_WORKDIR/end ]; do sleep 0.1; done")
    cluster.wait_for_state(running, "running")
    cluster.run("setres -n kept -s +1:00:00 -d 1:00:00 ALL")

    clocks.set(f"replica-{cluster.leader()}", 2 * YEAR_S)
    (cluster.cwd / "end").touch()
    assert cluster.wait_for_state(running)["exit_status"] == 0
    cluster.wait_for_state(cluster.qsub("true", "-l", "walltime=60"))
    for replica in cluster.replicas():
        wait_until(lambda: accounting(cluster, replica).count(";E;") == 3, "the accounting log")
        runs = cluster.json("waka history --since 2020-01-01", env=cluster.via(replica))
        assert len(runs) == 3 and all(run["elapsed_s"] < 120 for run in runs)
    assert ended in cluster.jobs() and "kept" in cluster.run("showres").stdout
    assert all(0 < row["usage"] < 240 for row in cluster.json("waka fairshare")["credentials"])


@pytest.mark.parametrize("offset_s", [YEAR_S, -YEAR_S, 20 * YEAR_S])
def test_a_replica_that_starts_with_a_wrong_clock_makes_a_quorum(start_cluster, clocks, offset_s):
    cluster = start_cluster(nodes=0, env=clocks.env())
    cluster.kill("replica-1")
    clocks.set("replica-1", offset_s)
    cluster.restart(env=clocks.env())
    wait_until(lambda: abs((skews(cluster)[1] or 0) - offset_s) < 5, "the skew to show")
    cluster.kill("replica-2")
    assert is_present(submit_held(cluster, env=cluster.via(1))["submitted_s"])


def test_a_lone_replica_does_not_follow_a_jump_at_once(start_cluster, clocks):
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env())
    ended = cluster.wait_for_state(cluster.qsub("true"))["id"]
    clocks.set("replica-1", 2 * YEAR_S)
    wait_until(lambda: "ahead of" in cluster.run("waka cluster status").stdout)
    assert is_present(submit_held(cluster)["submitted_s"]) and ended in cluster.jobs()


def test_the_cluster_heals_after_every_clock_was_ahead(start_cluster, clocks):
    cluster = start_cluster(nodes=1, procs=2, env=clocks.env())
    before = cluster.wait_for_state(cluster.qsub("true"))["id"]
    restart_with(cluster, clocks, 2 * YEAR_S)
    (cluster.cwd / "new.cfg").write_text("SRCFG[own] TASKCOUNT=1 RESOURCES=PROCS:1 USERLIST=ann "
                                         "PERIOD=INFINITY\n")
    cluster.run("waka config apply new.cfg")
    during = cluster.wait_for_state(cluster.qsub("true"))["id"]
    running = cluster.qsub("while [ ! -e $PBS_O_WORKDIR/end ]; do sleep 0.1; done")
    assert not is_present(cluster.wait_for_state(running, "running")["started_s"])
    submit_held(cluster)
    restart_with(cluster, clocks, 2 * YEAR_S + 660)
    submit_held(cluster)

    restart_with(cluster, clocks, 0)
    wait_until(lambda: all(is_present(job[when]) for job in cluster.jobs().values()
                           for when in ("submitted_s", "started_s", "ended_s") if job[when]),
               "the times to be repaired")
    behind = cluster.qsub("true")
    assert "own" in cluster.run("waka", "why", behind).stdout + cluster.run("showres").stdout
    assert cluster.jobs()[behind]["state"] == "queued"
    (cluster.cwd / "end").touch()
    cluster.wait_for_state(behind)
    listed = [run["id"] for run in cluster.json("waka history --since -1:00:00")]
    assert sorted(listed) == [before, during, running, behind]


def test_history_is_found_around_a_time_when_every_clock_was_behind(start_cluster, clocks):
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env())
    before = cluster.wait_for_state(cluster.qsub("true"))["id"]
    restart_with(cluster, clocks, -30 * DAY_S)
    during = [cluster.wait_for_state(cluster.qsub("true"))["id"] for _ in range(6)]
    restart_with(cluster, clocks, 0)
    after = cluster.wait_for_state(cluster.qsub("true"))["id"]
    listed = [run["id"] for run in cluster.json("waka history --since -1:00:00")]
    assert listed == [before, *during, after]


@pytest.mark.parametrize("offset_s", [3600, -2 * YEAR_S])
def test_a_user_and_a_node_with_wrong_clocks_run_a_job(start_cluster, clocks, offset_s):
    clocks.set("user", offset_s)
    clocks.set("agent-n1", offset_s)
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env())
    job = cluster.qsub("true", env=clocks.env("user"))
    assert cluster.wait_for_state(job)["exit_status"] == 0 and len(cluster.jobs()) == 1
    later = cluster.qsub("true", "-a", "+2:00:00", env=clocks.env("user"))
    assert is_present(cluster.jobs()[later]["not_before_s"] - 7200)


def test_a_clock_that_is_behind_the_records_needs_a_majority(start_cluster, clocks):
    cluster = start_cluster(nodes=0, env=clocks.env())
    for replica in cluster.replicas():
        cluster.submit_and_store(replica, f"stored{replica}")
    cluster.kill(*REPLICAS)
    clocks.set("replica-2", -2 * YEAR_S)
    clocks.set("replica-3", 2 * YEAR_S)
    cluster.restart(env=clocks.env())
    assert is_present(submit_held(cluster)["submitted_s"])
    assert abs(skews(cluster)[1]) < 5


def test_what_was_logged_while_every_clock_was_behind_is_kept(start_cluster, clocks):
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env(), config="FSPOLICY DEDICATEDPS\n")
    cluster.wait_for_state(cluster.qsub("true"))
    wait_until(lambda: ";E;" in accounting(cluster, 1), "the accounting log")
    restart_with(cluster, clocks, -2 * YEAR_S)
    cluster.wait_for_state(cluster.qsub("true"))
    running = cluster.qsub("sleep 600", "-l", "walltime=600")
    cluster.wait_for_state(running, "running")
    restart_with(cluster, clocks, 0)
    cluster.run("qdel", running)
    wait_until(lambda: accounting(cluster, 1).count(";E;") == 3, "the accounting log")
    assert "removed" not in cluster.logs()["replica-1"]
    assert len(cluster.json("waka history --since 2020-01-01")) == 3
    assert all(row["usage"] < 3600 for row in cluster.json("waka fairshare")["credentials"])


def month(offset_s):
    """The options for a period around the wrong or the right present."""
    def day(days):
        return time.strftime("%Y-%m-%d", time.gmtime(time.time() + offset_s + days * DAY_S))
    return f"--since {day(-10)} --until {day(10)}"


def billed_runs(cluster, offset_s, **options):
    return sum(row["runs"] for row in cluster.json(f"waka usage {month(offset_s)}", **options))


@pytest.mark.parametrize("offset_s", [2 * YEAR_S, 40 * DAY_S, -40 * DAY_S, -2 * YEAR_S])
def test_dates_are_corrected_after_every_clock_was_wrong(start_cluster, clocks, offset_s):
    cluster = start_cluster(nodes=1, procs=4, env=clocks.env())
    wait = "while [ ! -e $PBS_O_WORKDIR/{} ]; do sleep 0.1; done"
    cluster.wait_for_state(cluster.qsub("true"))
    across = cluster.wait_for_state(cluster.qsub(wait.format("first")), "running")["id"]
    waiting = submit_held(cluster)

    restart_with(cluster, clocks, offset_s)
    (cluster.cwd / "first").touch()
    wait_until(lambda: cluster.json("waka", "history", across), "the run to end")
    cluster.wait_for_state(cluster.qsub("true"))
    running = cluster.wait_for_state(cluster.qsub(wait.format("last")), "running")["id"]
    later = cluster.qsub("true", "-a", "+2:00:00")
    cluster.run("setres -n soon -s +1:00:00 -d 1:00:00 ALL")
    cluster.run("setres -n dated -s 8:00_06/01/2060 -d 1:00:00 ALL")
    dated = cluster.json("waka reservation show dated")[0]

    restart_with(cluster, clocks, 0)
    jobs = cluster.jobs()
    assert is_present(jobs[running]["started_s"])
    assert is_present(jobs[later]["not_before_s"] - 7200) and jobs[later]["state"] != "completed"
    assert jobs[waiting["id"]]["submitted_s"] == waiting["submitted_s"]
    assert is_present(cluster.json("waka reservation show soon")[0]["start_s"] - 3600)
    assert cluster.json("waka reservation show dated")[0]["start_s"] == dated["start_s"]

    (cluster.cwd / "last").touch()
    cluster.wait_for_state(running)
    for env in map(cluster.via, cluster.replicas()):
        assert (billed_runs(cluster, 0, env=env), billed_runs(cluster, offset_s, env=env)) == (4, 0)
        assert all(is_present(run[when]) and run["elapsed_s"] < 120
                   for run in cluster.json(f"waka history {month(0)}", env=env)
                   for when in ("submitted_s", "started_s", "ended_s"))
    for listing in "events", "audit":
        records = cluster.json(f"waka {listing} --since 2020-01-01")
        assert records and all(is_present(record["time_s"]) for record in records)


def test_downtime_changes_no_date(start_cluster, clocks):
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env())
    cluster.wait_for_state(cluster.qsub("true"))
    restart_with(cluster, clocks, 40 * DAY_S)
    cluster.wait_for_state(cluster.qsub("true"))
    assert (billed_runs(cluster, 0), billed_runs(cluster, 40 * DAY_S)) == (1, 1)


def test_a_jump_of_the_clocks_gives_up_no_job_on_a_silent_node(start_cluster, clocks):
    cluster = start_cluster(replicas=1, nodes=1, config="NODELOSTTIME 2\n", env=clocks.env())
    job = cluster.qsub("touch began; until [ -e go ]; do sleep 0.05; done; exit 5", "-r", "n",
                       "-d", cluster.cwd, "-l", "walltime=1:00:00")
    wait_until((cluster.cwd / "began").exists, "the script to begin")
    restart_with(cluster, clocks, DAY_S)
    cluster.signal("agent-n1", signal.SIGSTOP)
    try:
        wait_until(lambda: cluster.json("waka nodes")[0]["state"] == "down", "n1 to be down")
        assert cluster.jobs()[job]["state"] == "running"
    finally:
        cluster.signal("agent-n1", signal.SIGCONT)
    (cluster.cwd / "go").touch()
    assert cluster.wait_for_state(job)["exit_status"] == 5
