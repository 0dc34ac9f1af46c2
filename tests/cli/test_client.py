"""The client library's retries, seen through a command, against servers that follow a script."""

import contextlib
import itertools
import socket
import threading

import pytest

from harness.protocol import Connection

SUBMITTED = {"cluster_name": "mock", "job": {"submit": {"id": 7}}}
UNAVAILABLE = {"status": "STATUS_UNAVAILABLE", "message": "there is no leader"}
INTERRUPTED = {"status": "STATUS_INTERRUPTED", "message": "the leader was lost"}
HANG_UP = "hang up"
GARBAGE = "garbage"


class Server(threading.Thread):
    """Does to each request what its script says; the last step repeats."""

    def __init__(self, path, script):
        super().__init__()
        self.listener = socket.create_server(str(path), family=socket.AF_UNIX)
        self.steps = itertools.chain(script, itertools.repeat(script[-1]))
        self.requests = []

    def run(self):
        with contextlib.suppress(OSError):
            while True:
                with contextlib.closing(Connection(self.listener.accept()[0])) as connection:
                    self.serve(connection)

    def serve(self, connection):
        assert connection.receive().HasField("hello")
        request = connection.receive().request
        self.requests.append(request)
        step = next(self.steps)
        if step == GARBAGE:
            connection.socket.sendall(b"\0\0\0\1\xff")
        elif step != HANG_UP:
            connection.send(reply={"tag": request.tag} | step)


@pytest.fixture
def serve(shell):
    """Makes the shell's servers a dead one, then one with this script."""
    servers = []

    def start(*script):
        servers.append(Server(shell.cwd / "mock.sock", script))
        servers[0].start()
        shell.env["WAKA_SERVER"] = "./dead.sock, ./mock.sock"
        return servers[0]

    yield start
    servers[0].listener.shutdown(socket.SHUT_RDWR)
    servers[0].join()
    servers[0].listener.close()


def test_every_retry_carries_the_same_id(shell, serve):
    server = serve(UNAVAILABLE, INTERRUPTED, HANG_UP, GARBAGE, SUBMITTED)
    assert shell.run("qsub", stdin="true").stdout == "7.mock\n"
    assert len(server.requests) == 5 and server.requests[0].id.client
    assert all(request == server.requests[0] for request in server.requests)


def test_a_refusal_is_not_retried(shell, serve):
    server = serve({"status": "STATUS_REFUSED", "message": "too many jobs"})
    assert "too many jobs" in shell.run("waka submit -", stdin="true", status=1).stderr
    assert len(server.requests) == 1


@pytest.mark.parametrize("command, first, verdict", [
    ("qsub", UNAVAILABLE, "there is no leader); the request had no effect\n"),
    ("qsub", INTERRUPTED, "may have taken effect, so check before repeating it\n"),
    ("qsub", HANG_UP, "may have taken effect, so check before repeating it\n"),
    ("waka jobs", HANG_UP, "there is no leader)\n"),
])
def test_giving_up_says_whether_a_write_may_have_happened(shell, serve, command, first, verdict):
    serve(first, UNAVAILABLE)
    result = shell.run(command, stdin="true", env={"WAKA_TIMEOUT": "1"}, status=1)
    assert "did not answer in 1 s" in result.stderr and result.stderr.endswith(verdict)


@pytest.mark.parametrize("env, message", [
    ({"WAKA_SERVER": "./none", "WAKA_TIMEOUT": "0.1"}, "./none: cannot connect: No such file"),
    ({"WAKA_SERVER": "head1"}, "'head1' is neither a socket's path nor HOST:PORT"),
    ({"WAKA_SERVER": "127.0.0.1:1"}, "needs WAKA_TOKEN"),
    ({"WAKA_SERVER": "127.0.0.1:1", "WAKA_TOKEN": "x", "WAKA_CA": "none"}, "WAKA_CA: cannot read"),
    ({"WAKA_TIMEOUT": "soon"}, "WAKA_TIMEOUT: 'soon' is not a number of seconds"),
])
def test_a_bad_setting_is_named(shell, env, message):
    assert message in shell.run("waka jobs", env=env, status=1).stderr
