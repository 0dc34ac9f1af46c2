"""Renewing certificates, and revoking them and tokens, while the cluster runs."""

import json
import re
import shutil
import ssl
import time
from http.client import HTTPConnection

import pytest

from harness import wait_until
from harness.clocks import DAY_S, YEAR_S, Clocks
from harness.protocol import Connection, status_of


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


def test_a_revocation_does_not_depend_on_the_issuers_clock(start_cluster, scratch):
    cluster = start_cluster(replicas=1, nodes=1)
    [address], node = addresses(cluster), cluster.directory / "agent-n1"
    clocks = Clocks(scratch / "clocks", ["operator"])

    def issue(offset_s):
        clocks.set("operator", offset_s)
        cluster.run("waka", "renew", cluster.directory, node, env=clocks.env("operator"))
        return cluster.json("waka", "token", cluster.directory, "ann", "--groups", "staff",
                            env=clocks.env("operator"))

    def node_is_refused():
        with Connection.tls(address, cluster.directory / "ca.pem", node) as connection:
            return "has been revoked" in connection.send(hello={}).call(job={"list": {}}).message

    from_ahead = issue(3600)
    cluster.run("waka revoke --hosts n1 --user ann")
    assert "has been revoked" in refusal(cluster, from_ahead, address) and node_is_refused()
    from_behind = issue(-3600)
    assert refusal(cluster, from_behind, address) == "" and not node_is_refused()
    cluster.run("waka revoke --hosts n1 --user ann")
    assert "has been revoked" in refusal(cluster, from_behind, address) and node_is_refused()


@pytest.mark.parametrize("offset_s", [-3 * YEAR_S, 40 * YEAR_S], ids=["behind", "ahead"])
def test_an_agent_a_client_and_the_authority_need_no_right_clock(start_cluster, scratch, offset_s):
    clocks = Clocks(scratch / "clocks", ["agent-n1", "desk"])
    for name in ("agent-n1", "desk"):
        clocks.set(name, offset_s)
    cluster = start_cluster(replicas=1, nodes=1, env=clocks.env())
    at_desk = clocks.env("desk")
    cluster.run("waka", "renew", cluster.directory, "--days", 100, env=at_desk)
    wait_until(lambda: "took up" in cluster.logs()["agent-n1"], "the new certificate")
    bearer = cluster.json("waka", "token", cluster.directory, env=at_desk)
    assert abs(bearer["expires_s"] - time.time() - DAY_S) < 600
    cluster.run("waka jobs", env=at_desk | {"WAKA_TOKEN": bearer["token"],
                                            "WAKA_SERVER": addresses(cluster)[0]})
    assert cluster.wait_for_state(cluster.qsub("true"))["exit_status"] == 0
    assert "expire" not in cluster.logs()["agent-n1"]


@pytest.mark.parametrize("offset_s", [-3 * YEAR_S, 40 * YEAR_S], ids=["behind", "ahead"])
def test_a_replica_with_a_wrong_clock_joins_and_judges_tokens_rightly(start_cluster, scratch,
                                                                      offset_s):
    clocks = Clocks(scratch / "clocks", ["replica-3"])
    clocks.set("replica-3", offset_s)
    cluster = start_cluster(nodes=0, env=clocks.env())
    address = addresses(cluster)[2]
    wait_until(lambda: "the clock of replica 3" in cluster.run("waka cluster status").stdout)
    assert refusal(cluster, token(cluster, "ann"), address) == ""
    brief = cluster.json("waka", "token", cluster.directory, "--valid", 1)
    wait_until(lambda: "the token expired" in refusal(cluster, brief, address), "its end", 10)
    assert "certificate" not in cluster.run("waka cluster status").stdout


def test_an_expired_certificate_is_refused(start_cluster, scratch):
    cluster = start_cluster(replicas=1, nodes=1)
    clocks, node = Clocks(scratch / "clocks", ["desk"]), scratch / "old-n1"
    shutil.copytree(cluster.directory / "agent-n1", node,
                    ignore=shutil.ignore_patterns("spool*", "*.sock"))
    clocks.set("desk", -2 * DAY_S)
    cluster.run("waka", "renew", cluster.directory, node, "--days", 1, "--offline",
                env=clocks.env("desk"))
    with Connection.tls(addresses(cluster)[0], cluster.directory / "ca.pem", node) as connection:
        assert "of node n1 has expired" in connection.send(hello={}).refusal()


def test_an_authority_that_cannot_reach_the_cluster_is_given_the_code(start_cluster):
    cluster = start_cluster(replicas=1, nodes=0)
    [address] = addresses(cluster)
    code = re.search(r"--after (\w+)", cluster.run("waka revoke --user ann").stdout)[1]
    assert cluster.json("waka revocations")[0]["code"] == code
    command = "waka", "token", cluster.directory, "ann", "--groups", "staff", "--json"
    cluster.kill_replica(1)
    unasked = cluster.run(*command)
    assert "do this again with --after" in unasked.stderr
    cluster.run(*command, "--after", "12", status=2)
    mistyped, told = (json.loads(cluster.run(*command, "--after", typed).stdout)
                      for typed in ("ffffffff", code.upper()))
    cluster.restart()
    for bearer in (json.loads(unasked.stdout), mistyped):
        assert "has been revoked" in refusal(cluster, bearer, address)
    assert refusal(cluster, told, address) == ""


def test_a_restore_under_a_new_authority_forgets_the_old_revocations(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("waka revoke --hosts n1 --user ann")
    cluster.run("waka backup saved")
    second = start_cluster(replicas=1, nodes=1)
    second.down()
    shutil.rmtree(second.directory / "replica-1/data")
    second.run("waka", "restore", cluster.cwd / "saved", second.directory / "replica-1")
    second.restart()
    assert second.json("waka revocations") == []


@pytest.mark.long
def test_a_replica_without_a_leader_stops_believing_tokens(cluster):
    bearer, address = token(cluster, "ann"), addresses(cluster)[0]
    remote = {"WAKA_TOKEN": bearer["token"], "WAKA_SERVER": address, "WAKA_TIMEOUT": "2"}
    cluster.kill("replica-2", "replica-3")
    cluster.run("waka jobs --stale", env=remote)
    wait_until(lambda: "no leader for over a minute" in cluster.run(
        "waka jobs --stale", env=remote, status=None).stderr, "the refusal", 90)
    assert cluster.status(env=remote)["replicas"]
    cluster.run("waka jobs --stale", env=cluster.via(1))
    cluster.restart()
    wait_until(lambda: cluster.run("waka jobs --stale", env=remote, status=None).returncode == 0)
