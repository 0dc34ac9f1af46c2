"""The packages, and hosts to install them on."""

import os
import subprocess

import pytest

from harness import ROOT
from harness.parallel import made_once
from harness.vm import PARTS
from harness.vm_site import Site

# Two memory nodes, each with two cores of two threads.
TWO_SOCKETS = ["-smp", "8,sockets=2,cores=2,threads=2"] + [
    word for node in (0, 1) for word in (
        "-object", f"memory-backend-ram,id=memory{node},size=768M",
        "-numa", f"node,memdev=memory{node},cpus={4 * node}-{4 * node + 3}")]


def build_packages(folder):
    subprocess.run([ROOT / "ops/package", folder], check=True)
    for symbols in folder.glob("*-dbgsym_*"):
        symbols.unlink()


@pytest.fixture(scope="session")
def packages(pytestconfig):
    """A folder of this checkout's Debian packages, or the one that $WAKA_PACKAGES names."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to make hosts")
    if "WAKA_PACKAGES" in os.environ:
        return ROOT / os.environ["WAKA_PACKAGES"]
    return made_once(pytestconfig, "packages", build_packages)


@pytest.fixture(scope="session")
def next_packages(packages, tmp_path_factory):
    """The same files under a later version, which apt takes for an upgrade."""
    folder = tmp_path_factory.mktemp("next-packages")
    for package in packages.glob("*.deb"):
        name, version, _ = package.name.split("_")
        tree = tmp_path_factory.mktemp(name)
        subprocess.run(["dpkg-deb", "--raw-extract", package, tree], check=True)
        control = tree / "DEBIAN/control"
        control.write_text(control.read_text().replace(version, f"{version}+next"))
        tree.chmod(0o755)
        subprocess.run(["dpkg-deb", "-Znone", "--build", tree, folder], check=True)
    return folder


@pytest.fixture(scope="session")
def booted_site(packages, tmp_path_factory):
    if not (PARTS / "kernel").exists():
        pytest.skip("needs the kernel that ops/setup --long fetches on amd64")
    site = Site(tmp_path_factory.mktemp("vm"), *TWO_SOCKETS)
    try:
        site.set_up(packages)
        yield site
    finally:
        site.close()


@pytest.fixture
def vm(booted_site, request):
    """A cluster in a virtual machine, which the tests share."""
    request.node.clusters = [booted_site]
    yield booted_site
    booted_site.clear()
