"""What lets pytest-xdist's workers share one machine."""

import contextlib
import ctypes
import fcntl
import os
import shutil
from pathlib import Path
from typing import Callable, Iterator

import pytest

from .hosts import run_checked

CLONE_NEWNET = 0x40000000


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def common_folder(config: pytest.Config) -> Path:
    """A temporary folder that is the same for all workers of this run."""
    own = config._tmp_path_factory.getbasetemp()
    return own.parent if is_worker(config) else own


@contextlib.contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    with open(path, "a") as file:
        fcntl.flock(file, how)
        yield


def made_once(config: pytest.Config, name: str, fill: Callable[[Path], object]) -> Path:
    """A folder that the first worker to ask fills, while any others wait."""
    folder = common_folder(config) / name
    done = folder.with_suffix(".done")
    with locked(folder.with_suffix(".lock")):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder


def take_own_loopback() -> None:
    """Otherwise another worker can take the port of a replica that a test has stopped.

    It needs root.
    """
    if os.geteuid() == 0 and ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0:
        run_checked(["ip", "link", "set", "lo", "up"], "raising loopback")


def group_of(item: pytest.Item) -> str:
    """The tests of a group run one after another, in one worker."""
    if item.get_closest_marker("alone"):
        return "alone"
    if "chromium" in item.fixturenames:
        return "browser"
    if "waka_login" in item.fixturenames:
        return "slurm"
    if "vm" in item.fixturenames:
        return "vm"
    return "floods" if item.path.name == "test_overload.py" else ""


def arrange(items: list[pytest.Item]) -> None:
    """Groups take longest, so they begin first. What must be alone comes last."""
    for item in items:
        if group := group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: (group_of(item) == "alone", not group_of(item)))


def turn_of(item: pytest.Item) -> contextlib.AbstractContextManager[None]:
    how = fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH
    return locked(common_folder(item.config) / "machine.lock", how)
