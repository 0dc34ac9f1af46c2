"""A replica that has been removed or revoked keeps its key, and can do nothing with it."""

import contextlib
import re
import shutil
import socket
import ssl
import subprocess
import threading

import pytest

from harness import is_running, wait_until
from harness.protocol import Connection, schema, status_of

ROOT_ON_REPLICA = {"origin": "ORIGIN_REPLICA_HOST", "user": "root", "group": "root"}
READY = b"\0\0\0\2\0\0\0\0"


def addresses(cluster):
    return {each["id"]: each["address"] for each in cluster.status()["replicas"]}


def steal(cluster, name):
    folder = cluster.cwd / f"stolen-{name}"
    folder.mkdir()
    for file in ("cert.pem", "key.pem"):
        shutil.copy(cluster.directory / name / file, folder)
    return folder


def remove(cluster, replica):
    pid = cluster.pid(f"replica-{replica}")
    cluster.run(f"waka cluster remove {replica}")
    wait_until(lambda: not is_running(pid), "the removed replica to stop")


def speaks_for_root(cluster, address, stolen):
    with Connection.tls(address, cluster.directory / "ca.pem", stolen) as connection:
        reply = connection.send(hello={}).call(caller=ROOT_ON_REPLICA, stale=True,
                                               trust={"list": {}})
        return status_of(reply) == "OK"


def stream_address(cluster, node):
    with Connection.unix(cluster.via(cluster.leader())["WAKA_SERVER"]) as connection:
        listed = connection.send(hello={}).call(node={"list": {}}).node.list
    return re.search(r'address: "(.*)"', str(next(
        each for each in listed.nodes if f'name: "{node}"' in str(each))))[1]


def ask_for_file(cluster, address, stolen):
    """The start of the node's answer to the holder of this certificate."""
    secret = cluster.cwd / "secret"
    secret.write_text("the secret")
    context = ssl.create_default_context(cafile=cluster.directory / "ca.pem")
    context.load_cert_chain(stolen / "cert.pem", stolen / "key.pem")
    host, _, port = address.rpartition(":")
    plain = socket.create_connection((host, int(port)))
    with Connection(context.wrap_socket(plain, server_hostname="waka-agent")) as connection:
        connection.send(hello={}).send(passage={
            "job": 1, "attempt": 1, "node": "n1", "purpose": "PURPOSE_OUTPUT",
            "user": cluster.run("id -un").stdout.strip(), "path": bytes(secret)})
        return connection.stream.read1(200)


def reads_files(cluster, address, stolen):
    return ask_for_file(cluster, address, stolen).startswith(READY)


@contextlib.contextmanager
def impostor(address, stolen):
    """Listens with the certificate, and yields the visits: the first frame of each, or None."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(stolen / "cert.pem", stolen / "key.pem")
    host, _, port = address.rpartition(":")
    schema()
    visits = []

    def serve():
        with contextlib.suppress(OSError):
            while True:
                plain, frame = listener.accept()[0], None
                with contextlib.suppress(OSError), Connection(
                        context.wrap_socket(plain, server_side=True)) as connection:
                    frame = connection.receive()
                visits.append(frame)

    with socket.create_server((host, int(port))) as listener:
        server = threading.Thread(target=serve)
        server.start()
        try:
            yield visits
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()


@pytest.fixture
def cluster(start_cluster):
    cluster = start_cluster(nodes=1)
    cluster.env["XDG_CACHE_HOME"] = str(cluster.cwd / "cache")
    return cluster


def test_a_removed_replica_has_no_power_at_replicas_or_nodes(cluster):
    victim, door = cluster.followers()[0], stream_address(cluster, "n1")
    stolen = steal(cluster, f"replica-{victim}")
    others = [address for id, address in addresses(cluster).items() if id != victim]
    assert speaks_for_root(cluster, others[0], stolen) and reads_files(cluster, door, stolen)
    remove(cluster, victim)
    wait_until(lambda: not reads_files(cluster, door, stolen), "its refusal", 10)
    for address in others:
        wait_until(lambda: not speaks_for_root(cluster, address, stolen))
    assert {"kind": "replica", "name": str(victim), "removed": True}.items() <= cluster.json(
        "waka revocations")[0].items()


def test_an_agent_does_not_obey_a_removed_replica_even_after_a_restart(cluster):
    victim, door = cluster.followers()[0], stream_address(cluster, "n1")
    address, stolen = addresses(cluster)[victim], steal(cluster, f"replica-{victim}")
    remove(cluster, victim)
    wait_until(lambda: not reads_files(cluster, door, stolen), "the node to hear", 10)
    cluster.kill("agent-n1", *(f"replica-{id}" for id in addresses(cluster)))
    with impostor(address, stolen) as visits:
        agent = subprocess.Popen(["waka-agent", cluster.directory / "agent-n1"],
                                 env=cluster.env, stderr=subprocess.DEVNULL)
        try:
            wait_until(lambda: len(visits) >= 2, "the agent to try the old address")
        finally:
            agent.kill()
            agent.wait()
    assert not any(visits)


def test_a_client_does_not_show_its_token_to_a_removed_replica(cluster):
    victim, known = cluster.followers()[0], addresses(cluster)
    stolen = steal(cluster, f"replica-{victim}")

    def list_jobs(token, servers, cache):
        cluster.run("waka jobs", env={"WAKA_TOKEN": token, "WAKA_SERVER": ",".join(servers),
                                      "XDG_CACHE_HOME": str(cluster.cwd / cache)})

    earlier = cluster.json("waka", "token", cluster.directory)["token"]
    remove(cluster, victim)
    later = cluster.json("waka", "token", cluster.directory)["token"]
    live = known[cluster.leader()]
    list_jobs(earlier, [live], "informed")
    with impostor(known[victim], stolen) as visits:
        list_jobs(earlier, [known[victim], live], "informed")
        list_jobs(later, [known[victim], live], "empty")
    assert len(visits) >= 2 and not any(visit and visit.hello.token for visit in visits)


def test_a_revoked_replica_is_out_until_it_has_a_new_certificate(cluster):
    door, known, victim = stream_address(cluster, "n1"), addresses(cluster), cluster.leader()
    stolen = steal(cluster, f"replica-{victim}")
    other = cluster.followers()[0]
    assert "one replica at a time" in cluster.run(
        "waka revoke --replica 1 --replica 2", status=1).stderr
    cluster.run("waka", "revoke", "--replica", victim)
    wait_until(lambda: cluster.status(env=cluster.via(other))["leader"] not in (victim, None, 0),
               "another leader")
    job = cluster.qsub("true", env=cluster.via(other))
    assert "has been revoked" in cluster.logs()[f"replica-{victim}"]

    cluster.run("waka", "renew", cluster.directory, cluster.directory / f"replica-{victim}")
    wait_until(lambda: job in cluster.jobs("--stale", env=cluster.via(victim)), "it to return")
    assert cluster.wait_for_state(job)["exit_status"] == 0
    assert not speaks_for_root(cluster, known[other], stolen)
    assert not reads_files(cluster, door, stolen)
    assert reads_files(cluster, door, cluster.directory / f"replica-{victim}")


def test_revoking_does_not_take_the_quorum_away(cluster):
    leader, (first, second) = cluster.leader(), cluster.followers()

    def revoke(replica, *options, status=0):
        return cluster.run("waka", "revoke", "--replica", replica, *options, status=status,
                           env=cluster.via(leader)).stderr

    cluster.kill_replica(first)
    assert "would lose the quorum" in revoke(second, status=1)
    cluster.restart()
    wait_until(lambda: cluster.status()["failures_tolerated"] == 1, "its return")
    revoke(first)
    for other in leader, second:
        assert "would lose the quorum" in revoke(other, status=1)
    for asked in leader, first:
        said = cluster.run("waka cluster status", env=cluster.via(asked)).stdout
        assert "up: 2 of 3" in said and f"replica {first} has been revoked" in said

    cluster.run("waka", "renew", cluster.directory, cluster.directory / f"replica-{first}")
    wait_until(lambda: cluster.status(env=cluster.via(leader))["failures_tolerated"] == 1)
    assert "revoked" not in cluster.run("waka cluster status", env=cluster.via(leader)).stdout
    revoke(second)


def test_revoking_an_unknown_user_gets_a_warning(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    assert "has no user Root" in cluster.run("waka revoke --user Root").stderr
    assert cluster.run("waka revoke --user root").stderr == ""


def test_a_revoked_login_host_opens_no_streams(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("waka", "certify", cluster.directory, "--logins", "desk")
    door, stolen = stream_address(cluster, "n1"), steal(cluster, "agent-desk")
    assert b"revoked" not in ask_for_file(cluster, door, stolen)
    cluster.run("waka revoke --hosts desk")
    wait_until(lambda: b"revoked" in ask_for_file(cluster, door, stolen), "its refusal", 10)
