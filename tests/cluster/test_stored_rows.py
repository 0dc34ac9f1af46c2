"""Whatever a user repeats, what it stores grows no faster than it must, and meets a limit."""

import os

import pytest

from harness import wait_until
from harness.protocol import Connection, new_id, status_of

AT_ONCE = 200
AFTER_OK, AFTER_ANY = 1, 3


def submit(name="job", **more):
    spec = {"name": name, "walltime_s": 60} | more.pop("spec", {})
    return {"job": {"submit": {"spec": spec, "script": b"true", "held": True} | more}}


def connect(cluster):
    return Connection.unix(cluster.via(1)["WAKA_SERVER"]).send(hello={})


def call_all(connection, requests):
    replies = []
    for first in range(0, len(requests), AT_ONCE):
        some = requests[first:first + AT_ONCE]
        for request in some:
            connection.send(request={"tag": 1, "id": new_id()} | request)
        replies += [connection.receive().reply for _ in some]
    return replies


def listed(connection, **query):
    page = connection.call(job={"list": query}).job.list
    later = page.next_after_id and listed(connection, **query | {"after_id": page.next_after_id})
    return [*page.jobs, *page.lines, *(later or [])]


@pytest.mark.parametrize("awaited", ["step", "st*"])
def test_a_chain_by_name_has_one_dependency_a_job(start_cluster, awaited):
    with connect(start_cluster(replicas=1, nodes=1)) as connection:
        call_all(connection, [submit("step", dependencies={"names": [awaited]})] * 500)
        jobs = listed(connection)
    assert len(jobs) == 500 and all(job.status.unmet for job in jobs[1:])
    assert sum(len(job.spec.conditions) for job in jobs) < 550


def test_a_user_has_a_limit_on_dependencies(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    cluster.run("qdel", cluster.qsub("true", "-h"))
    request = submit(dependencies={"after": [{"kind": AFTER_ANY, "job": 1}] * 10000})
    with connect(cluster) as connection:
        replies = [connection.call(**request) for _ in range(201)]
        assert [status_of(reply) for reply in replies] == ["OK"] * 200 + ["QUEUE_FULL"]
        assert "at most 2000000 dependencies" in replies[-1].message
        assert status_of(connection.call(**submit())) == "OK"


def test_many_arrays_do_not_each_fill_the_queue(start_cluster):
    cluster = start_cluster(replicas=1, nodes=1)
    for _ in range(60):
        last = cluster.qsub("true", "-t", "1-1000", "-l", "nodes=9")
    cluster.run("waka submit --wait -t 1-3", stdin="true")
    with connect(cluster) as connection:
        wait_until(lambda: listed(connection, brief=True, members_of=last), "a member of each")
        assert 20000 <= len(listed(connection, brief=True)) <= 20060


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as another user")
@pytest.mark.parametrize("request_, allowed", [
    ({"job": {"hold": {"id": 1, "holds": 1}}}, range(9990, 10010)),
    ({"reservation": {"release": {"id": "x" * 128_000}}}, range(5, 300)),
], ids=["short replies", "long replies"])
def test_a_loop_of_changes_is_refused_and_others_go_on(start_cluster, request_, allowed):
    cluster = start_cluster(replicas=1, nodes=1, config="USERCHANGESPERDAY 10000\n")
    job = cluster.qsub("true", "-h", "-o", "/dev/null", "-e", "/dev/null", user="nobody", cwd="/")
    with connect(cluster) as connection:
        replies = call_all(connection, [request_] * (allowed.stop + 10))
        assert sum("USERCHANGESPERDAY" not in reply.message for reply in replies) in allowed
        assert len(listed(connection)) == 1
    cluster.run("qdel", job, user="nobody", cwd="/")


def test_a_loop_of_revoked_tokens_leaves_room_to_revoke_a_user(start_cluster):
    def revoke(kind, names):
        return {"trust": {"revoke": {"revocations": [{"kind": kind, "name": name}
                                                     for name in names]}}}
    with connect(start_cluster(replicas=1, nodes=1)) as connection:
        replies = [connection.call(**revoke("KIND_TOKEN", [f"{i}-{j}" for j in range(1000)]))
                   for i in range(51)]
        assert [status_of(reply) for reply in replies] == ["OK"] * 50 + ["REFUSED"]
        assert status_of(connection.call(**revoke("KIND_USER", ["ann"]))) == "OK"


def test_one_users_mail_neither_delays_nor_displaces_anothers(shell, start_cluster):
    box, program = shell.cwd / "box", shell.cwd / "sendmail"
    program.write_text(f"""#!/bin/sh
cd {shell.cwd}; echo $3 >> box
until [ -e go ] || [ ! -d /proc/$PPID ]; do sleep 0.1; done
""")
    program.chmod(0o755)
    cluster = start_cluster(replicas=1, nodes=1, config=f"MAILPROGRAM {program}\n")
    address = cluster.status()["replicas"][0]["address"]

    def cause_mail(user, count):
        token = cluster.json("waka", "token", cluster.directory, user)["token"]
        with Connection.tls(address, cluster.directory / "ca.pem") as connection:
            first = connection.send(hello={"token": token}).call(**submit()).job.submit.id
            doomed = submit(spec={"mail": {"at_abort": True, "recipients": [user]}},
                            dependencies={"after": [{"kind": AFTER_OK, "job": first}]})
            assert {status_of(each) for each in call_all(connection, [doomed] * count)} == {"OK"}
        cluster.run("qdel", first)
        wait_until(lambda: not cluster.json("waka jobs"), "the jobs to be dropped")

    cause_mail("daemon", 10_010)
    cause_mail("nobody", 2)
    assert "10 messages" in cluster.run("waka events --kind mail.dropped").stdout
    (shell.cwd / "go").touch()
    wait_until(lambda: box.read_text().count("nobody") == 2, "the second user's mail")
    assert box.read_text().split()[:8].count("nobody") == 2
