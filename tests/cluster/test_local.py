"""`waka local`, `waka cluster status`, and a cluster made by `waka init`."""

import os
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import Cluster, is_running, wait_until

PROCESSES = ["replica-1", "replica-2", "replica-3", "agent-n1", "agent-n2"]


def test_up_restarts_only_what_has_stopped(cluster):
    before = {name: cluster.pid(name) for name in PROCESSES}
    cluster.kill("replica-2", "agent-n1")
    status = cluster.json("waka cluster status")
    assert [replica["role"] == "unreachable" for replica in status["replicas"]] == [0, 1, 0]
    assert "2 of 3; it cannot lose another" in cluster.run("waka cluster status").stdout

    printed = cluster.run("waka", "local", "up", cluster.directory).stdout
    assert all(re.fullmatch(r"export WAKA_\w+='.*'", line) for line in printed.splitlines())
    assert {name for name in PROCESSES if cluster.pid(name) != before[name]} == {"replica-2",
                                                                                 "agent-n1"}
    assert "3 of 3; it can lose 1 more" in cluster.run("waka cluster status").stdout
    other = cluster.run("waka", "local", "up", cluster.directory, "--nodes", 9, status=1)
    assert "was made with --nodes 2" in other.stderr


def test_down_ends_jobs_and_keeps_the_data(cluster):
    job = cluster.qsub("#!/bin/sh\necho $$ > $PBS_O_WORKDIR/pid; exec sleep 600", "-r", "n")
    pid_file = cluster.cwd / "pid"
    pid = int(wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the job to start"))
    cluster.kill("agent-n1")
    pids = [pid] + [cluster.pid(name) for name in PROCESSES]
    cluster.down()
    assert not any(map(is_running, pids))
    cluster.restart()
    assert cluster.wait_for_state(job)["exit_status"] != 0


def test_a_pid_that_has_passed_to_another_process_is_left_alone(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.kill("replica-1")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        for command in cluster.down, cluster.restart:
            (cluster.directory / "replica-1/pid").write_text(f"{stranger.pid}\n")
            command()
        assert stranger.poll() is None
    assert cluster.leader() == 1


def test_commands_pass_over_a_stopped_replica(cluster):
    stopped, other = cluster.followers()
    servers = ",".join(cluster.via(replica)["WAKA_SERVER"] for replica in (stopped, other))
    os.kill(cluster.pid(f"replica-{stopped}"), signal.SIGSTOP)
    assert cluster.qsub("true", "-h", env={"WAKA_SERVER": servers}) == 1
    os.kill(cluster.pid(f"replica-{stopped}"), signal.SIGCONT)
    assert list(cluster.jobs(env=cluster.via(stopped))) == [1]


def test_clusters_start_together_in_deep_directories(shell):
    deep = shell.cwd / ("a deep folder's name " * 7)
    clusters = [Cluster(shell.prefix, shell.cwd, deep / name) for name in "aab"]
    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda cluster: cluster.up("--nodes", 1), clusters))
        assert [cluster.qsub("true", "-h") for cluster in clusters] == [1, 2, 1]
    finally:
        for cluster in clusters:
            cluster.down()


def test_a_bad_configuration_starts_nothing(shell):
    (shell.cwd / "bad.cfg").write_text("RESERVATIONDEPTH many\n")
    result = shell.run("waka local up cluster --config bad.cfg", status=1)
    assert "bad.cfg:1" in result.stderr and not result.stdout
    assert not (shell.cwd / "cluster").exists()


def test_a_replica_that_cannot_start_is_quoted(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    host, port = cluster.json("waka cluster status")["replicas"][0]["address"].split(":")
    cluster.down()
    with socket.create_server((host, int(port))):
        result = cluster.run("waka", "local", "up", cluster.directory, status=1)
    assert "Address already in use" in result.stderr


def test_the_folders_of_init_run_a_cluster_by_host_name(shell):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shell.run(f"waka init hpc --name hpc --replicas localhost:{port} --nodes n1 --logins login1")
    for settings in shell.cwd.glob("hpc/*/*.conf"):
        settings.write_text(settings.read_text().replace("/run/waka/", "")
                            .replace("*:", "localhost:"))
    commands = ["wakad hpc/replica-1", "waka-agent hpc/agent-n1",
                "waka-agent --submit-only hpc/agent-login1"]
    daemons = [subprocess.Popen(command.split(), cwd=shell.cwd, env=shell.env)
               for command in commands]
    try:
        login = {"WAKA_SERVER": "hpc/agent-login1/waka.sock"}
        assert shell.json("waka cluster status", env=login)["name"] == "hpc"
        wait_until(lambda: [node["name"] for node in shell.json("waka nodes", env=login)] == ["n1"])
        on_node = shell.run("waka jobs", env={"WAKA_SERVER": "hpc/agent-n1/waka.sock"}, status=1)
        assert "does not let it vouch" in on_node.stderr
    finally:
        for daemon in daemons:
            daemon.send_signal(signal.SIGTERM)
        statuses = [daemon.wait(20) for daemon in daemons]
    assert statuses == [0, 0, 0]
