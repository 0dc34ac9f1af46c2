"""One user's flood is refused or made to wait, under a memory cap, and harms nobody else."""

import contextlib
import re
import resource
import socket
import struct
import time
from pathlib import Path

import pytest

from harness import is_running, wait_until
from harness.protocol import Connection, new_id, schema, status_of

MIB = 1 << 20
# Over what a daemon has at rest. Without the limits, each flood here would take gigabytes.
MEMORY_CAP_BYTES = 768 * MIB
SPEC = {"name": "x", "chunks": [{"count": 1}]}


def submission(script=b"true\n", **spec):
    return {"submit": {"spec": SPEC | spec, "script": script, "held": True}}


def framed(**request):
    packed = schema().Frame(request={"tag": 1} | request).SerializeToString()
    return struct.pack(">I", len(packed)) + packed


class Site:
    """The flood comes over Unix sockets, and a bystander comes with a token."""

    def __init__(self, cluster):
        self.cluster = cluster
        leader = cluster.leader()
        status = cluster.status()
        self.term = status["term"]
        self.address = status["replicas"][leader - 1]["address"]
        self.processes = {"leader": f"replica-{leader}", "agent": "agent-n1",
                          "follower": f"replica-{cluster.followers()[0]}"}
        self.token = cluster.run("waka", "token", cluster.directory, "ann", "--groups",
                                 "staff").stdout.strip()
        self.sockets = contextlib.ExitStack()
        for process in cluster.logs():
            self.cap_memory(cluster.pid(process))

    @staticmethod
    def cap_memory(pid):
        if "libasan" not in Path(f"/proc/{pid}/maps").read_text():
            status = Path(f"/proc/{pid}/status").read_text()
            cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + MEMORY_CAP_BYTES
            resource.prlimit(pid, resource.RLIMIT_DATA, (cap, cap))

    def limit_descriptors(self, door, count):
        pid = self.cluster.pid(self.processes[door])
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (count, count))

    def connect(self, door):
        path = self.cluster.directory / self.processes[door] / "waka.sock"
        return self.sockets.enter_context(Connection.unix(path)).send(hello={})

    def bystander(self):
        connection = Connection.tls(self.address, self.cluster.directory / "ca.pem")
        return connection.send(hello={"token": self.token})

    def check_unharmed(self):
        with self.bystander() as ann:
            assert status_of(ann.call(job=submission())) == "OK"
            assert ann.call(cluster={"status": {}}).cluster.status.term == self.term
        assert all(is_running(self.cluster.pid(process)) for process in self.cluster.logs())

    def log(self, door):
        return self.cluster.logs()[self.processes[door]]


@pytest.fixture
def site(start_cluster):
    """Once the flood has ended, its user is served again."""
    site = Site(start_cluster(nodes=1))
    with site.sockets:
        yield site
    site.cluster.wait_for_state(site.cluster.qsub("true", env={"WAKA_TIMEOUT": "60"}))
    site.check_unharmed()


def push(connection, data, patience_s=0.2):
    """Sends as much as the server takes, and never reads."""
    connection.socket.settimeout(patience_s)
    with contextlib.suppress(OSError):
        connection.socket.sendall(data)
    connection.socket.settimeout(20)


def test_what_is_too_large_is_refused_by_name(site):
    user = site.connect("follower")
    places = {"places": {"bounds": [0, 1 << 25]}, "step": 1}
    for job, reason in [
        (submission(bytes(4 * MIB + 1)), "script"),
        ({"submit": submission()["submit"] | {"environment": b"A=" + b"x" * MIB + b"\0"}},
         "environment"),
        (submission(launch={"arguments": [b"x" * 1000] * 300}), "description"),
        (submission(array=places), "array"),
    ]:
        reply = user.call(job=job)
        assert status_of(reply) == "INVALID" and reason in reply.message, reply.message
    assert status_of(user.call(job=submission(b"#" * 4 * MIB))) == "OK"
    user.socket.sendall(struct.pack(">I", 16 * MIB + 1))
    assert "over the limit of 16777216" in user.refusal()


@pytest.mark.parametrize("door", ["leader", "agent"])
def test_a_user_has_only_so_many_connections(site, door):
    site.limit_descriptors(door, 400)
    held = [site.connect(door) for _ in range(50)]
    assert {status_of(each.call(job={"summary": {}})) for each in held} == {"OK"}
    for _ in range(500):
        assert re.fullmatch(r"UNAVAILABLE: user \S+ is at the limit of 50 connections",
                            site.connect(door).refusal())
    site.check_unharmed()
    assert site.log(door).count("limit of 50 connections") == 1
    assert "cannot accept" not in site.log(door)


def test_silent_strangers_make_room(site):
    site.limit_descriptors("leader", 200)
    host, _, port = site.address.rpartition(":")
    strangers = [site.sockets.enter_context(socket.create_connection((host, port), timeout=10))
                 for _ in range(500)]
    assert strangers[0].recv(1) == b""
    site.check_unharmed()
    assert "cannot accept" not in site.log("leader")


@pytest.mark.parametrize("door", ["leader", "agent"])
def test_half_sent_requests_are_not_hoarded(site, door):
    most = struct.pack(">I", 16 * MIB) + bytes(15 * MIB)
    for _ in range(70):
        last = site.connect(door)
        push(last, most, patience_s=20)
    assert "over the limit of 64 MiB of half-sent requests" in last.refusal()
    site.check_unharmed()


@pytest.mark.parametrize("door", ["leader", "follower", "agent"])
def test_a_client_that_never_reads(site, door):
    job = site.connect(door).call(job=submission(b"#" * 2 * MIB)).job.submit.id
    for _ in range(6):
        push(site.connect(door), framed(job={"script": {"id": job}}) * 2000)
    site.check_unharmed()
    wait_until(lambda: "unread replies" in site.log(door), "a connection to be dropped", 60)


@pytest.mark.parametrize("door", ["leader", "agent"])
def test_slow_requests_neither_hold_up_the_loop_nor_other_users(site, door):
    """Each of these searches all jobs and finds none, so no backlog of replies holds it back."""
    user = site.connect(door)
    for _ in range(5):
        user.socket.sendall(b"".join(framed(id=new_id(), job=submission()) for _ in range(1000)))
        assert {status_of(user.receive().reply) for _ in range(1000)} == {"OK"}
    search = {"list": {"queue": "none"}}
    patterns = {"dependencies": {"names": [f"*{number}y" for number in range(5)]}}
    waiter = {"submit": submission()["submit"] | patterns}
    push(site.connect(door), framed(job=search, stale=True) * 20000)
    push(site.connect(door), framed(cluster={"status": {}}) * 2000)
    push(site.connect(door), b"".join(framed(id=new_id(), job=waiter) for _ in range(300)))
    until_s = time.monotonic() + 2.5  # Longer than followers wait for a silent leader.
    while time.monotonic() < until_s:
        site.check_unharmed()
