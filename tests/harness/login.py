"""A login host made of namespaces, so that what commands print is the same on every machine.

It is called `login`, has only loopback, and knows the users alice and bob. It needs root. All that
is started on it goes with it, and with the process that made it.
"""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Optional

from .hosts import PATH

USERS = {"alice": 1501, "bob": 1502}
FILES = {
    "etc/hosts": "127.0.0.1 login localhost n1 n2 n3 n4\n",
    "etc/passwd": "root:x:0:0::/home/root:/bin/bash\n" + "".join(
        f"{name}:*:{uid}:1500::/home/{name}:/bin/bash\n" for name, uid in USERS.items()),
    "etc/group": "root:x:0:\ntty:x:5:\nstaff:x:1500:\n",
    "etc/profile": f"export PATH={PATH} FROM_PROFILE=yes\n",
    "etc/timezone": "UTC\n",
}


class Login:
    """`folder` holds its files. Each of `layers` is a folder whose files it sees in another."""

    def __init__(self, folder: Path, files: dict[str, str], layers: dict[str, Path]) -> None:
        self.folder = folder
        self.env = {"PATH": PATH, "TZ": "UTC", "G_DEBUG": "fatal-criticals"}
        for name, text in (FILES | files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        for name, uid in {"root": 0, **USERS}.items():
            (folder / "home" / name).mkdir(parents=True)
            os.chown(folder / "home" / name, uid, -1)
        mounts = [shlex.join(["mount", "-t", "overlay", "overlay", "-o", f"lowerdir={top}:{path}",
                              path]) for path, top in {**layers, "/etc": folder / "etc"}.items()]
        # The shell is the host's first process, so it buries orphans until its input ends.
        script = "\n".join(["hostname login", "ip link set lo up", "ip addr add 127.0.0.2/8 dev lo",
                            *mounts, "mount -t tmpfs -o mode=755 tmpfs /run",
                            f"mount --bind {folder}/home /home", "echo ready", "cat", "exit"])
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc",
             "bash", "-ec", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.env)
        assert self.holder.stdout.readline() == b"ready\n"

    def entry(self, user: str) -> list[str]:
        """The words that run a command on it as `user`, at home."""
        spaces = f"/proc/{self.holder.pid}/ns"
        ids = [f"--setuid={USERS[user]}", "--setgid=1500"] if user in USERS else []
        return ["nsenter", f"--target={self.holder.pid}", "--net", "--mount", "--uts", "--ipc",
                f"--pid={spaces}/pid_for_children", *ids, "env", f"--chdir=/home/{user}",
                f"HOME=/home/{user}", f"USER={user}", f"LOGNAME={user}", "SHELL=/bin/bash"]

    def run(self, script: str, user: str = "root", status: Optional[int] = 0,
            timeout_s: float = 120) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([*self.entry(user), "bash", "-c", script], env=self.env,
                                stdin=subprocess.DEVNULL, capture_output=True, text=True,
                                errors="replace", timeout=timeout_s)
        assert status is None or result.returncode == status, \
            f"{script}\nexited {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def succeeds(self, script: str) -> bool:
        return self.run(script, status=None).returncode == 0

    def __enter__(self) -> "Login":
        return self

    def __exit__(self, *_: object) -> None:
        self.holder.communicate()
