"""Moving a local cluster from one version of Waka to another."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

from .cluster import Cluster
from .places import BUILD, ROOT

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


def build_commit(commit: str, directory: Path) -> Path:
    """Builds and installs a commit of this repository, and returns the installed tree."""
    source = directory / "source"
    source.mkdir(parents=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], check=True,
                             stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    subprocess.run(["meson", "setup", "build", "--buildtype=plain", "-Dwerror=false",
                    f"--prefix={directory / 'installed'}"], cwd=source, check=True)
    subprocess.run(["meson", "install", "-C", "build", "--quiet"], cwd=source, check=True)
    return directory / "installed"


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


def use_programs(cluster: Cluster, prefix: Path) -> None:
    """Commands come from `prefix` from now on, and so do the daemons that they start."""
    cluster.env["PATH"] = f"{prefix / 'bin'}{os.pathsep}{cluster.env['PATH']}"
