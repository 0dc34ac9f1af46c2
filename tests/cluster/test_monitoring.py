"""Metrics, health checks, alert rules and logs."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from signal import SIGTERM

import pytest

from harness import ROOT, wait_until

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def settings(cluster, replica):
    return cluster.directory / f"replica-{replica}" / "wakad.conf"


def http_address(cluster, replica):
    host, port = re.search(r"^http=(.*):(\d+)$", settings(cluster, replica).read_text(),
                           re.MULTILINE).groups()
    return host, int(port)


def get(cluster, replica, path, method="GET"):
    connection = HTTPConnection(*http_address(cluster, replica), timeout=5)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def metrics(cluster, replica):
    text = get(cluster, replica, "/metrics")[1].replace('{cluster="local"}', "")
    lines = text.replace('cluster="local",', "").splitlines()
    return {name: float(value) for name, value in
            (line.split() for line in lines if not line.startswith("#"))}


def test_metrics_follow_the_cluster(start_cluster):
    cluster = start_cluster(config="NODELOSTTIME 2\n")
    cluster.qsub("true", "-h")
    cluster.wait_for_state(cluster.qsub("sleep 60", "-l", "nodes=n1:ppn=3"), "running")
    cluster.kill_agent("n2")
    leader = cluster.leader()
    wait_until(lambda: metrics(cluster, leader)['waka_nodes{state="lost"}'] == 1)
    seen = metrics(cluster, leader)
    expected = {
        'waka_jobs{state="waiting"}': 1, 'waka_jobs{state="active"}': 1,
        'waka_events_total{kind="job.submitted"}': 2, 'waka_nodes{state="up"}': 1,
        "waka_processors": 4, "waka_processors_used": 3, "waka_replicas": 3,
        "waka_replica_id": leader, "waka_is_leader": 1, "waka_config_version": 1,
    }
    assert {name: seen[name] for name in expected} == expected
    assert 0 < seen["waka_disk_free_bytes"] <= seen["waka_disk_size_bytes"]
    assert seen["waka_certificate_expiry_timestamp_seconds"] > time.time() + 30 * 86400
    assert [metrics(cluster, id)["waka_is_leader"] for id in cluster.followers()] == [0, 0]


def test_a_replica_without_a_quorum_is_healthy_but_not_ready(cluster):
    survivor = cluster.followers()[0]
    assert http_address(cluster, survivor)[0] == "127.0.0.1"
    wait_until(lambda: get(cluster, survivor, "/readyz") == (200, "ok\n"))
    cluster.kill(*(f"replica-{id}" for id in cluster.replicas() if id != survivor))
    wait_until(lambda: get(cluster, survivor, "/readyz") == (503, "there is no leader\n"))
    assert get(cluster, survivor, "/healthz") == (200, "ok\n")
    assert metrics(cluster, survivor)["waka_has_leader"] == 0


def test_stalled_and_confused_clients_hold_nothing_up(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    with ExitStack() as stack:
        def connect():
            return stack.enter_context(socket.create_connection(http_address(cluster, 1), 5))

        for text in [b"", b"GET /met", b"GET /metrics HTTP/1.1\r\nHost: ", b"\xff" * 100] * 10:
            connect().sendall(text)
        never_reads = connect()
        never_reads.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        never_reads.setblocking(False)
        never_reads.send(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 5000)

        cluster.qsub("true", "-h")
        assert get(cluster, 1, "/healthz")[0] == 200
        assert get(cluster, 1, "/nothing")[0] == 404
        assert get(cluster, 1, "/metrics", "POST")[0] == 405
        cluster.kill_replica(1, SIGTERM)


def test_a_taken_port_is_logged_and_http_can_be_off(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    address = http_address(cluster, 1)
    cluster.kill_replica(1, SIGTERM)
    with socket.create_server(address):
        cluster.restart()
    assert "warning: no metrics or health checks are served" in cluster.logs()["replica-1"]

    cluster.kill_replica(1, SIGTERM)
    path = settings(cluster, 1)
    path.write_text(re.sub(r"http=.*", "HTTP = Off", path.read_text()))
    cluster.restart()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)


@needs_promtool
def test_promtool_accepts_the_metrics_that_the_alerts_use(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    text = get(cluster, 1, "/metrics")[1]
    cluster.run("promtool check metrics", stdin=text)
    served = set(re.findall(r"^waka_\w+", text, re.MULTILINE))
    assert set(re.findall(r"waka_\w+", (ROOT / "ops/alerts.yml").read_text())) <= served
    manual = (ROOT / "docs/admin/monitoring.md").read_text()
    assert set(re.findall(r"waka_\w+", manual)) == served


@needs_promtool
def test_each_alert_fires_when_it_should(shell):
    shell.run("promtool", "test", "rules", ROOT / "tests/cluster/alerts.yml")


def test_log_lines_are_stamped_and_cannot_be_forged(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("waka", "nodes", "offline", "n1", "--note", "été\u2028<0>forged\u202e")
    assert "été\\u2028<0>forged\\u202e" in cluster.logs()["replica-1"]
    for log in cluster.logs().values():
        assert log
        for line in log.splitlines():
            assert re.match(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d (info|warning): \S", line)


@pytest.mark.parametrize("program", ["wakad", "waka-agent"])
def test_under_the_journal_lines_begin_with_a_priority(shell, program):
    with open(shell.cwd / "journal", "w+") as journal:
        status = os.fstat(journal.fileno())
        subprocess.run([program, "no\n<0>folder"], stderr=journal, cwd=shell.cwd,
                       env=shell.env | {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"})
        journal.seek(0)
        [line] = journal.readlines()
    assert line.startswith(f"<3>{program}: no\\x0a<0>folder")
