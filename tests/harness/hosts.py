"""Hosts made of namespaces, each with its own address, files and systemd. They need root.

A host sees this machine's /usr, /etc and /var through overlays in memory, so nothing that it
installs reaches the machine. The hosts share /home, know each other's names, and can reach nothing
else. Root has ssh from each to all. Everything lives under one holding process, and goes with it.
"""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Optional

from .waiting import is_running, wait_until

USER = "alice"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
BOOT_SCRIPT = Path(__file__).with_name("boot-host")
# Set aside for examples (RFC 5737).
SUBNET = "192.0.2"


def run_checked(argv: list[str], what: str, status: Optional[int] = 0,
                timeout_s: float = 120) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                            errors="replace", env={"PATH": PATH}, timeout=timeout_s + 10)
    assert status is None or result.returncode == status, \
        f"{what}\nexited {result.returncode}\n{result.stdout}{result.stderr}"
    return result


class Host:
    """A booted host. `root` is its file system, as this process can read and write it."""

    def __init__(self, name: str, cgroup: Path, container: subprocess.Popen[bytes]) -> None:
        self.name = name
        self.cgroup = cgroup
        self.container = container
        self.is_on = True
        self.pid = 0

    @property
    def root(self) -> Path:
        return Path(f"/proc/{self.pid}/root")

    def wait_for_boot(self) -> None:
        def find_init() -> list[str]:
            assert self.container.poll() is None, f"{self.name} did not boot: see its console log"
            processes = self.cgroup / "payload/init.scope/cgroup.procs"
            return processes.read_text().split() if processes.exists() else []

        self.pid = min(map(int, wait_until(find_init, f"systemd on {self.name}")))
        wait_until(lambda: self.run("systemctl is-active test-host.target", status=None)
                   .returncode == 0, f"{self.name} to boot", timeout_s=60)

    def run(self, script: str, user: str = "root", status: Optional[int] = 0,
            timeout_s: float = 120) -> subprocess.CompletedProcess[str]:
        """Runs bash in the user's home, and checks the exit status unless `status` is None."""
        home = "/root" if user == "root" else f"/home/{user}"
        argv = ["nsenter", f"--target={self.pid}", "--all", "--root", "--wd",
                "setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups",
                "env", f"--chdir={home}", f"HOME={home}", f"USER={user}", "LANG=C.UTF-8",
                "timeout", "--verbose", str(timeout_s), "bash", "-euo", "pipefail", "-c", script]
        return run_checked(argv, f"{user}@{self.name}:\n{script}", status, timeout_s)

    def put(self, source: Path, folder: str) -> None:
        """Copies what is in a folder of this machine into one on the host."""
        self.run(f"mkdir -p {shlex.quote(folder)}")
        run_checked(["cp", "-dR", "--preserve=mode", f"{source}/.", f"{self.root}{folder}"], "cp")

    def journal(self) -> str:
        return self.run("journalctl --no-pager --unit 'waka*'", status=None).stdout

    def power_off(self) -> None:
        """Kills all its processes at once, for good."""
        (self.cgroup / "cgroup.kill").write_text("1")
        self.container.wait()
        wait_until(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text()
                   and not is_running(self.pid), f"{self.name} to go off")
        self.is_on = False


class Network:
    """Hosts on one bridge. `directory` gets the shared `home` and each host's console log."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.hosts: dict[str, Host] = {}
        self.home = directory / "home"
        self.home.mkdir()
        (directory / "hosts").write_text("127.0.0.1 localhost\n")
        mounts = run_checked(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], "finding cgroups")
        own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
        self.cgroups = Path(mounts.stdout.split()[0])
        self.cgroup = self.cgroups / own / f"{directory.name}-{os.getpid()}"
        self.cgroup.mkdir()
        # It waits for the end of its input, so even a test that is killed leaves no host running.
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc",
             "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout and self.holder.stdout.readline(), "unshare failed"
        children = Path(f"/proc/{self.holder.pid}/task/{self.holder.pid}/children").read_text()
        self.inside = ["nsenter", f"--target={int(children)}", "--mount", "--net", "--pid"]
        self.run(f"""
            mount -t tmpfs -o mode=755 none /run
            mount --bind {self.cgroups} /sys/fs/cgroup
            for bridge in together apart; do ip link add $bridge up type bridge; done
            cd {directory}
            ssh-keygen -q -t ed25519 -N '' -f user-key
            dropbearkey -t ed25519 -f host-key""")

    def __getitem__(self, name: str) -> Host:
        return self.hosts[name]

    def run(self, script: str) -> None:
        """Runs bash where the bridge is. Each host's port there has the host's name."""
        run_checked([*self.inside, "bash", "-ec", script], script)

    def boot(self, *names: str) -> list[Host]:
        for name in names:
            address = f"{SUBNET}.{len(self.hosts) + 1}"
            with open(self.directory / "hosts", "a") as hosts:
                print(address, name, file=hosts)
            cgroup = self.cgroup / name
            cgroup.mkdir()
            with open(self.directory / f"{name}.console", "w") as console:
                container = subprocess.Popen(
                    [*self.inside, BOOT_SCRIPT, self.directory, name, address,
                     cgroup.relative_to(self.cgroups), USER],
                    stdin=subprocess.DEVNULL, stdout=console, stderr=console, env={"PATH": PATH})
            self.hosts[name] = Host(name, cgroup, container)
        for name in names:
            self[name].wait_for_boot()
        return [self[name] for name in names]

    def partition(self, *names: str) -> None:
        """The named hosts reach only each other. With no names, all are together again."""
        self.run("\n".join(f"ip link set dev {name} master "
                           f"{'apart' if name in names else 'together'}" for name in self.hosts))

    def logs(self) -> dict[str, str]:
        return {name: host.journal() if host.is_on and host.pid
                else (self.directory / f"{name}.console").read_text(errors="replace")
                for name, host in self.hosts.items()}

    def close(self) -> None:
        self.holder.communicate()
        for host in self.hosts.values():
            host.container.wait()
        wait_until(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text(),
                   "the hosts to go off")
        for cgroup, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(cgroup)
