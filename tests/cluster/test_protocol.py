"""The protocol as docs/reference/protocol.md describes it, and the installed C library."""

import os
import re
import sys

from harness import ROOT
from harness.protocol import Connection, compile_schema, new_id, status_of

SUBMIT = {"submit": {"spec": {"name": "x", "chunks": [{"count": 1}]}, "script": b"true\n",
                     "held": True}}

C_PROGRAM = r"""
#include <proto/client.h>
#include <stdio.h>

int main(void)
{
    enum { COUNT = 3000 };
    Waka__Chunk chunk = WAKA__CHUNK__INIT, *chunks[] = {&chunk};
    chunk.count = 1;
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.name = "many";
    spec.chunks = chunks;
    spec.n_chunks = 1;
    Waka__Submit submit = WAKA__SUBMIT__INIT;
    submit.spec = &spec;
    submit.script = binary_of_string("true\n");
    submit.held = true;
    Waka__JobRequest job = WAKA__JOB_REQUEST__INIT;
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&job, submit, &submit);
    oneof_set(&request, job, &job);

    static const Waka__Request *requests[COUNT];
    static const Waka__Reply *replies[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] = &request;
    g_autoptr(WakaClient) client = waka_client_new(NULL, NULL);
    waka_call_many(client, requests, COUNT, replies);
    for (int i = 0; i < COUNT; i++) {
        if (replies[i]->status == WAKA__STATUS__STATUS_OK)
            printf("%d\n", (int)replies[i]->job->submit->id);
        else
            puts(replies[i]->message);
        message_unref(replies[i]);
    }
}
"""


def address_of(cluster, replica):
    return cluster.json("waka cluster status")["replicas"][replica - 1]["address"]


def test_the_documented_program_submits_to_a_follower(cluster):
    page = (ROOT / "docs/reference/protocol.md").read_text()
    (cluster.cwd / "example.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    compile_schema(cluster.prefix / "share/waka/proto", cluster.cwd)
    follower = cluster.followers()[0]
    token = cluster.run("waka", "token", cluster.directory).stdout.strip()

    local = cluster.run(sys.executable, "example.py", cluster.via(follower)["WAKA_SERVER"])
    remote = cluster.run(sys.executable, "example.py", address_of(cluster, follower),
                         env={"WAKA_TOKEN": token})

    assert re.fullmatch(r"1 JOB_STATE_(QUEUED|RUNNING|COMPLETED)\n", local.stdout)
    assert re.fullmatch(r"2 JOB_STATE_(QUEUED|RUNNING|COMPLETED)\n", remote.stdout)
    cluster.wait_for_all()
    assert (cluster.cwd / "hello.o1").read_text() == "hello\n"
    assert (cluster.cwd / "hello.o2").read_text() == "hello\n"


def test_a_retry_at_another_replica_gets_the_first_reply(cluster):
    same = new_id()
    replies = [Connection.unix(cluster.via(replica)["WAKA_SERVER"]).send(hello={})
               .call(id=same, job=SUBMIT) for replica in cluster.replicas()]
    assert [(status_of(reply), reply.job.submit.id) for reply in replies] == [("OK", 1)] * 3
    assert list(cluster.jobs()) == [1]


def test_a_c_program_sends_many_requests_through_the_installed_library(cluster):
    (cluster.cwd / "many.c").write_text(C_PROGRAM)
    library = next(cluster.prefix.rglob("libwaka.so"))
    flags = cluster.run("pkg-config", "--cflags", "--libs", library.parent / "pkgconfig/waka.pc")
    sanitized = b"libasan" in library.read_bytes()
    cluster.run("cc", "-Wall", "-Werror", "many.c", "-o", "many",
                f"-I{cluster.prefix}/include/waka", f"-L{library.parent}", *flags.stdout.split(),
                *(["-fsanitize=address,undefined"] if sanitized else []))
    token = cluster.run("waka", "token", cluster.directory).stdout.strip()

    printed = cluster.run("./many", env={"LD_LIBRARY_PATH": os.fspath(library.parent),
                                         "WAKA_SERVER": address_of(cluster, cluster.followers()[0]),
                                         "WAKA_TOKEN": token}).stdout
    assert printed.splitlines() == [str(number) for number in range(1, 3001)]
