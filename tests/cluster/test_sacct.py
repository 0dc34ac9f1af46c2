"""sacct, sstat and sdiag on real replicas: steps, and polling through a failover."""

import re
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until


def sbatch(cluster, *words):
    return cluster.run("sbatch", "--parsable", *words).stdout.strip()


def sacct(cluster, *words, **options):
    printed = cluster.run("sacct", "-nP", *words, **options).stdout
    return [line.split("|") for line in printed.splitlines()]


def members_in(label):
    """The indices that `7_3` or `7_[3-5,8]` stands for."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", label.split("_")[1])
    return [index for first, last in spans for index in range(int(first), int(last or first) + 1)]


def test_steps_are_shown_while_they_run_and_afterwards(start_cluster):
    cluster = start_cluster(replicas=1, nodes=2)
    job = sbatch(cluster, "-N2", "-n2", "--wrap",
                 "srun true; srun -n1 -N1 sh -c 'exit 3'; srun -J last sleep 600")
    rows = "-j", job, "-o", "jobid,jobname,state,exitcode,ntasks,nodelist"
    expected = [[job, "wrap", "RUNNING", "0:0", "", "n[1-2]"],
                [f"{job}.batch", "batch", "RUNNING", "0:0", "1", "n1"],
                [f"{job}.0", "true", "COMPLETED", "0:0", "2", "n[1-2]"],
                [f"{job}.1", "sh", "FAILED", "3:0", "1", "n1"],
                [f"{job}.2", "last", "RUNNING", "0:0", "2", "n[1-2]"]]
    wait_until(lambda: sacct(cluster, *rows) == expected, "the steps to be recorded")
    assert cluster.run(f"sstat -nP -j {job} -o jobid,ntasks").stdout == f"{job}.2|2\n"
    assert cluster.run(f"sstat -anP -j {job} -o jobid").stdout == f"{job}.batch\n{job}.2\n"
    assert "Jobs running:   1\n" in cluster.run("sdiag").stdout

    cluster.run("scancel", job)
    cluster.wait_for_all()
    states = sacct(cluster, "-j", job, "-o", "state,derivedexitcode")
    assert [state.split()[0] for state, _ in states] == [
        "CANCELLED", "CANCELLED", "COMPLETED", "FAILED", "CANCELLED"]
    (peak,), = sacct(cluster, "-j", f"{job}.0", "-o", "maxrss", "--noconvert")
    assert int(peak) > 100_000
    assert "No steps running" in cluster.run("sstat", job).stderr
    counts = dict(re.findall(r"Jobs (\w+): +(\d+)", cluster.run("sdiag").stdout))
    assert counts == {"submitted": "1", "started": "1", "completed": "0", "canceled": "1",
                      "failed": "0", "pending": "0", "running": "0"}
    printed = cluster.run("sacct", "-S", "2020-01-01", "-P", "-j", job, "-o",
                          "jobid,state,exitcode,end,nodelist", env={"SLURM_TIME_FORMAT": "%s"})
    assert int(printed.stdout.splitlines()[1].split("|")[3]) > 1_600_000_000  # As ReFrame reads it.


def test_every_member_is_there_once_through_a_failover(start_cluster):
    cluster = start_cluster(config="KEEPCOMPLETED 0\n")
    array = sbatch(cluster, "-a", "1-24", "-o", "/dev/null", "--wrap", "true")
    ended = set()

    def poll(*options):
        rows = sacct(cluster, "-X", *options, "-o", "jobid,state")
        assert sorted(index for label, _ in rows for index in members_in(label)) == [*range(1, 25)]
        now_ended = {label for label, state in rows if state == "COMPLETED"}
        assert now_ended >= ended
        ended.update(now_ended)
        return len(ended) == 24

    with ThreadPoolExecutor() as pool:
        killed = pool.submit(cluster.kill_replica, cluster.leader())
        wait_until(lambda: poll("-j", array) & poll("-S", "now-1hour"), "all members to end", 90)
        killed.result()
