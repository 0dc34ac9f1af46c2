"""The packages, and hosts to install them on."""

import os
import subprocess

import pytest

from harness import ROOT


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """A folder of this checkout's Debian packages, or the one that $WAKA_PACKAGES names."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to make hosts")
    if "WAKA_PACKAGES" in os.environ:
        return ROOT / os.environ["WAKA_PACKAGES"]
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run([ROOT / "ops/package", folder], check=True)
    for symbols in folder.glob("*-dbgsym_*"):
        symbols.unlink()
    return folder
