"""/api/v1/, and who may see the page."""

import json
import os
import re
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from signal import SIGINT, SIGTERM

import pytest

from harness import ROOT, wait_until
from harness.web import api, ask, get, web_of

CONFIG = """NODECFG[GLOBAL] GRES=solver:8
FSPOLICY DEDICATEDPS
USERCFG[DEFAULT] MAXJOB=5
ADMIN3 ann
"""


def token(cluster, user):
    return cluster.run("waka", "token", cluster.directory, user, "--groups", "staff").stdout.strip()


def test_each_address_gives_what_its_command_prints(start_cluster):
    cluster = start_cluster(config=CONFIG)
    cluster.run("setres -n keep -s +1:00:00 -d 1:00:00 n1")
    cluster.qsub("true", "-h", "-N", "é<b>", "-l", "walltime=60")
    web, admin = cluster.env["WAKA_WEB"], token(cluster, "ann")
    assert web in [web_of(cluster, replica) for replica in cluster.followers()]
    commands = {
        "queue?count=5": "queue --count 5", "jobs?all": "jobs --all", "jobs/1": "jobs 1",
        "why/1": "why 1", "nodes": "nodes", "reservations": "reservation list",
        "reservations/keep": "reservation show keep", "quota/ann": "quota ann",
        "fairshare": "fairshare", "config": "config show", "config/log": "config log",
        "config/1": "config show 1",
    }
    for path, command in commands.items():
        # A new cluster still changes: nodes get witnesses, and jobs their reasons.
        wait_until(lambda: get(web, f"/api/v1/{path}", admin).text
                   == cluster.run(f"waka {command} --json").stdout, f"{path} to be as printed")
    assert api(web, "timeline")["bars"] == cluster.json("waka timeline")["bars"] != []
    assert api(web, "cluster").keys() == cluster.status().keys()

    documented = re.findall(r"^\| `(\w[\w/]*?)[A-Z]*` \| `waka",
                            (ROOT / "docs/user/web.md").read_text(), re.MULTILINE)
    source = (ROOT / "cmd/wakad/http/api.c").read_text()
    assert documented == re.findall(r'^    \{"([\w/]+)", "', source, re.MULTILINE)

    cluster.kill(*(f"replica-{id}" for id in cluster.replicas() if web_of(cluster, id) != web))
    assert [job["id"] for job in api(web, "jobs?stale")] == [1]


def test_what_is_shown_depends_on_the_token_and_the_host(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1, config=CONFIG)
    cluster.qsub("echo hunter2", "-h", "-v", "KEY=hunter2", "-o", "private.out")
    web, admin, user = cluster.env["WAKA_WEB"], token(cluster, "ann"), token(cluster, "bob")

    def status(path, bearer=None, **headers):
        return get(web, path, bearer, **headers).status

    assert [status("/api/v1/config/log", each) for each in [None, user, admin, "x"]] == [
        401, 403, 200, 401]
    assert ["private.out" in get(web, "/api/v1/jobs", each).text
            for each in [None, user, admin]] == [False, False, True]
    assert "hunter2" not in get(web, "/api/v1/jobs/1", admin).text
    cluster.run("waka revoke --user ann")
    assert status("/api/v1/nodes", admin) == 401

    for path, expected in {
        "script/1": 404, "jobs/9": 404, "why/9": 404, "why/": 404, "nodes/offline": 404,
        "why/--help": 400, "jobs?help": 400, "queue?count=0": 400, "jobs?user=%ff": 400,
    }.items():
        response = get(web, f"/api/v1/{path}")
        assert (response.status, list(json.loads(response.text))) == (expected, ["error"]), path

    for host, expected in {"localhost:8080": 200, "[::1]": 200, "example.org": 421, "": 421,
                           "127.0.0.1.example.org": 421}.items():
        assert [status(path, Host=host) for path in ["/", "/api/v1/nodes"]] == [expected] * 2
    assert status("/api/v1/nodes", **{"Sec-Fetch-Site": "cross-site"}) == 403
    assert "default-src 'none'" in get(web, "/").headers["Content-Security-Policy"]


def test_over_tls_everything_needs_a_token(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    folder = cluster.directory / "replica-1"
    cluster.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x"
                " -addext subjectAltName=IP:127.0.0.1,DNS:head1 -keyout web.key -out web.pem",
                cwd=folder)
    plain = (folder / "wakad.conf").read_text()

    def restart_with(key):
        cluster.kill_replica(1, SIGTERM)
        (folder / "wakad.conf").write_text(
            f"{plain}https=127.0.0.1:{port}\nhttps_certificate=web.pem\nhttps_key={key}\n")
        cluster.restart()

    def status(path, bearer=None, **headers):
        context = ssl.create_default_context(cafile=folder / "web.pem")
        return ask(HTTPSConnection("127.0.0.1", port, context=context, timeout=30), path, bearer,
                   **headers).status

    # Bound but not listening, which keeps the port for the replica.
    with socket.socket() as keeper:
        keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        keeper.bind(("127.0.0.1", 0))
        port = keeper.getsockname()[1]
        restart_with("key.pem")
        assert "the page is not served over TLS" in cluster.logs()["replica-1"]
        restart_with("web.key")
    user = token(cluster, "bob")
    assert [status("/"), status("/api/v1/nodes"), status("/api/v1/nodes", user)] == [200, 401, 200]
    assert [status("/api/v1/nodes", user, Host=host) for host in ["HEAD1:1", "head2"]] == [200, 421]
    assert status("/metrics") == 404


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make a network namespace")
def test_plain_http_beyond_loopback_serves_only_the_monitor(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.down()
    settings = cluster.directory / "replica-1/wakad.conf"
    settings.write_text(re.sub(r"http=.*", "http=*:9642", settings.read_text()))
    client = """from harness.web import get
for host in ["127.0.0.1", "192.0.2.1"]:
    print(*(get(f"http://{host}:9642", path, Host="localhost").status
            for path in ["/metrics", "/", "/api/v1/nodes"]))"""
    printed = cluster.run("unshare", "--net", "sh", "-ec", """
        ip link set lo up && ip address add 192.0.2.1/32 dev lo
        waka local up "$0" >&2
        /usr/bin/python3 -c "$1" """, cluster.directory, client, cwd=ROOT / "tests").stdout
    assert printed == "200 200 200\n200 403 403\n"


def test_replicas_stop_cleanly_under_their_viewers(cluster):
    def view(replica, path):
        """Returns once the replica has gone."""
        try:
            for _ in range(100_000):
                seen.add((replica, path, get(web_of(cluster, replica), path).status))
        except (OSError, HTTPException):
            return True

    seen = set()
    views = [(replica, f"/api/v1/{path}") for replica in cluster.replicas()
             for path in ["queue", "cluster"]]
    with ThreadPoolExecutor(len(views)) as pool:
        viewers = [pool.submit(view, *each) for each in views]
        wait_until(lambda: all((*each, 200) in seen for each in views))
        for replica in cluster.replicas():
            cluster.kill_replica(replica, SIGINT)
    assert all(viewer.result() for viewer in viewers)
    assert {status for _, _, status in seen} <= {200, 503}


def test_a_long_answer_is_sent_as_it_is_made(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    cluster.qsub("true", "-h", "-t", "1-15000")
    cluster.qsub("true", "-h", "-t", "1-200000")
    web = cluster.env["WAKA_WEB"]
    assert [job["index"] for job in api(web, "jobs/1?members")] == list(range(1, 15001))

    # Readers that stop keep no turn from others, and one is told if the answer is cut short.
    def begin():
        connection = HTTPConnection(web.removeprefix("http://"), timeout=60)
        connection.request("GET", "/api/v1/jobs?members", headers={"Connection": "close"})
        response = connection.getresponse()
        assert response.chunked and response.read(1) == b"["
        return response

    with begin(), begin() as last:
        assert len(api(web, "jobs")) == 2
        cluster.kill_replica(1, SIGTERM)
        with pytest.raises((HTTPException, OSError)):
            last.read()


def test_the_timeline_in_a_terminal_and_as_json(start_cluster):
    cluster = start_cluster(replicas=1, nodes=4, config=CONFIG)
    cluster.run("waka nodes offline n4")
    cluster.run("setres -n keep -s now -d 9:00:00 n3")
    cluster.qsub("sleep 600", "-l", "nodes=n1:ppn=4+n2:ppn=2,walltime=1:00:00,gres=solver:3")
    cluster.qsub("true", "-l", "nodes=2:ppn=4,walltime=1:00:00")

    def bars():
        found = {bar["kind"]: bar for bar in cluster.json("waka timeline")["bars"]}
        return found if "planned" in found else None

    found = wait_until(bars)
    assert {kind: bar["strips"] for kind, bar in found.items()} == {
        "running": [[0, 1, 3], [1, 1, 4], [2, 1, 2]], "planned": [[1, 2, 4]],
        "reservation": [[3, 1, 4]], "offline": [[4, 1, 4]]}
    assert found["planned"]["start_s"] == found["running"]["end_s"]
    assert found["running"]["end_s"] - found["running"]["start_s"] == 3600

    drawn = cluster.run("waka timeline --duration 4:00:00").stdout
    for line in [r"solver \(8\) 4{11}[34]\.+ 1", r"n1 +#{11}[#9]P{11}[Pp]\.+ 1 2",
                 r"n2 +5{11}[5-7]P{11}[Pp]\.+ 1 2", r"n3 +=+ keep\.1", r"n4 +x+"]:
        assert re.search(f"^{line}$", drawn, re.MULTILINE), drawn
    assert "\nn1..n2 " in cluster.run("waka timeline --lines 2").stdout
    assert "#" not in cluster.run("waka timeline --user nobody").stdout.split("\n\n")[0]
    assert "31 days" in cluster.run("waka timeline -d 99:00:00:00", status=2).stderr

    later = cluster.qsub("true", "-l", "nodes=2:ppn=4,walltime=60")
    cluster.run("setspri", 5, later)
    assert [job["id"] for job in cluster.json("waka queue")["jobs"]] == ["3", "2"]
    assert "1 of 2 are shown" in cluster.run("waka queue --skip 1").stdout
    assert cluster.json("waka queue --user nobody") == {"total": 0, "jobs": []}
