"""Renewing certificates, and revoking them and tokens, while the cluster runs."""

import re
import shutil
import ssl
import time
from http.client import HTTPConnection

from harness import wait_until
from harness.protocol import Connection, status_of

DAY_S = 24 * 60 * 60


def addresses(cluster):
    return [replica["address"] for replica in cluster.status()["replicas"]]


def warnings(cluster):
    return " ".join(" ".join(each["warnings"]) for each in cluster.status()["replicas"]).strip()


def expiry_metrics(cluster, replica):
    settings = (cluster.directory / f"replica-{replica}" / "wakad.conf").read_text()
    connection = HTTPConnection(re.search(r"^http=(.*)$", settings, re.MULTILINE)[1], timeout=5)
    connection.request("GET", "/metrics")
    text = connection.getresponse().read().decode()
    connection.close()
    return map(int, re.findall(r"certificate_expiry_timestamp_seconds{.*} (\d+)", text))


def token(cluster, user):
    return cluster.json("waka", "token", cluster.directory, user, "--groups", "staff")


def refusal(cluster, bearer, address):
    env = {"WAKA_TOKEN": bearer["token"], "WAKA_SERVER": address}
    return cluster.run("waka jobs", env=env, status=None).stderr


def test_renewal_needs_no_restart_and_the_end_is_announced(cluster):
    job = cluster.qsub("until [ -e $PBS_O_WORKDIR/end ]; do sleep 0.1; done")
    cluster.wait_for_state(job, "running")
    term = cluster.status()["term"]
    assert warnings(cluster) == ""

    cluster.run("waka", "renew", cluster.directory, "--days", 29)
    holders = ["replica 1", "replica 2", "replica 3", "node n1", "node n2"]
    wait_until(lambda: all(f"of {holder} expires" in warnings(cluster) for holder in holders),
               "a warning about each certificate")
    assert "Warning: the certificate of replica 2 expires" in cluster.run(
        "waka cluster status").stdout
    assert all("`waka renew` makes a new one" in log for log in cluster.logs().values())
    ends = [end for replica in cluster.replicas() for end in expiry_metrics(cluster, replica)]
    assert len(ends) > 3 and all(abs(end - time.time() - 29 * DAY_S) < 600 for end in ends)

    cluster.run("waka", "renew", cluster.directory, "--days", 31)
    wait_until(lambda: warnings(cluster) == "", "the warnings to end")
    for replica in cluster.status()["replicas"]:
        assert abs(replica["certificate_expires_s"] - time.time() - 31 * DAY_S) < 600
        host, port = replica["address"].split(":")
        on_disk = cluster.directory / f"replica-{replica['id']}" / "cert.pem"
        assert ssl.get_server_certificate((host, int(port))) == on_disk.read_text()

    (cluster.cwd / "end").touch()
    assert cluster.wait_for_state(job)["exit_status"] == 0
    assert cluster.status()["term"] == term


def test_a_wrong_certificate_is_not_taken_up(start_cluster):
    cluster = start_cluster(replicas=1)
    for name, complaint in (("cert.pem", "is not the key of"), ("key.pem", "for another host")):
        shutil.copy(cluster.directory / "agent-n2" / name, cluster.directory / "agent-n1")
        wait_until(lambda: complaint in cluster.logs()["agent-n1"], "the agent to complain")
    cluster.wait_for_state(cluster.qsub("true", "-l", "nodes=n1"))

    cluster.run("waka init other --replicas 127.0.0.1:1")
    assert "not issued by this authority" in cluster.run(
        "waka", "renew", "other", cluster.directory / "agent-n2", status=1).stderr


def test_a_revoked_node_is_cut_off_until_it_has_a_new_certificate(cluster):
    job = cluster.qsub("until [ -e $PBS_O_WORKDIR/end ]; do sleep 0.1; done", "-l", "nodes=n1")
    cluster.wait_for_state(job, "running")
    cluster.run("waka revoke --hosts n1")
    wait_until(lambda: "has been revoked" in cluster.logs()["agent-n1"], "the agent to be told")
    assert any("closed the connection" in log for log in cluster.logs().values())
    assert "its certificate was revoked" in cluster.run("waka nodes").stdout
    on_n1 = {"WAKA_SERVER": str(cluster.directory / "agent-n1/waka.sock"), "WAKA_TIMEOUT": "1"}
    cluster.run("waka jobs", env=on_n1, status=1)
    cluster.wait_for_state(cluster.qsub("true"))

    (cluster.cwd / "end").touch()
    assert cluster.jobs()[job]["state"] == "running"
    cluster.run("waka", "renew", cluster.directory, cluster.directory / "agent-n1")
    assert cluster.wait_for_state(job)["exit_status"] == 0


def test_revoked_tokens_are_refused_by_every_replica_for_good(cluster):
    leaked, spare, bobs = token(cluster, "ann"), token(cluster, "ann"), token(cluster, "bob")
    by_id = token(cluster, "cy")
    servers = addresses(cluster)
    as_ann = {"WAKA_TOKEN": spare["token"], "WAKA_SERVER": servers[0]}
    assert "needs ADMIN1" in cluster.run("waka revoke --user bob", env=as_ann, status=1).stderr
    cluster.run("waka revoke --token nonsense", status=2)
    live = [Connection.tls(address, cluster.directory / "ca.pem").send(
        hello={"token": leaked["token"]}) for address in servers]
    assert all(status_of(each.call(job={"list": {}})) == "OK" for each in live)
    cluster.run("waka", "revoke", "--token", leaked["token"], "--token", by_id["id"],
                "--user", "bob")
    assert [each.receive() for each in live] == [None] * 3
    later = token(cluster, "bob")
    assert {(each["kind"], each["name"]) for each in cluster.json("waka revocations")} == {
        ("token", leaked["id"]), ("token", by_id["id"]), ("user", "bob")}

    cluster.kill("replica-1", "replica-2", "replica-3")
    cluster.restart()
    for address in servers:
        for bearer in (leaked, by_id, bobs):
            assert "has been revoked" in refusal(cluster, bearer, address)
        for bearer in (spare, later):
            assert refusal(cluster, bearer, address) == ""
