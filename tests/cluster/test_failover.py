"""No acknowledged job is lost or runs twice, and no id is reused, whatever is killed."""

import signal
import threading

import pytest

from harness import is_running, wait_until

RECORD = 'echo "$PBS_JOBNAME" >>"$PBS_O_WORKDIR/runs"\n'
AWAIT_GO = 'until [ -e "$PBS_O_WORKDIR/go" ]; do sleep 0.05; done\n'


class Work:
    """Submits jobs that record their runs, and remembers what was acknowledged."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.acknowledged = []
        (cluster.cwd / "runs").touch()

    def submit(self, name, *flags, then="", env=None):
        job = self.cluster.qsub(RECORD + then, "-N", name, *flags, env=env)
        self.acknowledged.append((job, name))
        return job

    def runs(self):
        return (self.cluster.cwd / "runs").read_text().split()

    def let_go(self):
        (self.cluster.cwd / "go").touch()

    def check(self):
        """Waits for the end, with every replica up, and holds the record against the promises."""
        self.cluster.restart()
        jobs = self.cluster.wait_for_all()
        assert [(job, jobs[job]["name"]) for job in sorted(jobs)] == sorted(self.acknowledged)
        assert {job["exit_status"] for job in jobs.values()} == {0}
        assert sorted(self.runs()) == sorted(name for _, name in self.acknowledged)
        for replica in self.cluster.replicas():
            via = self.cluster.via(replica)
            assert self.cluster.jobs(env=via) == jobs
            wait_until(lambda: self.cluster.jobs("--stale", env=via) == jobs,
                       f"replica {replica}'s own copy to agree")


@pytest.fixture(params=[3, 5])
def replicas(request):
    return request.param


@pytest.fixture
def cluster(start_cluster, replicas):
    return start_cluster(replicas=replicas)


@pytest.fixture
def work(cluster):
    return Work(cluster)


def test_a_write_through_one_follower_is_read_at_once_through_the_next(cluster, work):
    followers = cluster.followers()
    for writer, reader in zip(followers, followers[1:] + followers[:1]):
        job = work.submit(f"via{writer}", env=cluster.via(writer))
        assert job in cluster.jobs(env=cluster.via(reader))
    work.check()


def test_leader_dies_between_commit_and_launch(start_cluster, replicas):
    cluster = start_cluster(replicas=replicas, env={"WAKA_CRASH_AT": "commit"})
    for follower in cluster.followers():
        cluster.kill_replica(follower)
        cluster.restart()
    doomed = cluster.pid(f"replica-{cluster.leader()}")
    work = Work(cluster)
    job = work.submit("caught")
    wait_until(lambda: not is_running(doomed), "the leader to die at the commit")
    cluster.wait_for_state(job)
    work.check()


def test_leaders_die_under_load(cluster, work, replicas):
    stop = threading.Event()
    failures = []

    def submit_steadily(client):
        try:
            for number in range(500):
                if stop.wait(0.01):
                    break
                work.submit(f"c{client}j{number}")
        except AssertionError as failure:
            failures.append(failure)

    def wait_for_progress():
        target = len(work.acknowledged) + 10
        wait_until(lambda: failures or len(work.acknowledged) >= target, "more submissions")

    clients = [threading.Thread(target=submit_steadily, args=[client]) for client in range(3)]
    for client in clients:
        client.start()
    try:
        for _ in range(2):
            for _ in range(replicas // 2):
                wait_for_progress()
                cluster.kill_replica(cluster.leader())
            wait_for_progress()
            cluster.restart()
    finally:
        stop.set()
        for client in clients:
            client.join()
    assert not failures
    work.check()


def test_a_new_leader_answers_from_the_whole_of_a_long_queue(start_cluster):
    """Its scheduling thread is given the jobs a slice at a time."""
    cluster = start_cluster(nodes=0)
    for _ in range(40):
        cluster.qsub("true", "-t", "1-500")
    wait_until(lambda: cluster.json("waka queue --count 1")["total"] == 20_000, "every member")
    cluster.kill_replica(cluster.leader())
    assert cluster.json("waka queue --count 1")["total"] == 20_000


def test_everything_dies_and_restarts(cluster, work):
    cluster.wait_for_state(work.submit("finished"))
    work.submit("running", "-l", "nodes=2:ppn=4", then=AWAIT_GO)
    wait_until(lambda: "running" in work.runs(), "the job to start")
    last = work.submit("waiting")
    cluster.kill("agent-n1", "agent-n2", *(f"replica-{id}" for id in cluster.replicas()))
    work.let_go()
    cluster.restart()
    assert work.submit("later") == last + 1
    work.check()


def test_a_follower_catches_up_by_snapshot(cluster, work):
    late = cluster.followers()[0]
    cluster.kill_replica(late)
    for number in range(24):
        work.submit(f"large{number}", "-h", then=f"exit 0\n# {number} {'x' * 2**20}\n")
    others = [cluster.directory / f"replica-{id}" for id in cluster.replicas() if id != late]
    wait_until(lambda: not [file for other in others for file in other.rglob(f"{1:016}-*")],
               "the first file of each log to go")
    # Messages that the leader has queued for the follower may still hold the old entries.
    cluster.kill_replica(cluster.leader())
    cluster.restart()
    wait_until(lambda: "restored a snapshot" in cluster.logs()[f"replica-{late}"], "the snapshot")

    # What came by snapshot must also outlast a crash.
    cluster.kill(*(f"replica-{id}" for id in cluster.replicas()))
    cluster.restart()
    cluster.run("waka", "release", *(job for job, _ in work.acknowledged))
    work.check()


def test_an_agent_restarts_under_a_running_job(cluster, work):
    job = work.submit("survivor", then=AWAIT_GO)
    wait_until(work.runs, "the job to start")
    cluster.kill("agent-n1", "agent-n2")
    cluster.restart()
    cluster.wait_for_state(work.submit("next", "-l", "nodes=2:ppn=3"))
    assert cluster.jobs()[job]["state"] == "running"
    work.let_go()
    work.check()


def test_a_leader_that_falls_silent_is_replaced(cluster, work):
    silent, follower = cluster.leader(), cluster.followers()[0]
    cluster.signal(f"replica-{silent}", signal.SIGSTOP)
    try:
        job = work.submit("meanwhile", env=cluster.via(follower))
    finally:
        cluster.signal(f"replica-{silent}", signal.SIGCONT)
    assert job in cluster.jobs(env=cluster.via(silent))
    work.check()


def test_without_a_quorum_writes_fail_and_jobs_run_on(cluster, work, replicas):
    job = work.submit("patient", then=AWAIT_GO + 'touch "$PBS_O_WORKDIR/finished"\n')
    wait_until(work.runs, "the job to start")
    survivor = cluster.leader()
    cluster.kill(*(f"replica-{id}" for id in cluster.followers()[:replicas // 2 + 1]))
    impatient = cluster.via(survivor) | {"WAKA_TIMEOUT": "2"}

    # The leader has yet to notice, so this one may reach its log, and commit later.
    doubtful = cluster.run("qsub -N doubtful", stdin=RECORD, env=impatient, status=None)
    assert doubtful.returncode != 0 and not doubtful.stdout
    wait_until(lambda: not cluster.status(env=impatient)["leader"], "the leader to step down")
    refused = cluster.run("qsub -N refused", stdin=RECORD, env=impatient, status=None)
    assert refused.returncode != 0 and "there is no leader" in refused.stderr
    assert "had no effect" in refused.stderr or "may have taken effect" in refused.stderr

    cluster.run("waka jobs", env=impatient, status=1)
    assert cluster.jobs("--stale", env=impatient)[job]["state"] == "running"
    work.let_go()
    wait_until((cluster.cwd / "finished").exists, "the job to finish")

    cluster.restart()
    for id, record in cluster.jobs().items():
        if record["name"] == "doubtful":
            assert "may have taken effect" in doubtful.stderr
            work.acknowledged.append((id, "doubtful"))
    work.check()
