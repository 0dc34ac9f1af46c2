"""Speaking the protocol directly, as a client or as a stand-in for a server."""

import functools
import importlib
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from types import ModuleType
from typing import Any, Optional

from .places import ROOT


def compile_schema(schemas: Path, output: Path) -> None:
    subprocess.run(["protoc", "-I", schemas, "--python_out", output, *schemas.glob("*.proto")],
                   check=True)


@functools.cache
def schema() -> ModuleType:
    """The module that protoc makes of waka.proto."""
    with tempfile.TemporaryDirectory() as directory:
        compile_schema(ROOT / "proto/schema", Path(directory))
        sys.path.insert(0, directory)
        module = importlib.import_module("waka_pb2")
        sys.path.remove(directory)
    return module


def status_of(reply: Any) -> str:
    """Such as "OK" or "DENIED"."""
    return schema().base__pb2.Status.Name(reply.status).removeprefix("STATUS_")


def new_id() -> dict[str, Any]:
    return {"client": str(uuid.uuid4()), "sequence": 1, "created_s": int(time.time())}


class Connection:
    """Frames over a socket. Messages are given as dictionaries."""

    def __init__(self, connected: socket.socket) -> None:
        connected.settimeout(20)
        self.socket = connected
        self.stream = connected.makefile("rb")

    @classmethod
    def unix(cls, path: object) -> "Connection":
        connected = socket.socket(socket.AF_UNIX)
        try:
            connected.connect(str(path))
        except OSError:
            connected.close()
            raise
        return cls(connected)

    @classmethod
    def tls(cls, address: str, authority: Path, host: Optional[Path] = None) -> "Connection":
        """`host` is a folder whose certificate is to be shown."""
        context = ssl.create_default_context(cafile=authority)
        if host:
            context.load_cert_chain(host / "cert.pem", host / "key.pem")
        name, _, port = address.rpartition(":")
        plain = socket.create_connection((name, int(port)))
        return cls(context.wrap_socket(plain, server_hostname="waka-replica"))

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: Any) -> None:
        self.close()

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def send(self, **body: Any) -> "Connection":
        packed = schema().Frame(**body).SerializeToString()
        self.socket.sendall(struct.pack(">I", len(packed)) + packed)
        return self

    def receive(self) -> Any:
        """The next frame, or None at the end of the stream."""
        header = self.stream.read(4)
        if len(header) < 4:
            return None
        (size,) = struct.unpack(">I", header)
        packed = self.stream.read(size)
        return schema().Frame.FromString(packed) if len(packed) == size else None

    def call(self, **request: Any) -> Any:
        frame = self.send(request={"tag": 1, "id": new_id()} | request).receive()
        if frame is None:
            raise ConnectionResetError("the server closed the connection")
        return frame.reply

    def refusal(self) -> str:
        """Expects the connection to be refused and closed, and returns `STATUS: message`."""
        reply = self.receive().reply
        assert reply.tag == 0 and self.receive() is None
        return f"{status_of(reply)}: {reply.message}"
