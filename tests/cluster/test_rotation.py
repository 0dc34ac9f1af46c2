"""Replacing the authority while the cluster runs."""

import shutil
import ssl

import pytest

from harness import wait_until
from harness.protocol import Connection, status_of
from harness.steady import Steady


def warnings(cluster):
    return [text for replica in cluster.status()["replicas"] for text in replica["warnings"]]


def all_say(cluster, ending):
    return sorted(warnings(cluster)) == [
        f"replica {id} trusts two authorities, and its certificate is from the {ending}"
        for id in (1, 2, 3)]


def test_the_authority_is_replaced_under_load(cluster):
    directory, address = cluster.directory, cluster.status()["replicas"][0]["address"]
    job = cluster.qsub("until [ -e $PBS_O_WORKDIR/end ]; do sleep 0.1; done")
    cluster.wait_for_state(job, "running")
    old = cluster.cwd / "old"
    old.mkdir()
    for name in ("ca.pem", "ca-key.pem", "agent-n1/cert.pem", "agent-n1/key.pem"):
        shutil.copy(directory / name, old)

    def token(authority=directory):
        return cluster.json("waka", "token", authority, "--offline")["token"]

    def complaint(bearer):
        return cluster.run("waka jobs", status=None,
                           env={"WAKA_TOKEN": bearer, "WAKA_SERVER": address}).stderr

    def rotate(step, status=0):
        return cluster.run("waka", "rotate", step, directory, status=status).stderr

    old_token = token()
    assert "`waka rotate begin` comes first" in rotate("reissue", 1)
    with Steady(cluster) as steady:
        rotate("begin")
        rotate("begin")
        assert "`waka rotate reissue` comes first" in rotate("finish", 1)
        wait_until(lambda: all_say(cluster, "old authority"), "all to trust the new authority")
        rotate("reissue")
        wait_until(lambda: all_say(cluster, "new authority"), "all to have new certificates")
        new_token = token()
        assert complaint(old_token) == complaint(new_token) == ""
        with Connection.tls(address, directory / "ca.pem") as lingering:
            assert status_of(lingering.send(hello={"token": old_token}).call(
                job={"list": {}})) == "OK"
            assert any("is from the old authority" in text for text in warnings(cluster))
            rotate("finish")
            assert lingering.receive() is None
        wait_until(lambda: not warnings(cluster), "the rotation to end")

    assert complaint(new_token) == ""
    for bearer in (old_token, token(old)):
        assert "not signed by this cluster" in complaint(bearer)
    with pytest.raises((ssl.SSLError, ConnectionError)):
        with Connection.tls(address, directory / "ca.pem", old) as connection:
            connection.send(hello={}).call(node={"heartbeat": {}})

    cluster.kill("replica-1", "replica-2", "replica-3", "agent-n1", "agent-n2")
    cluster.restart()
    (cluster.cwd / "end").touch()
    assert cluster.wait_for_state(job)["exit_status"] == 0
    steady.check()
    cluster.run("waka cluster verify")


def test_no_step_leaves_a_replica_or_node_behind(cluster):
    admin = cluster.cwd / "admin"
    shutil.copytree(cluster.directory, admin,
                    ignore=shutil.ignore_patterns("data", "spool*", "*.sock"))

    def copy(names, *hosts):
        for host in hosts:
            for name in names.split():
                shutil.copy(admin / host / name, cluster.directory / host)

    def is_refused_for(step, lag):
        wait_until(lambda: lag in warnings(cluster), lag)
        assert lag in cluster.run("waka", "rotate", step, admin, status=1).stderr

    def rotate(step):
        wait_until(lambda: cluster.run("waka", "rotate", step, admin, status=None).returncode == 0)

    rotate("begin")
    said = cluster.run("waka", "rotate", "reissue", admin, status=1).stderr
    assert "replica 1 does not trust the new authority" in said
    copy("ca.pem", "replica-1")
    is_refused_for("reissue", "replica 3 does not trust the new authority")
    copy("ca.pem", "replica-2", "replica-3", "agent-n2")
    is_refused_for("reissue", "node n1 does not trust the new authority")
    cluster.kill_agent("n1")
    is_refused_for("reissue", "node n1 is not connected, and may be behind in the rotation")
    copy("ca.pem", "agent-n1")
    cluster.restart()
    rotate("reissue")

    copy("key.pem", "replica-2")
    wait_until(lambda: any("replica 2 runs on its old files" in each for each in warnings(cluster)))
    copy("key.pem cert.pem", "replica-1", "replica-2", "agent-n2")
    is_refused_for("finish", "the certificate of replica 3 is from the old authority")
    copy("key.pem cert.pem", "replica-3")
    is_refused_for("finish", "the certificate of node n1 is from the old authority")
    wait_until(lambda: not any("old files" in each for each in warnings(cluster)))
    cluster.wait_for_state(cluster.qsub("true"))
    cluster.run("waka", "rotate", "finish", "--force", admin)
