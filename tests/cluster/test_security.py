"""Who may connect, for whom they may speak, and what each level may do."""

import os
import re
import socket
import ssl
import struct

import pytest

from harness import wait_until
from harness.protocol import Connection, status_of

LIST = {"list": {}}
SUBMIT = {"submit": {"spec": {"name": "x", "chunks": [{"count": 1}]}, "held": True,
                     "script": b"echo secret\n", "environment": b"KEY=secret\0"}}
ROOT_ON_REPLICA = {"origin": "ORIGIN_REPLICA_HOST", "user": "root", "group": "root"}
LEVELS = "ADMIN1 one\nADMIN2 two\nADMIN3 three\n"


class Site:
    """One replica and node n1, and every way of connecting to them."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.directory = cluster.directory
        self.address = cluster.json("waka cluster status")["replicas"][0]["address"]

    def token(self, user, *options):
        return self.cluster.run("waka", "token", self.directory, user, "--groups", "staff",
                                *options).stdout.strip()

    def unix(self, process="replica-1"):
        return Connection.unix(self.directory / process / "waka.sock")

    def tls(self, host=None):
        return Connection.tls(self.address, self.directory / "ca.pem", host)

    def user(self, name):
        return self.tls().send(hello={"token": self.token(name)})

    def host(self, name):
        return self.tls(self.directory / f"agent-{name}")

    def certify(self, *options):
        self.cluster.run("waka", "certify", self.directory, *options)

    def remote(self, user):
        return {"WAKA_SERVER": self.address, "WAKA_TOKEN": self.token(user)}


@pytest.fixture
def site(start_cluster):
    return Site(start_cluster(replicas=1, nodes=1, config=LEVELS + "ADMINHOSTS desk\n"))


def claim(user):
    return {"user": user, "group": "staff", "groups": ["staff"]}


def test_bad_frames_close_their_own_connection_only(site):
    bystander = site.user("ann")
    hello = b"\0\0\0\2\x0a\0"
    cases = [
        (b"GET / HTTP/1.1\r\n\r\n", "over the limit of 65536"),
        (b"\0\0\0\4\xff\xff\xff\xff", "malformed"),
        (b"\0\0\0\0", "must begin with one Hello"),
        (b"\0\0\0\5\x0a\3\x12\1\xff", "not UTF-8"),
        (hello + hello, "Hello"),
        (hello + struct.pack(">I", (16 << 20) + 1) + bytes(100000), "over the limit of 16777216"),
    ]
    for sent, reason in cases:
        for connection in site.unix(), site.unix("agent-n1"):
            connection.socket.sendall(sent)
            assert reason in connection.refusal()
    for sent, reason in cases[:4]:
        connection = site.tls()
        connection.socket.sendall(sent)
        assert reason in connection.refusal()
    assert status_of(bystander.call(job=LIST)) == "OK"


def test_the_port_speaks_tls_13_only(site):
    host, _, port = site.address.rpartition(":")
    with socket.create_connection((host, port), timeout=20) as plain:
        plain.sendall(b"\0\0\0\2\x0a\0")
        wait_until(lambda: "refused 127.0.0.1" in site.cluster.logs()["replica-1"], "the refusal")
    context = ssl.create_default_context(cafile=site.directory / "ca.pem")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError, match="protocol version"):
        context.wrap_socket(socket.create_connection((host, port)), server_hostname="waka-replica")
    assert status_of(site.user("ann").call(job=LIST)) == "OK"


def test_another_clusters_credentials_count_for_nothing(site):
    site.cluster.run("waka init other --replicas 127.0.0.1 --name local")
    other = site.cluster.cwd / "other"
    with pytest.raises(OSError):
        site.tls(other / "replica-1").send(hello={}).call(job=LIST)
    wait_until(lambda: "certificate is not valid" in site.cluster.logs()["replica-1"], "the reason")

    token = site.cluster.run("waka token other").stdout.strip()
    assert "not signed by this cluster" in site.tls().send(hello={"token": token}).refusal()

    misled = site.remote("ann") | {"WAKA_CA": str(other / "ca.pem")}
    assert "certificate is not valid" in site.cluster.run("waka jobs", env=misled, status=1).stderr


def test_a_token_must_be_there_whole_and_in_date(site):
    assert "DENIED: a connection over TCP needs a token" in site.tls().send(hello={}).refusal()
    ann, one = site.token("ann").split("."), site.token("one").split(".")
    for forged in "x", "waka1..", ".".join([*one[:2], ann[2]]), ".".join(one[:2]):
        assert "DENIED: the token is damaged" in site.tls().send(hello={"token": forged}).refusal()

    brief = site.token("ann", "--valid", "3")
    early = site.tls().send(hello={"token": brief})
    assert status_of(early.call(job=LIST)) == "OK"
    wait_until(lambda: "the token expired" in early.call(job=LIST).message, "the token to expire")
    assert "DENIED: the token expired" in site.tls().send(hello={"token": brief}).refusal()
    env = site.remote("ann") | {"WAKA_TOKEN": brief}
    assert "the token expired" in site.cluster.run("waka jobs", env=env, status=1).stderr


def test_only_a_replica_may_join_raft(site):
    site.certify("--logins", "login1")
    hello = {"purpose": "PURPOSE_RAFT", "token": site.token("one")}
    for connection in site.host("n1"), site.host("login1"), site.tls(), site.unix():
        assert "DENIED: only a replica" in connection.send(hello=hello).refusal()


def test_a_node_speaks_for_itself_alone(site):
    site.certify("--nodes", "n2", "--logins", "login1")
    enrol = {"enrol": {"resources": {"procs": 99}, "spool_id": "x"}}
    as_n1 = {"origin": "ORIGIN_NODE", "host": "n1"}
    node, login = site.host("n2").send(hello={}), site.host("login1").send(hello={})

    assert "cannot speak for another node" in node.call(node=enrol, caller=as_n1).message
    assert "does not let it vouch" in node.call(job=SUBMIT, caller=claim("ann")).message
    assert "only for users" in node.call(job=LIST).message
    assert "not a node" in login.call(node=enrol).message
    assert "not a node" in login.call(node=enrol, caller=as_n1).message
    assert "only for a node's agent" in site.user("one").call(node=enrol).message
    assert "DENIED" in site.user("one").send(watch={}).refusal()
    assert "DENIED" in login.send(watch={}).refusal()

    assert status_of(node.call(node=enrol)) == "OK"
    nodes = site.user("ann").call(node=LIST).node.list.nodes
    assert {view.node.name: view.node.resources.procs for view in nodes} == {"n1": 4, "n2": 99}


def test_a_user_cannot_act_as_another_or_read_their_job(site):
    ann, bob = site.user("ann"), site.user("bob")
    job = {"id": ann.call(job=SUBMIT).job.submit.id}
    assert ann.call(job={"script": job}).job.script.environment == b"KEY=secret\0"

    for verb in "script", "cancel", "hold", "release":
        argument = job | {"holds": 1} if verb in ("hold", "release") else job
        assert status_of(bob.call(job={verb: argument})) == "DENIED"
        assert status_of(bob.call(job={verb: argument}, caller=claim("ann"))) == "DENIED"
    assert status_of(bob.call(job={"script": job}, stale=True)) == "DENIED"
    assert not bob.call(job=LIST).job.list.jobs[0].spec.script_digest

    disguised = {"submit": SUBMIT["submit"] | {"spec": SUBMIT["submit"]["spec"] | {"user": "ann"}}}
    second = bob.call(job=disguised).job.submit.id
    assert site.cluster.jobs()[second]["user"] == "bob"


def test_a_stored_reply_is_not_given_to_another_user(site):
    ann, bob = site.user("ann"), site.user("bob")
    shared = {"client": "same", "sequence": 1, "created_s": ann.call(job=LIST).now_s}
    assert [user.call(id=shared, job=SUBMIT).job.submit.id for user in (ann, bob, ann)] == [1, 2, 1]


@pytest.mark.skipif(os.getuid() != 0, reason="needs root, to become other users")
def test_the_kernel_names_the_user_of_a_socket(site):
    cluster = site.cluster
    nobody = {"user": "nobody", "group": "nogroup", "extra_groups": []}
    secret = cluster.qsub("echo secret", "-h")
    for process in "replica-1", "agent-n1":
        env = {"WAKA_SERVER": str(site.directory / process / "waka.sock"), "USER": "root",
               "LOGNAME": "root"}
        number = cluster.qsub("true", "-h", env=env, **nobody)
        job = cluster.jobs()[number]
        assert (job["user"], job["group"]) == ("nobody", "nogroup")
        denied = cluster.run("waka", "cancel", secret, env=env, status=1, **nobody)
        assert "needs ADMIN2" in denied.stderr
    assert "cannot speak for another" in site.unix().send(hello={}).call(
        job=SUBMIT, caller=claim("ann")).message

    nameless = cluster.run("waka jobs", status=1, user=54321, group=54321, extra_groups=[])
    assert "user 54321 has no name" in nameless.stderr

    readable = cluster.run("find", site.directory, "-type", "f", "-readable", "-printf", "%f ",
                           status=None, **nobody).stdout
    assert set(readable.split()) - {"spool.replicas"} == {  # Addresses, once the agent has heard.
        "ca.pem", "cert.pem", "env", "pid", "wakad.conf", "agent.conf"}


def test_each_level_may_do_its_own_and_no_more(site):
    ann = site.user("ann")
    config = {"apply": {"files": [{"name": "maui.cfg", "text": LEVELS.encode()}]}}
    for rank, name in enumerate(["bob", "three", "two", "one"]):
        job = {"id": ann.call(job=SUBMIT).job.submit.id}
        user = site.user(name)
        replies = [("ADMIN3", user.call(job={"script": job})),
                   ("ADMIN2", user.call(job={"cancel": job})),
                   ("ADMIN1", user.call(config=config))]
        for level, reply in replies[:rank]:
            assert status_of(reply) == "OK", (name, level, reply.message)
        for level, reply in replies[rank:]:
            assert status_of(reply) == "DENIED" and f"needs {level}" in reply.message


def test_a_level_counts_only_on_an_admin_host(site):
    site.certify("--logins", "login1,desk")
    job = {"script": {"id": site.user("ann").call(job=SUBMIT).job.submit.id}}
    login, desk = site.host("login1").send(hello={}), site.host("desk").send(hello={})

    assert "ADMINHOSTS" in login.call(job=job, caller=claim("one")).message
    for lie in ROOT_ON_REPLICA, claim("one") | {"host": "desk"}, claim("one") | {"origin": 3}:
        assert status_of(login.call(job=job, caller=lie)) == "DENIED"
    assert status_of(desk.call(job=job, caller=claim("one"))) == "OK"
    assert status_of(desk.call(job=job, caller=claim("bob"))) == "DENIED"


def test_a_jobs_text_cannot_steer_a_terminal(site):
    """Each field is either refused, or shown with nothing that a terminal or a log would obey."""
    ann, jobs = site.user("ann"), []
    for text in "a\x1b[2Jb", "a\x9b2Jb", "a\nforged", "a\rforged":
        paths = {key: b"/" + text.encode() for key in ("output_path", "start_directory")}
        for fields in [{"launch": paths}, {"launch": {"arguments": [text.encode()]}},
                       {"mail": {"recipients": [text]}},
                       *({key: text} for key in ("name", "account", "resource_list"))]:
            spec = SUBMIT["submit"]["spec"] | fields
            reply = ann.call(job={"submit": SUBMIT["submit"] | {"spec": spec}})
            assert status_of(reply) in ("OK", "INVALID")
            jobs += [reply.job.submit.id] if status_of(reply) == "OK" else []
    assert jobs

    commands = ["qstat", "qstat -a", "qstat -f -1", "qstat -x", "showq", "waka jobs", "waka queue",
                "waka events", "waka timeline"]
    commands += [f"{command} {job}" for job in jobs for command in ("checkjob -v", "waka jobs")]
    for command in commands:
        shown = site.cluster.run(command).stdout
        assert not re.search("[\x1b\x9b]|^forged", shown, re.MULTILINE), f"{command}: {shown!r}"
    assert not re.search("[\x1b\x9b]|^forged", site.cluster.logs()["replica-1"], re.MULTILINE)
