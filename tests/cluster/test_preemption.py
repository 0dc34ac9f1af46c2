"""An owner takes its nodes back from a guest's real processes."""

from pathlib import Path

from harness import wait_until

# The class stands in for a second user, so the test needs no root.
POLICY = """
PREEMPTPOLICY    {policy}
PREEMPTGRACETIME 60
CLASSCFG[lab]    QDEF=lab
QOSCFG[guest]    QFLAGS=PREEMPTEE
CLASSCFG[batch]  QDEF=guest
SRCFG[lab]       HOSTLIST=n1 PERIOD=INFINITY QOSLIST=lab,guest- OWNER=QOS:lab FLAGS=OWNERPREEMPT
"""

# It takes its time over SIGTERM, so that the test can act in the middle of a preemption.
GUEST = """cd "$PBS_O_WORKDIR"
await() { until [ -e "$1" ]; do sleep 0.05; done; }
trap 'echo guest-told >>story; await may-leave; exit 1' TERM
echo $$ >guest-pid
echo guest-starts >>story
await guest-may-end
echo guest-ends >>story
"""

OWNER = """cd "$PBS_O_WORKDIR"
echo owner-starts >>story
until [ -e owner-may-end ]; do sleep 0.05; done
echo owner-ends >>story
"""


class Lab:
    def __init__(self, start_cluster, policy):
        self.cluster = start_cluster(nodes=1, procs=2, config=POLICY.format(policy=policy))
        self.allow("story")
        self.guest = self.cluster.qsub(GUEST, "-l", "nodes=1:ppn=2,walltime=600")
        self.await_line("guest-starts")
        self.owner = self.cluster.qsub(OWNER, "-q", "lab", "-l", "nodes=1:ppn=2,walltime=600")

    def story(self):
        return (self.cluster.cwd / "story").read_text().split()

    def await_line(self, line):
        wait_until(lambda: line in self.story(), line)

    def allow(self, *names):
        for name in names:
            (self.cluster.cwd / name).touch()

    def fail_over(self):
        self.cluster.kill_replica(self.cluster.leader())
        self.cluster.leader()

    def guest_is_stopped(self):
        pid = (self.cluster.cwd / "guest-pid").read_text().strip()
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].startswith("T")


def test_a_guest_is_requeued_once_across_a_failover_and_runs_again(start_cluster):
    lab = Lab(start_cluster, "REQUEUE")
    lab.await_line("guest-told")
    lab.fail_over()
    assert lab.cluster.jobs()[lab.owner]["state"] == "queued"

    lab.allow("may-leave")
    lab.await_line("owner-starts")
    lab.allow("guest-may-end", "owner-may-end")
    jobs = lab.cluster.wait_for_all()
    assert lab.story() == ["guest-starts", "guest-told", "owner-starts", "owner-ends",
                           "guest-starts", "guest-ends"]
    assert [job["exit_status"] for job in jobs.values()] == [0, 0]


def test_a_guest_is_suspended_across_a_failover_and_resumes(start_cluster):
    lab = Lab(start_cluster, "SUSPEND")
    lab.await_line("owner-starts")
    wait_until(lab.guest_is_stopped, "the guest's process to stop")
    lab.fail_over()
    lab.allow("guest-may-end")
    assert lab.cluster.jobs()[lab.guest]["state"] == "suspended"

    lab.allow("owner-may-end")
    jobs = lab.cluster.wait_for_all()
    assert lab.story() == ["guest-starts", "owner-starts", "owner-ends", "guest-ends"]
    assert [job["exit_status"] for job in jobs.values()] == [0, 0]


def test_a_cancelled_guest_does_not_come_back(start_cluster):
    lab = Lab(start_cluster, "CANCEL")
    lab.allow("may-leave", "owner-may-end")
    jobs = lab.cluster.wait_for_all()
    assert lab.story() == ["guest-starts", "guest-told", "owner-starts", "owner-ends"]
    assert jobs[lab.guest]["exit_status"] != 0
