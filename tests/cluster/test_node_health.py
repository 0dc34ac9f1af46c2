"""A node gets jobs only while it is well, and a failed start is blamed on the node or the job."""

import os
import signal

import pytest

from harness import wait_until

HOLD = "until [ -e go ]; do sleep 0.05; done"


def node(site, name):
    return site.json(f"waka nodes {name} --json")[0]


def events(site, kind):
    return [event for event in site.json("waka events") if event["kind"].startswith(kind)]


def run(site, script, *flags):
    return site.wait_for_state(site.qsub(script, "-d", site.cwd, *flags))


def refuse_on(site, name, *lines):
    script = "\n".join([*lines, f"[ -e {site.cwd}/mended ] || {{ echo no /home; exit 1; }}"])
    site.configure_agent(name, prologue=site.program("prologue", script))


def occupy(site, name):
    site.wait_for_state(site.qsub(HOLD, "-d", site.cwd, "-l", f"nodes={name}"), "running")


def wait_for_failed_starts(site, count):
    wait_until(lambda: len(events(site, "job.requeued")) == count, f"{count} failed starts")


def test_a_node_that_fails_what_others_start_goes_offline(start_cluster):
    site = start_cluster(replicas=1, nodes=2, procs=1)
    refuse_on(site, "n1")
    occupy(site, "n2")
    (site.cwd / "out").write_text("stale\n")
    first = site.qsub("cat $PBS_NODEFILE", "-r", "n", "-o", "out")
    for _ in range(5):
        site.qsub("true")
    wait_for_failed_starts(site, 6)
    assert node(site, "n1")["state"] == "idle"
    assert "where it has failed to start" in site.run("waka", "why", first).stdout

    (site.cwd / "go").touch()
    assert {job["exit_status"] for job in site.wait_for_all().values()} == {0}
    assert (site.cwd / "out").read_text() == "n2\n"
    assert node(site, "n1")["state"] == "offline"
    assert node(site, "n1")["note"].endswith("the prologue ended with status 1: no /home")


def test_jobs_that_avoid_a_node_do_not_keep_others_from_it(start_cluster):
    site = start_cluster(replicas=1, nodes=2, procs=1)
    refuse_on(site, "n1", '[ $4 = fine ] && exit')
    occupy(site, "n2")
    avoiding = [site.qsub("true") for _ in range(3)]
    wait_for_failed_starts(site, 3)
    assert site.wait_for_state(site.qsub("true", "-N", "fine"))["exit_status"] == 0

    (site.cwd / "mended").touch()
    site.run("waka nodes online n1")
    assert [site.wait_for_state(job)["exit_status"] for job in avoiding] == [0, 0, 0]


@pytest.mark.parametrize("script, flags, status, reason, starts", [
    ("true", ["-o", "/dev/null/out"], -9, "cannot open its output file", 3),
    ("true", ["-d", "/no/such/folder", "-j", "oe", "-o", "/dev/null"], -1, "cannot enter", 3),
    ("#!/no/such/shell\n", [], -8, "cannot execute", 3),
    ("#!/no/such/shell\n", ["-l", "nodes=n2"], -8, "cannot execute", 2),
    ("#!/no/such/shell\n", ["-l", "nodes=1:ppn=2+3:ppn=2"], -8, "cannot execute", None)])
def test_a_job_that_fails_everywhere_is_at_fault(start_cluster, script, flags, status, reason,
                                                 starts):
    site = start_cluster(replicas=1, nodes=4, procs=2)
    for _ in range(4):
        site.qsub(script, *flags)
    for job in site.wait_for_all().values():
        assert job["exit_status"] == status and reason in job["note"]
    assert len(events(site, "job.started")) in ([4 * starts] if starts else range(8, 13))
    assert {each["state"] for each in site.json("waka nodes --json")} == {"idle"}


def test_a_failed_start_is_not_charged(start_cluster):
    site = start_cluster(replicas=1, nodes=1, procs=1, config="FSPOLICY DEDICATEDPS\n")
    refuse_on(site, "n1", "sleep 2")
    before = site.json("waka fairshare --json")
    assert run(site, "true")["exit_status"] == -1
    assert site.json("waka fairshare --json") == before
    (site.cwd / "mended").touch()
    assert run(site, "true")["exit_status"] == 0
    assert site.json("waka fairshare --json") != before


def test_a_run_that_ends_in_its_owners_profile_is_not_repeated(start_cluster):
    site = start_cluster(replicas=1, nodes=2)
    job = run(site, "touch $TMPDIR/.waka-login")  # What a profile that exits leaves behind.
    assert job["exit_status"] == -1 and "login profile" in job["note"]
    assert len(events(site, "job.started")) == 1


def test_a_job_that_keeps_killing_its_supervisor_is_held(start_cluster):
    site = start_cluster(replicas=1, nodes=2, procs=1)
    job = site.qsub("[ -e go ] || { kill -9 $PPID; sleep 60; }", "-d", site.cwd)
    wait_until(lambda: "held after 3 of its runs were lost" in (site.jobs()[job]["note"] or ""))
    assert len(events(site, "job.started")) == 3
    (site.cwd / "go").touch()
    site.run("releasehold", "-a", job)
    assert site.wait_for_state(job)["exit_status"] == 0


@pytest.mark.parametrize("verdict", ["", "ERROR no disk"])
def test_no_job_starts_before_the_first_health_check_has_passed(start_cluster, verdict):
    site = start_cluster(replicas=1, nodes=2)
    site.run("waka nodes offline n2")
    site.signal("agent-n1", signal.SIGSTOP)
    script = "echo $PBS_JOBID $(cat $PBS_NODEFILE) >> ran"
    early = site.qsub(script, "-d", site.cwd)
    site.wait_for_state(early, "running")
    site.kill_agent("n1")
    check = site.program("check", f"cd {site.cwd}; {HOLD}; echo {verdict}")
    with (site.directory / "agent-n1" / "agent.conf").open("a") as file:
        file.write(f"health_check = {check}\n")
    site.restart()
    wait_until(lambda: node(site, "n1")["note"] == "its first health check has not ended")
    late = site.qsub(script, "-d", site.cwd)
    assert "offline" in site.run("waka", "why", late).stdout
    assert site.jobs()[late]["state"] == "queued" and not (site.cwd / "ran").exists()

    (site.cwd / "go").touch()
    if verdict:
        wait_until(lambda: node(site, "n1")["note"] == "health check: ERROR no disk")
        site.run("waka nodes online n2")
    assert {job["exit_status"] for job in site.wait_for_all().values()} == {0}
    assert (site.cwd / "ran").read_text().split()[1::2] == ["n2" if verdict else "n1"] * 2


def test_a_node_that_lacks_a_promised_gpu_gets_no_jobs(start_cluster):
    site = start_cluster(replicas=1, nodes=1, config="NODECFG[n1] GRES=gpus:4 PROCS=500\n")
    assert node(site, "n1")["state"] == "idle"
    site.configure_agent("n1", gres="gpus=3")
    wait_until(lambda: node(site, "n1")["state"] == "offline")
    assert node(site, "n1")["note"] == "NODECFG gives it 4 GPUs, and its agent reports 3"
    job = site.qsub("true", "-l", "nodes=1:gpus=4")
    assert "offline" in site.run("waka", "why", job).stdout
    site.configure_agent("n1", gres="gpus=4")
    assert site.wait_for_state(job)["exit_status"] == 0


def test_a_node_that_returns_with_fewer_processors_goes_offline(start_cluster):
    processors = os.sched_getaffinity(0)
    if len(processors) < 2:
        pytest.skip("needs two processors")
    site = start_cluster(replicas=1, nodes=1)
    settings = site.directory / "agent-n1" / "agent.conf"
    settings.write_text("".join(line for line in settings.read_text().splitlines(True)
                                if not line.startswith("procs")))
    site.configure_agent("n1")
    assert run(site, "true")["exit_status"] == 0
    try:
        os.sched_setaffinity(0, [min(processors)])
        site.configure_agent("n1")
    finally:
        os.sched_setaffinity(0, processors)
    wait_until(lambda: node(site, "n1")["state"] == "offline")
    assert node(site, "n1")["note"].endswith("processors, and now has 1")
    site.run("waka nodes online n1")
    assert run(site, "true")["exit_status"] == 0


def test_hooks_get_torques_variables_and_their_output_is_kept(start_cluster):
    site = start_cluster(replicas=1, nodes=1)
    hook = site.program("hook", 'ls -d $TMPDIR; cat $PBS_NODEFILE >&2\n'
                        'echo $PBS_MSHOST $PBS_NODENUM $PBS_RESOURCE_NODES $PBS_O_WORKDIR [$MINE]')
    site.configure_agent("n1", prologue=hook, epilogue=hook)
    run(site, "echo $TMPDIR > seen", "-l", "nodes=1:ppn=1", "-v", "MINE=1")
    lines = (site.directory / "agent-n1" / "spool" / "hook-log").read_text().splitlines()
    expected = [(site.cwd / "seen").read_text().strip(), "n1", f"n1 0 1:ppn=1 {site.cwd} []"]
    assert lines[1:4] == lines[5:] == expected
    assert lines[0].endswith("the prologue ended with status 0") and "epilogue" in lines[4]


def test_a_failing_epilogue_takes_the_node_offline(start_cluster):
    site = start_cluster(replicas=1, nodes=1)
    site.configure_agent("n1", epilogue=site.program("after", "echo scratch is busy; exit 3"))
    assert run(site, "#!/no/such/shell\n")["exit_status"] == -8
    assert node(site, "n1")["state"] == "idle"
    assert run(site, "true")["exit_status"] == 0
    assert node(site, "n1")["state"] == "offline"
    assert node(site, "n1")["note"].endswith("the epilogue ended with status 3: scratch is busy")


def test_a_silent_node_gets_no_jobs_and_a_failover_silences_none(start_cluster):
    site = start_cluster(replicas=3, nodes=3, procs=1)
    site.signal("agent-n1", signal.SIGSTOP)
    try:
        site.kill_replica(site.leader())

        def only_n1_is_silent():
            notes = [each["note"] for each in site.json("waka nodes --json")]
            assert not any(notes[1:])
            return notes[0] == "its agent has not been heard from lately"

        wait_until(only_n1_is_silent)
        for _ in range(4):
            site.qsub("true")
        assert {job["exit_status"] for job in site.wait_for_all().values()} == {0}
    finally:
        site.signal("agent-n1", signal.SIGCONT)
    assert run(site, "true", "-l", "nodes=n1")["exit_status"] == 0


def test_a_strike_does_not_wait_for_the_end_of_the_run_elsewhere(start_cluster):
    site = start_cluster(replicas=1, nodes=2, procs=3)
    refuse_on(site, "n2")
    wait_until(lambda: node(site, "n2")["state"] == "idle")
    site.run("schedctl -s")
    jobs = [site.qsub(HOLD, "-d", site.cwd) for _ in range(3)]
    site.run("schedctl -r")
    wait_until(lambda: node(site, "n2")["state"] == "offline", "three strikes")
    assert [site.jobs()[job]["state"] for job in jobs] == ["running"] * 3
