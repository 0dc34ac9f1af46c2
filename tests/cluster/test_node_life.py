"""Hooks from the configuration, reboots, power saving and removal, with real agents.

Nothing here reboots or powers off anything: the programs stop and start an agent, and its boot id
is a file of the test's.
"""

import signal
import subprocess

import pytest

from harness import is_running, wait_until


def node(site, name):
    return site.json(f"waka nodes {name}")[0]


def await_node(site, name, state, note=""):
    wait_until(lambda: (now := node(site, name))["state"] == state and note in now["note"],
               f"{name} to be {state}: {note}")


def apply(site, text):
    (site.cwd / "waka.cfg").write_text(text)
    site.run("waka config apply --force waka.cfg")


def hook(site, name, script):
    folder = site.directory / "hooks"
    folder.mkdir(mode=0o755, exist_ok=True)
    return site.program(name, script).rename(folder / name)


def lines(site, name):
    path = site.cwd / name
    return path.read_text().splitlines() if path.exists() else []


def event_kinds(site):
    return [event["kind"] for event in site.json("waka events")]


def test_hooks_reach_running_agents_with_their_arguments(start_cluster):
    site = start_cluster(replicas=1, nodes=2)
    site.configure_agent("n2", prologue=site.program("own", f"echo own >>{site.cwd}/said"))
    hook(site, "say", f'echo "$1 $2" >>{site.cwd}/said')
    agent = site.pid("agent-n1")
    apply(site, 'NODECFG[DEFAULT] EPILOGUE="say after"\nNODECFG[n1] PROLOGUE="say before"\n')
    for name in ("n1", "n2"):
        site.wait_for_state(site.qsub("true", "-l", f"nodes={name}"))
    apply(site, "ADMIN1 root\n")
    site.wait_for_state(site.qsub("true", "-l", "nodes=n1"))
    assert lines(site, "said") == ["before 1.local", "after 1.local", "own", "after 2.local"]
    assert site.pid("agent-n1") == agent


@pytest.mark.parametrize("name, spoil, note", [
    ("missing", lambda path: None, "missing is not in the node's hook_folders"),
    ("/bin/true", lambda path: None, "/bin/true is not in the node's hook_folders"),
    ("setup", lambda path: path.chmod(0o644), "cannot run"),
    ("setup", lambda path: path.write_bytes(b"#!/bin/sh\r\ntrue\r\n"), "has DOS line ends"),
    ("setup", lambda path: path.write_text("true\n"), "does not begin with a line such as #!"),
    ("setup", lambda path: path.write_text("#! /bin/none -e\n"), "/bin/none, the interpreter"),
    ("setup", lambda path: path.chmod(0o757), "setup is writable"),
    ("setup", lambda path: path.parent.chmod(0o1777), "hooks is writable")])
def test_a_wrong_hook_closes_the_node_before_a_job_is_tried(start_cluster, name, spoil, note):
    site = start_cluster(replicas=1, nodes=1)
    path = hook(site, "setup", "true")
    spoil(path)
    apply(site, f"NODECFG[n1] PROLOGUE={name}\n")
    job = site.qsub("exit 3", "-r", "n")
    await_node(site, "n1", "offline", note)
    assert "job.started" not in event_kinds(site)

    hook(site, "setup", "true")
    path.parent.chmod(0o755)
    apply(site, f"NODECFG[n1] PROLOGUE={path}\n")
    assert site.wait_for_state(job)["exit_status"] == 3


@pytest.mark.parametrize("value", ["../sh", "/etc/waka/hooks/../sh", "bin/sh", '"a; b"'])
def test_a_hook_that_leaves_its_folder_is_refused(shell, value):
    (shell.cwd / "waka.cfg").write_text(f"NODECFG[DEFAULT] PROLOGUE={value}\n")
    assert "PROLOGUE" in shell.run("waka config check waka.cfg", status=1).stdout


def test_a_new_agent_runs_the_configured_check_before_any_job(start_cluster):
    site = start_cluster(replicas=1, nodes=1)
    hook(site, "check", f"until [ -e {site.cwd}/verdict ]; do sleep 0.05; done\n"
                        f"cat {site.cwd}/verdict")
    (site.cwd / "verdict").touch()
    apply(site, "NODECFG[DEFAULT] HEALTHCHECK=check HEALTHCHECKINTERVAL=1\n")
    await_node(site, "n1", "idle")
    site.kill_agent("n1")
    (site.cwd / "verdict").unlink()
    site.restart()
    await_node(site, "n1", "offline", "checking its hooks")
    job = site.qsub("true")
    assert "waits for n1 to check the hooks" in site.run("waka", "why", job).stdout
    (site.cwd / "new").write_text("ERROR no /home\n")
    (site.cwd / "new").rename(site.cwd / "verdict")
    await_node(site, "n1", "offline", "no /home")
    assert "job.started" not in event_kinds(site)
    (site.cwd / "verdict").write_text("")
    assert site.wait_for_state(job)["exit_status"] == 0


def rebootable(start_cluster, replicas=1, nodes=3, config=""):
    """The reboot program only notes the node. boot() does the rest."""
    site = start_cluster(replicas=replicas, nodes=nodes)
    hook(site, "note", f"echo $1 >>{site.cwd}/rebooted")
    for name in (f"n{number + 1}" for number in range(nodes)):
        (site.cwd / f"boot-{name}").write_text("first")
        site.configure_agent(name, boot_id=site.cwd / f"boot-{name}")
        config += f'NODECFG[{name}] REBOOTPROGRAM="note {name}"\n'
    apply(site, config)
    wait_until(lambda: {each["state"] for each in site.json("waka nodes")} == {"idle"})
    return site


def boot(site, name):
    wait_until(lambda: name in lines(site, "rebooted"), f"the order to reboot {name}")
    site.kill_agent(name)
    (site.cwd / f"boot-{name}").write_text("second")
    site.restart()


def test_a_rolling_reboot_waits_for_jobs_and_outlives_its_leader(start_cluster):
    site = rebootable(start_cluster, replicas=3)
    job = site.qsub("until [ -e go ]; do sleep 0.05; done", "-d", site.cwd, "-l", "nodes=n1")
    site.wait_for_state(job, "running")
    site.run("waka nodes reboot n[1-3]")
    wait_until(lambda: lines(site, "rebooted") == ["n2"])
    site.kill_replica(site.leader())
    site.leader()
    boot(site, "n2")
    boot(site, "n3")
    await_node(site, "n1", "draining", "for a reboot")
    assert lines(site, "rebooted") == ["n2", "n3"]
    (site.cwd / "go").touch()
    boot(site, "n1")
    wait_until(lambda: not site.json("waka nodes reboot")["under_way"], "the reboot to end")
    assert site.jobs()[job]["exit_status"] == 0
    assert lines(site, "rebooted") == ["n2", "n3", "n1"]
    assert {each["state"] for each in site.json("waka nodes")} == {"idle"}


@pytest.mark.parametrize("program, why", [
    ("echo no permission; exit 1", "could not be rebooted: status 1: no permission"),
    ("true", "did not go down within 00:00:02")])
def test_a_reboot_stops_at_a_program_that_does_not_reboot(start_cluster, program, why):
    site = rebootable(start_cluster, nodes=2)
    hook(site, "note", program)
    site.run("waka nodes reboot --all --limit 2")
    await_node(site, "n1", "offline", why)
    status = site.json("waka nodes reboot")
    assert (status["waiting"], status["failed"], status["stopped_by"]) == (1, 1, f"n1 {why}")


def test_a_reboot_stops_at_a_node_that_comes_back_sick(start_cluster):
    site = rebootable(start_cluster, nodes=2)
    hook(site, "check", f"! grep -q second {site.cwd}/boot-$1")
    apply(site, (site.cwd / "waka.cfg").read_text() + 'NODECFG[n1] HEALTHCHECK="check n1"\n')
    site.run("waka nodes reboot --all --limit 6")
    boot(site, "n1")
    stopped = wait_until(lambda: site.json("waka nodes reboot")["stopped_by"], "it to stop")
    assert "n1 did not pass its health check" in stopped
    assert lines(site, "rebooted") == ["n1"]


def test_idle_nodes_power_down_are_not_lost_and_return_for_a_job(start_cluster):
    site = start_cluster(replicas=1, nodes=4)
    apply(site, f"""NODELOSTTIME 3
        NODESUSPENDPROGRAM {site.program("off", f'echo "$@" >>{site.cwd}/powered-off')}
        NODERESUMEPROGRAM {site.program("on", f'echo "$@" >>{site.cwd}/powered-on')}
        NODEIDLEPOWERTHRESHOLD 2
        NODESUSPENDTIME 4
        NODECFG[n[1-2]] POWERPOLICY=STATIC\n""")
    wait_until(lambda: lines(site, "powered-off") == ["n[3-4]"], "the suspend program")
    site.kill("agent-n3", "agent-n4")
    await_node(site, "n4", "powered-down")
    wait_until(lambda: node(site, "n1")["witnesses"] == ["n2"], "new witnesses")

    assert site.wait_for_state(site.qsub("true"))["exit_status"] == 0
    assert not lines(site, "powered-on")
    job = site.qsub("true", "-l", "nodes=4:ppn=4")
    wait_until(lambda: lines(site, "powered-on") == ["n[3-4]"], "the resume program")
    assert "waits for n[3-4] to power up" in site.run("waka", "why", job).stdout
    site.restart()
    assert site.wait_for_state(job)["exit_status"] == 0
    assert "node.lost" not in event_kinds(site)


def test_the_host_of_a_replica_is_not_powered_down(start_cluster):
    site = start_cluster(replicas=1, nodes=1)
    folder = site.cwd / "head"
    token = site.run("waka", "invite", site.directory, "--nodes", "127.0.0.1").stdout
    site.run("waka", "join", "--name", "127.0.0.1", "--folder", folder, stdin=token)
    with (folder / "agent.conf").open("a") as file:
        file.write("socket = waka.sock\nlisten = 127.0.0.1:0\nprocs = 1\nbind = off\n")
    with subprocess.Popen(["waka-agent", folder], env=site.env) as agent:
        try:
            wait_until(lambda: [each["state"] for each in site.json("waka nodes")] == ["idle"] * 2)
            apply(site, f"""NODERESUMEPROGRAM /bin/true
                NODESUSPENDPROGRAM {site.program("off", f'echo "$@" >>{site.cwd}/powered-off')}
                NODEIDLEPOWERTHRESHOLD 1\n""")
            assert wait_until(lambda: lines(site, "powered-off")) == ["n1"]
            assert node(site, "127.0.0.1")["state"] == "idle"
        finally:
            agent.terminate()


def test_a_node_that_stays_up_is_not_taken_for_powered_down(start_cluster):
    site = start_cluster(replicas=1, nodes=1, config="""NODESUSPENDPROGRAM /bin/false
        NODERESUMEPROGRAM /bin/false
        NODEIDLEPOWERTHRESHOLD 2
        NODESUSPENDTIME 1\n""")
    wait_until(lambda: "node.powered_up" in event_kinds(site), "the node to be heard")
    assert "NODESUSPENDPROGRAM failed for n1" in site.logs()["replica-1"]
    assert site.wait_for_state(site.qsub("true"))["exit_status"] == 0


def test_a_removed_node_stays_out_until_it_has_a_new_certificate(start_cluster):
    site = start_cluster(replicas=3, nodes=3)
    wait_until(lambda: node(site, "n1")["witnesses"] and node(site, "n3")["witnesses"])
    assert "Removed n2" in site.run("waka nodes remove n2").stdout
    wait_until(lambda: "revoked" in site.logs()["agent-n2"], "the agent to be refused")
    wait_until(lambda: node(site, "n1")["witnesses"] == ["n3"], "new witnesses")
    assert is_running(site.pid("agent-n2"))
    assert [each["name"] for each in site.json("waka nodes")] == ["n1", "n3"]

    site.run("waka", "renew", site.directory, site.directory / "agent-n2")
    wait_until(lambda: len(site.json("waka nodes")) == 3, "n2 to join again")


def test_a_node_whose_agent_has_died_gets_no_job(start_cluster):
    site = start_cluster(replicas=3, nodes=2)
    site.kill_agent("n2")
    jobs = [site.qsub("true", "-r", "n") for _ in range(3)]
    assert [site.wait_for_state(job)["exit_status"] for job in jobs] == [0, 0, 0]


def attach_to_a_follower(site, name):
    """Returns which. An agent picks its replica by chance."""
    while True:
        registrations = site.logs()[f"agent-{name}"].count(": registered")
        site.configure_agent(name)
        wait_until(lambda: site.logs()[f"agent-{name}"].count(": registered") > registrations)
        address = site.logs()[f"agent-{name}"].rpartition(": registered")[0].split()[-1]
        [replica] = [each["id"] for each in site.status()["replicas"] if each["address"] == address]
        if replica != site.leader():
            return replica


def test_a_run_that_never_reached_its_node_is_queued_again_at_once(start_cluster):
    """Its replica is paused, and mostly finds the closed connection before it hears of the run.

    If not, the run counts as sent and waits for the agent, and this tries again.
    """
    site = start_cluster(replicas=3, nodes=2)

    def job_taken_back():
        attached = attach_to_a_follower(site, "n2")
        leader = site.via(site.leader())
        site.wait_for_state(site.qsub("true", "-l", "nodes=n2"))
        wait_until(lambda: node(site, "n2")["witnesses"])
        site.signal(f"replica-{attached}", signal.SIGSTOP)
        try:
            site.kill_agent("n2")
            job = site.qsub("cat $PBS_NODEFILE", "-r", "n", "-o", "out", env=leader)
            wait_until(lambda: site.jobs(env=leader)[job]["state"] != "queued")
        finally:
            site.signal(f"replica-{attached}", signal.SIGCONT)
        wait_until(lambda: node(site, "n2")["offline"], "n2 to be found silent")
        events = site.json("waka events --kind job.requeued")
        if any(event["subject"] == str(job) for event in events):
            return job
        site.restart()
        site.wait_for_state(job)

    job = next(filter(None, (job_taken_back() for _ in range(5))))
    assert site.wait_for_state(job)["exit_status"] == 0
    assert lines(site, "out") == ["n1"]


def test_an_agent_has_a_fixed_port_unless_that_is_taken(start_cluster):
    site = start_cluster(replicas=1, nodes=2)
    for name in ("n1", "n2"):
        site.configure_agent(name, listen="")
    logs = site.logs()
    if "15101" in logs["agent-n1"]:
        pytest.skip("something else on this host has port 15101")
    assert "cannot listen on *:15101" in logs["agent-n2"] and "any free port" in logs["agent-n2"]
    assert site.wait_for_state(site.qsub("true", "-l", "nodes=n1+n2"))["exit_status"] == 0


def test_a_check_that_fails_during_the_shutdown_does_not_keep_a_node_off(start_cluster):
    site = start_cluster(replicas=1, nodes=1)
    hook(site, "check", f"[ ! -e {site.cwd}/down ] || {{ echo >>{site.cwd}/failed; false; }}")
    apply(site, f"""NODECFG[n1] HEALTHCHECK=check HEALTHCHECKINTERVAL=1
        NODESUSPENDPROGRAM {site.program("off", f"touch {site.cwd}/down")}
        NODERESUMEPROGRAM {site.program("on", f"rm {site.cwd}/down")}
        NODEIDLEPOWERTHRESHOLD 1
        NODESUSPENDTIME 6\n""")
    wait_until(lambda: len(lines(site, "failed")) >= 2, "the check to fail")
    site.kill_agent("n1")
    job = site.qsub("true")
    wait_until(lambda: not (site.cwd / "down").exists(), "the resume program")
    site.restart()
    assert site.wait_for_state(job)["exit_status"] == 0


def test_a_trace_is_replayed_under_hooks_and_power_saving(shell):
    (shell.cwd / "waka.cfg").write_text(
        "NODECFG[DEFAULT] PROLOGUE=setup\nNODESUSPENDPROGRAM /off\nNODERESUMEPROGRAM /on\n")
    (shell.cwd / "trace.swf").write_text("".join(
        f"{id} {at} -1 10 1 -1 -1 1 10 -1 1 1 1 -1 1 -1 -1 -1\n"
        for id, at in enumerate([0, 9000, 18000], 1)))
    shell.run("waka sim --swf trace.swf --procs 4 --config waka.cfg --starts starts")
    assert lines(shell, "starts") == ["1\t0", "2\t9000", "3\t18000"]


def test_a_prologue_that_is_wrong_on_every_node_loses_no_job(start_cluster):
    site = start_cluster(replicas=1, nodes=3)
    hook(site, "setup", "echo typo; exit 1")
    apply(site, "NODECFG[DEFAULT] PROLOGUE=setup\nDEFERTIME 1:00:00\n")
    job = site.qsub("true")
    wait_until(lambda: "defer" in site.run(f"waka why {job}").stdout, "the job to be deferred")
    assert "typo" in site.jobs()[job]["note"]

    hook(site, "setup", '[ "$4" != unwanted ]')
    for name in "n1", "n2", "n3":
        assert site.wait_for_state(site.qsub("true", "-l", f"nodes={name}"))["exit_status"] == 0
    assert site.wait_for_state(site.qsub("true", "-N", "unwanted"))["exit_status"] == -1
    site.run(f"releasehold -a {job}")
    assert site.wait_for_state(job)["outcome"] == "succeeded"
