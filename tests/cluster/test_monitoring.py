"""Metrics, health checks, alert rules and logs."""

import json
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
SITE = ("NODECFG[n1] GRES=gpus:h100:2\nNODECFG[GLOBAL] GRES=matlab:8\n"
        "CLASSCFG[short] MAX.WCLIMIT=1:00:00\n")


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


def test_metrics_cover_gpus_classes_licences_waits_and_a_pause(start_cluster):
    cluster = start_cluster(replicas=1, config=SITE)
    job = cluster.qsub("sleep 60", "-q", "short", "-l", "nodes=1:ppn=3:gpus=1,gres=matlab:2")
    cluster.wait_for_state(job, "running")
    cluster.run("waka licence report matlab=5")
    assert metrics(cluster, 1)["waka_scheduler_paused"] == 0
    cluster.run("mschedctl -p")
    cluster.qsub("true", "-t", "1-5000")
    cluster.qsub("true", "-h")
    wait_until(lambda: metrics(cluster, 1)['waka_class_longest_wait_seconds{class="batch"}'])
    seen = metrics(cluster, 1)
    expected = {
        "waka_scheduler_paused": 1, 'waka_gpus{type="h100"}': 2, 'waka_gpus_used{type="h100"}': 1,
        'waka_class_jobs{class="short",state="running"}': 1,
        'waka_class_jobs{class="batch",state="queued"}': 5000,
        'waka_class_jobs{class="batch",state="held"}': 1,
        'waka_class_processors_used{class="short"}': 3,
        'waka_class_longest_wait_seconds{class="short"}': 0,
        'waka_job_wait_seconds_bucket{class="short",le="60"}': 1,
        'waka_job_wait_seconds_count{class="batch"}': 0,
        'waka_licences{licence="matlab"}': 8, 'waka_licences_used{licence="matlab"}': 2,
        'waka_licences_used_outside{licence="matlab"}': 5,
    }
    assert {name: seen[name] for name in expected} == expected


def test_a_long_queue_is_counted_between_scrapes(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("mschedctl -p")
    for _ in range(100):
        cluster.qsub("true", "-t", "1-400")
    wait_until(lambda: metrics(cluster, 1)['waka_jobs{state="waiting"}'] >= 20000)
    queued = 'waka_class_jobs{class="batch",state="queued"}'
    wait_until(lambda: metrics(cluster, 1).get(queued) == 40000)


def test_labels_are_bounded(start_cluster):
    classes = "".join(f"CLASSCFG[c{number}] PRIORITY=1\n" for number in range(100, 300))
    cluster = start_cluster(replicas=1, nodes=1, config=classes)
    cluster.qsub("true", "-h", "-q", "c299")
    held = {name: value for name, value in metrics(cluster, 1).items() if 'state="held"' in name}
    assert len(held) == 101 and held['waka_class_jobs{class="(other)",state="held"}'] == 1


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
    cluster = start_cluster(replicas=1, nodes=1, config=SITE)
    text = get(cluster, 1, "/metrics")[1]
    cluster.run("promtool check metrics", stdin=text)
    served = set(re.findall(r"^waka_\w+", text, re.MULTILINE))
    assert set(re.findall(r"waka_\w+", (ROOT / "ops/alerts.yml").read_text())) <= served
    manual = (ROOT / "docs/admin/monitoring.md").read_text()
    assert set(re.findall(r"waka_\w+", manual)) == set(re.findall(r"^# TYPE (\w+)", text, re.M))


@needs_promtool
def test_every_query_of_the_dashboard_finds_samples(start_cluster):
    """promtool evaluates each over what a replica serves, with counters that rise."""
    cluster = start_cluster(replicas=1, nodes=1, config=SITE)
    samples = re.findall(r"^(waka_\S+) (\S+)$", get(cluster, 1, "/metrics")[1], re.MULTILINE)
    dashboard = json.loads((cluster.prefix / "share/waka/dashboard.json").read_text())
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(targets) > 20
    checks = []
    for target in targets:
        query = target["expr"].replace("$cluster", "local").replace("$__rate_interval", "5m")
        labels = re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
        for label in labels:
            query = f'label_replace({query}, "has", "yes", "{label}", ".+")'
        found = f'group by ({"has" if labels else ""}) ({query})'
        checks.append({"expr": found, "eval_time": "9m",
                       "exp_samples": [{"labels": '{has="yes"}' if labels else "{}", "value": 1}]})
    series = [{"series": name.replace("{", '{instance="a",', 1), "values": f"{value}+1x10"}
              for name, value in samples]
    (cluster.cwd / "queries.yml").write_text(json.dumps(
        {"tests": [{"interval": "1m", "input_series": series, "promql_expr_test": checks}]}))
    cluster.run("promtool test rules queries.yml")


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
