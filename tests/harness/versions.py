"""Moving a local cluster from one version of Waka to another."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

from .cluster import Cluster
from .places import BUILD, ROOT

RELEASED_COMMIT = "c9949df"

# What systemd would do for one replica of a local cluster: restart PROGRAM FOLDER.
RESTART = """#!/bin/sh
pid=$(cat "$2/pid")
kill "$pid"
while grep -q wakad "/proc/$pid/cmdline" 2>/dev/null || ! flock -n "$2/data" true; do
    sleep 0.02
done
setsid "$1" "$2" </dev/null >>"$2/log" 2>&1 &
echo $! >"$2/pid"
"""


def next_release(prefix: Path, destination: Path) -> Path:
    """An installed tree like `prefix`, whose wakad has a newer version and format."""
    shutil.copytree(prefix, destination, symlinks=True)
    shutil.copy(BUILD / "tests/upgrade/wakad", destination / "bin")
    return destination


def released_tree(directory: Path) -> Path:
    """The last release, installed. It is built from git, unless $WAKA_RELEASED_BUILD has that."""
    build = os.environ.get("WAKA_RELEASED_BUILD") or build_commit(RELEASED_COMMIT, directory)
    subprocess.run(["meson", "install", "-C", build, "--quiet", "--no-rebuild", "--destdir",
                    directory / "installed"], check=True)
    return next((directory / "installed").rglob("bin/waka")).parents[1]


def build_commit(commit: str, directory: Path) -> Path:
    """Skips the test where the source is no clone that has the commit."""
    git = ["git", "-C", str(ROOT)]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit]).returncode:
        pytest.skip(f"needs the commit {commit} in git")
    archive = subprocess.run([*git, "archive", commit], check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    subprocess.run(["meson", "setup", "build", "--buildtype=plain", "-Dwerror=false"],
                   cwd=directory, check=True)
    subprocess.run(["ninja", "-C", "build"], cwd=directory, check=True)
    return directory / "build"


def restart_command(cluster: Cluster, prefix: Path) -> str:
    """For `waka cluster upgrade --restart-with`."""
    script = cluster.cwd / "restart"
    script.write_text(RESTART)
    script.chmod(0o755)
    words = script, prefix / "bin/wakad", cluster.directory / "replica-"
    return shlex.join(map(str, words)) + "{id}"


def roll(cluster: Cluster, prefix: Path, **options: Any) -> subprocess.CompletedProcess[str]:
    return cluster.run("waka", "cluster", "upgrade", "--restart-with",
                       restart_command(cluster, prefix), **options)
