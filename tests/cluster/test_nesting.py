"""Bytes that nest without end, or unpack to far more than their size, are refused unopened."""

import socket
import struct
import threading
from pathlib import Path

import pytest

from harness import is_running
from harness.protocol import Connection, schema, status_of

DEPTH = 20000


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def wrapped(content, numbers):
    """`content` inside fields with these numbers, the outermost first."""
    heads, size = [], len(content)
    for number in reversed(numbers):
        heads.append(varint(number << 3 | 2) + varint(size))
        size += len(heads[-1])
    return b"".join(reversed(heads)) + content


def number_of(message, *names):
    """The numbers of the fields along this path."""
    descriptor, numbers = message.DESCRIPTOR, []
    for name in names:
        numbers.append(descriptor.fields_by_name[name].number)
        descriptor = descriptor.fields_by_name[name].message_type
    return numbers


def nested_submit(depth):
    path = number_of(schema().Frame, "request", "job", "submit", "spec", "array", "exceptions",
                     "spec")
    return wrapped(b"", path[:4] + path[4:] * depth)


def send_raw(connection, packed):
    connection.socket.sendall(struct.pack(">I", len(packed)) + packed)
    return connection


def peak_mb(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


@pytest.fixture
def site(start_cluster):
    return start_cluster(replicas=1, nodes=1)


def stranger(site):
    return Connection.tls(site.status()["replicas"][0]["address"], site.directory / "ca.pem")


def test_a_deep_frame_is_refused_on_every_socket(site):
    with stranger(site) as connection:
        assert "nests over 32 deep" in send_raw(connection, nested_submit(3000)).refusal()
    for process in ("replica-1", "agent-n1"):
        with Connection.unix(site.directory / process / "waka.sock") as connection:
            refusal = send_raw(connection.send(hello={}), nested_submit(DEPTH)).refusal()
            assert "nests over 32 deep" in refusal
        assert is_running(site.pid(process))
    site.wait_for_state(site.qsub("true"))


def test_the_deepest_frame_that_passes_is_answered_through_an_agent(site):
    with Connection.unix(site.directory / "agent-n1/waka.sock") as connection:
        send_raw(connection.send(hello={}), nested_submit(9))
        assert "nests" not in connection.receive().reply.message
        assert status_of(connection.call(job={"list": {}})) == "OK"


def test_a_small_frame_cannot_take_much_memory(site):
    path = number_of(schema().Frame, "request", "job", "submit", "spec", "chunks")
    before_mb = peak_mb(site.pid("replica-1"))
    in_parts = wrapped(wrapped(b"", path[3:]) * 15000, path[:3])
    many_empty = wrapped(wrapped(b"", path[4:]) * 30000, path[:4])
    for packed in (in_parts, many_empty):
        with stranger(site) as connection:
            assert "unpacks to over" in send_raw(connection, packed).refusal()
    assert peak_mb(site.pid("replica-1")) - before_mb < 20


def test_a_client_refuses_a_deep_reply(shell):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(shell.cwd / "mock.sock"))
        listener.listen()

        def serve():
            with Connection(listener.accept()[0]) as connection:
                connection.receive()
                connection.receive()
                send_raw(connection, nested_submit(DEPTH)).receive()
        server = threading.Thread(target=serve)
        server.start()
        shell.run("waka jobs", env={"WAKA_SERVER": str(shell.cwd / "mock.sock"),
                                    "WAKA_TIMEOUT": "1"}, status=1)
        server.join()
