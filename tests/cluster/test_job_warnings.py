"""What a job may ask to know: that its end is near, that it was restarted, and what it uses."""

import os

import pytest

from harness import wait_until

HOLD = "until [ -e go ]; do sleep 0.05; done"
SPIN = "/usr/bin/python3 -c 'a = b\"x\" * (100 << 20)\nwhile True: pass'"


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=2, config="JOBKILLDELAY 1\nJOBMAXKILLDELAY 20\n")


def submit(site, script, *flags):
    return int(site.run("waka", "submit", *flags, stdin=script).stdout.split(".")[0])


def lines(site, name="log"):
    path = site.cwd / name
    return path.read_text().splitlines() if path.exists() else []


@pytest.mark.parametrize("flags, warned", [
    (["--signal", "USR1@2"], ["script"]),
    (["--signal", "tasks:sigusr1@0:02"], ["n1", "n2"]),
    (["-l", "signal=10@2"], ["child", "n1", "n2", "script"])])
def test_a_warning_reaches_whom_it_is_meant_for(site, flags, warned):
    site.program("listen", "trap 'echo $1 >> log' USR1; while :; do sleep 0.05; done")
    script = """#!/bin/sh
        ./listen child &
        for node in n1 n2; do (trap '' USR1; exec waka-rsh -n $node exec ./listen $node) & done
        exec ./listen script"""
    job = submit(site, script, "-l", "nodes=n1+n2,walltime=4", *flags)
    wait_until(lambda: lines(site))
    assert site.jobs()[job]["state"] == "running"
    assert site.wait_for_state(job)["outcome"] == "timeout"
    assert sorted(lines(site)) == warned


def test_a_job_that_heeds_its_warning_succeeds(site):
    script = "#!/bin/sh\ntrap 'echo saved > log; exit 0' USR2; sleep 600 & wait"
    job = site.wait_for_state(submit(site, script, "--signal", "USR2", "-l", "walltime=62"))
    assert (job["outcome"], job["signal"]) == ("succeeded", "script:USR2@00:01:00")
    assert lines(site) == ["saved"] and job["usage"]["wall_ms"] >= 2000


@pytest.mark.parametrize("flags, status, reason", [
    ("--signal NOPE", 2, "not a signal"),
    ("--signal node:USR1", 2, "script, tasks or all"),
    ("--signal USR1@soon", 2, "soon"),
    ("--signal USR1 -l walltime=60", 2, "leaves nothing of a walltime"),
    ("--signal USR1@9999:00:00:00", 1, "leaves nothing of a walltime"),
    ("--kill-delay 21", 1, "JOBMAXKILLDELAY")])
def test_what_cannot_be_done_is_refused(site, flags, status, reason):
    assert reason in site.run(f"waka submit {flags}", stdin="true", status=status).stderr


SLOW_TO_END = """#!/bin/sh
    trap 'sleep 2.5; echo saved >> log' TERM; echo began >> log; while :; do sleep 0.05; done"""


def test_a_longer_grace_is_given_on_cancelling(site):
    job = submit(site, SLOW_TO_END, "--kill-delay", "4")
    wait_until(lambda: lines(site))
    site.run("qdel", job)
    assert site.wait_for_state(job)["kill_delay_s"] == 4
    assert lines(site) == ["began", "saved"]


def test_a_longer_grace_comes_out_of_the_walltime(site):
    job = site.wait_for_state(submit(site, SLOW_TO_END, "--kill-delay", "5", "-l", "walltime=6"))
    assert job["outcome"] == "timeout" and lines(site) == ["began", "saved"]
    assert 7000 <= job["usage"]["wall_ms"] < 10000


def test_restarts_are_counted(site):
    job = submit(site, f"echo $WAKA_RESTART_COUNT >> log; {HOLD}")
    for count in 0, 1, 2:
        wait_until(lambda: len(lines(site)) > count)
        assert site.jobs()[job]["restarts"] == count
        site.run("qrerun" if count < 2 else "qdel", job)
    assert lines(site) == ["0", "1", "2"]


def test_top_and_qstat_show_what_a_job_uses_now(cluster):
    cluster.program("spin", SPIN)
    job = submit(cluster, "waka-rsh n2 ./spin", "-l", "nodes=n1+n2,pmem=500mb")

    def busy_parts():
        parts = cluster.json(f"waka top {job}", status=None)
        uses = [part["use"] for part in parts]
        return all(uses) and uses[1]["cpu_ms"] > 1000 and parts

    cluster.wait_for_state(job, "running")
    idle, busy = wait_until(busy_parts)
    assert (busy["node"], busy["procs"], busy["memory_mb"]) == ("n2", 1, 500)
    assert idle["use"]["cpu_percent"] < 5 <= busy["use"]["cpu_percent"] <= 110
    assert idle["use"]["memory_kb"] < 100 << 10 < busy["use"]["memory_kb"]
    assert [line.split()[0] for line in cluster.run(f"waka top {job}").stdout.splitlines()] == [
        "NODE", "n1", "n2"]
    assert "resources_used.cput = 00:00:" in cluster.run(f"qstat -f {job}").stdout
    assert cluster.run("qstat").stdout.split()[-3] > "00:00:00"
    if os.geteuid() == 0:
        assert "ADMIN3" in cluster.run(f"waka top {job}", user="nobody", status=1).stderr

    stored = cluster.jobs("--stale", env=cluster.via(cluster.followers()[0]))
    assert stored[job]["usage"] is None
    cluster.kill_replica(cluster.leader())
    wait_until(busy_parts, "the new leader to hear from the nodes")
    cluster.run("qdel", job)
    cluster.wait_for_state(job)
    assert "is not running" in cluster.run(f"waka top {job}", status=1).stderr
