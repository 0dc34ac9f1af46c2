"""A virtual machine with Debian's kernel, systemd and all of cgroup v2. It needs root.

It has no network, and sees this machine's /usr through an overlay. Its root is a disk that lasts
through a reboot, /dev/vdb is a spare one, and /home is a network mount of `home`.
"""

import itertools
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any, Optional

from . import ROOT
from .hosts import PATH, USER
from .waiting import wait_until

PARTS = Path(os.environ.get("WAKA_VM", ROOT / "build-vm"))
BOOT_SCRIPT = Path(__file__).with_name("boot-vm")
# Emulation is slow, and slower still on a busy machine.
PATIENCE_S = 300


class VirtualMachine:
    """The host n1. `options` go to QEMU."""

    def __init__(self, directory: Path, *options: str) -> None:
        self.directory = directory
        self.commands = directory / "commands"
        self.home = directory / "home" / USER
        self.numbers = itertools.count()
        with open(directory / "qemu.log", "w") as log:
            self.qemu = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", BOOT_SCRIPT, directory, PARTS, USER, *options],
                stdin=subprocess.PIPE, stdout=log, stderr=log, env={"PATH": PATH})

    def console(self) -> str:
        path = self.directory / "console"
        return path.read_text(errors="replace") if path.exists() else ""

    def wait_for(self, condition: Any, what: str) -> Any:
        def is_met() -> Any:
            assert self.qemu.poll() is None, (self.directory / "qemu.log").read_text()
            assert "Kernel panic" not in self.console(), self.console()
            return condition()
        return wait_until(is_met, what, PATIENCE_S)

    def wait_for_boot(self) -> None:
        self.wait_for((self.commands / "booted").exists, "the machine to boot")
        (self.commands / "booted").unlink()

    def start(self, script: str, user: str = "root") -> Path:
        """Starts bash in the user's home. The files of its results begin with the path returned."""
        home = "/root" if user == "root" else f"/home/{user}"
        path = self.commands / str(next(self.numbers))
        path.write_text(shlex.join([
            "exec", "setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups", "env", "-i",
            f"--chdir={home}", f"HOME={home}", f"USER={user}", f"PATH={PATH}",
            "bash", "-euo", "pipefail", "-c", script]))
        assert self.qemu.stdin
        self.qemu.stdin.write(f"{path.name}\n".encode())
        self.qemu.stdin.flush()
        return path

    def run(self, script: str, user: str = "root",
            status: Optional[int] = 0) -> subprocess.CompletedProcess[str]:
        """Waits for it too, and checks the exit status unless `status` is None."""
        path = self.start(script, user)
        ended = path.with_suffix(".status")
        code = int(self.wait_for(lambda: ended.exists() and ended.read_text(), script))
        out, err = (path.with_suffix(end).read_text(errors="replace") for end in (".out", ".err"))
        assert status in (None, code), f"{user}:\n{script}\nexited {code}\n{out}{err}"
        return subprocess.CompletedProcess(script, code, out, err)

    def json(self, command: str, user: str = "root") -> Any:
        return json.loads(self.run(f"{command} --json", user).stdout)

    def reboot(self) -> None:
        self.start("systemctl reboot")
        self.wait_for_boot()

    def install(self, packages: Path, *names: str) -> None:
        """Their dependencies are this machine's, of which the guest's dpkg knows nothing."""
        for name in names:
            shutil.copy(next(packages.glob(f"{name}_*.deb")), self.commands)
        self.run("dpkg --install --force-depends /commands/*.deb; rm /commands/*.deb")

    def logs(self) -> dict[str, str]:
        logs = {"console": self.console()}
        if self.qemu.poll() is None and "Kernel panic" not in self.console():
            logs["journal"] = self.run("journalctl --no-pager --lines 60").stdout
        return logs

    def close(self) -> None:
        self.qemu.kill()
        self.qemu.communicate()
