"""10,000 nodes and 100,000 jobs. The nodes have no agents: the test speaks for them."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import wait_until
from harness.protocol import Connection, new_id, status_of
from harness.web import api, get, web_of

NODES = 10_000
JOBS = 100_000
BATCH = 1000
CONFIG = """NODELOSTTIME 10:00:00
RESERVATIONDEPTH 5
FSPOLICY DEDICATEDPS
USERCFG[DEFAULT] MAXPROC=1000000
NODECFG[GLOBAL] GRES=solver:500
SRCFG[teaching] HOSTLIST=c[09001-10000] STARTTIME=9:00:00 ENDTIME=17:00:00 USERLIST=user1
"""
FRAME_MS = """
    const [canvas, done] = arguments;
    const frame = () => new Promise(requestAnimationFrame);
    (async () => {
      const began = performance.now();
      for (let i = 0; i < 30; i++) {
        canvas.dispatchEvent(new KeyboardEvent("keydown", {key: i % 2 ? "+" : "-"}));
        await frame();
      }
      done((performance.now() - began) / 30);
    })()"""
LAYOUT_MS = """
    const [done] = arguments;
    (async () => {
      const { layOut } = await import("/layout.js");
      const text = await (await fetch("/api/v1/timeline?stale")).text();
      const began = performance.now();
      layOut(JSON.parse(text));
      done(performance.now() - began);
    })()"""


def send_all(cluster, requests):
    folder = cluster.directory / f"replica-{cluster.leader()}"
    address = re.search(r"^listen=(.*)$", (folder / "wakad.conf").read_text(), re.MULTILINE)[1]
    with Connection.tls(address, folder / "ca.pem", folder) as connection:
        connection.send(hello={})
        for first in range(0, len(requests), BATCH):
            for request in requests[first:first + BATCH]:
                connection.send(request={"tag": 1, "id": new_id()} | request)
            for _ in requests[first:first + BATCH]:
                reply = connection.receive().reply
                assert status_of(reply) == "OK", reply.message


def enrolment(number):
    return {"caller": {"origin": "ORIGIN_NODE", "host": f"c{number:05}"},
            "node": {"enrol": {"resources": {"procs": 16}, "spool_id": "x"}}}


def submission(chance):
    user = f"user{int(chance.paretovariate(0.7)) % 40}"
    nodes, procs = (chance.choice([16, 64, 200]), 16) if chance.random() < 0.002 else (1, 2)
    spec = {"name": "solve", "walltime_s": chance.choice([1, 2, 4, 8, 12]) * 3600,
            "chunks": [{"count": nodes, "unit": {"procs": procs}}],
            "tokens": [{"name": "solver", "count": 8}] if nodes > 1 else []}
    return {"caller": {"origin": "ORIGIN_TOKEN", "user": user, "group": "staff"},
            "job": {"submit": {"spec": spec, "script": b"true"}}}


def timed(action):
    began = time.monotonic()
    return action(), time.monotonic() - began


def loop_cpu_ms(cluster, replica):
    pid = cluster.pid(f"replica-{replica}")
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e6


@pytest.mark.long
@pytest.mark.alone
def test_viewers_of_a_large_cluster_cause_no_election(start_cluster, browser):
    cluster = start_cluster(nodes=0, config=CONFIG)
    chance = random.Random(1)
    send_all(cluster, [enrolment(number) for number in range(1, NODES + 1)])
    send_all(cluster, [submission(chance) for _ in range(JOBS)])
    leader = cluster.leader()
    web = web_of(cluster, leader)
    wait_until(lambda: "starting" not in str(api(web, "queue")), "the nodes to fill", 120)
    term = cluster.status()["term"]

    paths = ["timeline?stale", "queue", "nodes", "jobs", "quota/user1", "fairshare", f"why/{JOBS}"]
    for path in paths:
        before_ms = loop_cpu_ms(cluster, leader)
        response, took_s = timed(lambda: get(web, f"/api/v1/{path}"))
        print(f"{path}: {len(response.text) / 1e6:.1f} MB in {took_s:.1f} s, of which the event "
              f"loop worked {loop_cpu_ms(cluster, leader) - before_ms:.0f} ms")

    pauses_s = []
    with ThreadPoolExecutor(len(paths)) as pool:
        answers = [pool.submit(get, web, f"/api/v1/{path}") for path in paths]
        while not all(answer.done() for answer in answers):
            pauses_s.append(timed(lambda: get(web, "/healthz"))[1])
            time.sleep(0.02)
    assert [answer.result().status for answer in answers] == [200] * len(paths)
    print(f"the slowest of {len(pauses_s)} health checks under them all: {max(pauses_s):.2f} s")
    assert cluster.status()["term"] == term

    timeline = api(web, "timeline")
    running = sum(bar["kind"] == "running" for bar in timeline["bars"])
    assert running + timeline["waiting_jobs"] == JOBS
    assert "\nc09704..c10000 #" in cluster.run("waka timeline").stdout

    browser.get(web)
    # With no agents, the nodes fall silent in the end.
    browser.wait_for(" of 10,000 nodes in service", timeout_s=60)
    browser.picture("large")
    canvas = browser.one(".drawing canvas")
    print(f"a frame while zooming: {browser.execute_async_script(FRAME_MS, canvas):.0f} ms")
    canvas.send_keys("]" * 17)
    browser.picture("large-zoomed")
    print(f"laying out an answer: {browser.execute_async_script(LAYOUT_MS):.0f} ms")
    browser.press("Queue")
    browser.wait_for(f"1 to 50 of {timeline['waiting_jobs']:,}", timeout_s=60)
    browser.picture("large-queue")
    browser.press("Next")
    browser.wait_for("51 to 100 of", timeout_s=60)
