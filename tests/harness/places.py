"""Where the source, the build and the outside data are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("WAKA_BUILD", "build")
SHARED = ROOT / os.environ.get("WAKA_SHARED", "../shared")
# Where `ops/setup --clients` puts what it does not install.
CLIENTS = ROOT / os.environ.get("WAKA_CLIENTS", "build-clients")


def shared_file(name: str) -> Path:
    """A file or folder of outside data. Skips the test if it is not there."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}")
    return path
