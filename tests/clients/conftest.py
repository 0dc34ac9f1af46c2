"""Other people's programs run here, and some call out, so they get a network with only loopback."""

import ctypes
import os
import socket
from pathlib import Path

import pytest

from harness import parallel
from harness.grid_engine import GridEngine
from harness.hosts import run_checked
from harness.places import CLIENTS

CLONE_NEWNS, CLONE_NEWUTS = 0x00020000, 0x04000000


@pytest.fixture(scope="session")
def private_etc(tmp_path_factory):
    """Makes this process a host with only loopback. The folder has its hosts and passwd."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to cut the clients off from the network")
    assert ctypes.CDLL(None).unshare(parallel.CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWUTS) == 0
    run_checked(["mount", "--make-rprivate", "/"], "keeping mounts private")
    run_checked(["ip", "link", "set", "lo", "up"], "raising loopback")
    folder = tmp_path_factory.mktemp("etc")
    (folder / "hosts").touch()
    (folder / "passwd").write_text(Path("/etc/passwd").read_text())
    for name in ("hosts", "passwd"):
        run_checked(["mount", "--bind", folder / name, f"/etc/{name}"], f"replacing {name}")
    return folder


def name_host(etc, name):
    socket.sethostname(name)
    (etc / "hosts").write_text(f"127.0.0.1 {name} localhost\n")


@pytest.fixture(autouse=True)
def isolated(request):
    if request.node.get_closest_marker("clients"):
        request.getfixturevalue("home")


@pytest.fixture
def home(private_etc, scratch, monkeypatch):
    """The user's home for this test, so that no job or client writes to the real one."""
    name_host(private_etc, "login")
    path = scratch / "root"
    path.mkdir()
    passwd = private_etc / "passwd"
    others = [line for line in passwd.read_text().splitlines() if not line.startswith("root:")]
    passwd.write_text("\n".join([f"root:x:0:0::{path}:/bin/bash", *others, ""]))
    for name, value in {"HOME": path, "USER": "root", "LOGNAME": "root"}.items():
        monkeypatch.setenv(name, str(value))
    return path


@pytest.fixture
def conda_bin():
    """The programs of the clients that come from conda-forge."""
    folder = CLIENTS / "conda" / "bin"
    return folder if folder.exists() else pytest.skip("ops/setup --clients found no micromamba")


@pytest.fixture
def grid_engine(private_etc, home, scratch):
    """Debian's Grid Engine, with the queue `batch` and four slots on n1."""
    if not (CLIENTS / "gridengine").exists():
        pytest.skip("ops/setup --clients has not unpacked Grid Engine")
    name_host(private_etc, "n1")
    cell = GridEngine(CLIENTS / "gridengine", scratch / "grid-engine")
    try:
        cell.start()
        yield cell
    finally:
        cell.stop()
