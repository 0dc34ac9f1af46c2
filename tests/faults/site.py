"""A cluster made by `waka init`, with each daemon on a host and a disk of its own."""

import configparser
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path
from signal import SIGKILL
from typing import Any, Optional

from harness import Shell, wait_until
from harness.clocks import Clocks
from harness.protocol import Connection

from .disks import Rack
from .network import Network

NODES = ["n1", "n2"]
PROCS = 3
NODE_LOST_S = 5
# Whose jobs are checked; who floods; and who floods with what only an administrator may ask.
USER, FLOODER, FLOODING_ADMIN = "root", "nobody", "daemon"
CONFIG = f"""ALLOWROOTJOBS TRUE
JOBKILLDELAY 1
NODELOSTTIME {NODE_LOST_S}
DEFERTIME 0
ADMIN1 {USER} {FLOODING_ADMIN}
USERCFG[{FLOODER}] MAXJOB=1 RSVMAXCOUNT=20
"""
PATIENCE_S = 90
# The clock of a user's own machine, which has no daemon.
DESKTOP = "desktop"
# A daemon fails the round if it has ever held more, and is not given more than the cap.
MEMORY_MAX_MB = 256
MEMORY_CAP_MB = 1024


class Site(Shell):
    """Daemons are known by their hosts: r1, r2, ... and n1, n2. Logs go to `cwd`."""

    def __init__(self, prefix: Path, cwd: Path, replica_count: int) -> None:
        super().__init__(prefix, cwd)
        self.replicas = [f"r{number}" for number in range(1, replica_count + 1)]
        self.ids = {host: number for number, host in enumerate(self.replicas, 1)}
        self.network = Network(self.replicas + NODES)
        self.replica_rack = Rack("replicas", self.replicas)
        self.node_rack = Rack("nodes", NODES)
        self.clocks = Clocks(cwd / "clocks", [*self.replicas, *NODES, DESKTOP])
        self.is_sanitized = b"libasan" in (prefix / "bin/wakad").read_bytes()
        self.peak_mb = 0
        self.founded_s = time.time()
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        self.env["WAKA_SERVER"] = ",".join(str(self.socket(host)) for host in self.replicas)
        self.env["WAKA_TIMEOUT"] = str(PATIENCE_S)

    def found(self) -> None:
        addresses = ",".join(self.network.addresses[host] for host in self.replicas)
        self.run(f"waka init site --replicas {addresses} --nodes {','.join(NODES)} --vouch")
        for host in self.replicas + NODES:
            self.configure(host)
            self.start(host)
        (self.cwd / "waka.cfg").write_text(CONFIG)
        self.leader()
        self.run("waka config apply waka.cfg")
        wait_until(lambda: len(self.json("waka nodes")) == len(NODES), "the nodes", PATIENCE_S)

    def folder(self, host: str) -> Path:
        name = f"agent-{host}" if host in NODES else f"replica-{self.ids[host]}"
        return self.cwd / "site" / name

    def socket(self, host: str) -> Path:
        return self.cwd / f"{host}.sock"

    def data(self, host: str) -> Path:
        return (self.node_rack if host in NODES else self.replica_rack)[host] / "data"

    def log(self, host: str) -> Path:
        return self.cwd / f"{host}.log"

    def count_in_logs(self, words: str) -> int:
        return sum(self.log(host).read_text().count(words) for host in self.daemons)

    def configure(self, host: str) -> None:
        path = self.folder(host) / ("agent.conf" if host in NODES else "wakad.conf")
        settings = configparser.ConfigParser()
        settings.read(path)
        if host in NODES:
            settings["agent"].update(socket=str(self.socket(host)), spool=str(self.data(host)),
                                     procs=str(PROCS),
                                     listen=f"{self.network.addresses[host]}:15101")
        else:
            settings["replica"].update(socket=str(self.socket(host)), data=str(self.data(host)))
        with open(path, "w") as file:
            settings.write(file)

    def start(self, host: str, crash_at: Optional[str] = None) -> None:
        program = "waka-agent" if host in NODES else "wakad"
        env = self.env | self.clocks.env(host) | ({"WAKA_CRASH_AT": crash_at} if crash_at else {})
        with open(self.log(host), "a") as log:
            self.daemons[host] = subprocess.Popen(
                [*self.network.enter(host), program, self.folder(host)], env=env, cwd=self.cwd,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if not self.is_sanitized:
            resource.prlimit(self.daemons[host].pid, resource.RLIMIT_DATA,
                             (MEMORY_CAP_MB << 20,) * 2)

    def check_memory(self) -> None:
        """Of the daemons that are up. The sanitizer keeps freed memory, so it hides the answer."""
        for host, daemon in self.daemons.items():
            if self.is_up(host) and not self.is_sanitized:
                status = Path(f"/proc/{daemon.pid}/status").read_text()
                peak_mb = sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) >> 10
                assert peak_mb <= MEMORY_MAX_MB, f"{host} has held {peak_mb} MB"
                self.peak_mb = max(self.peak_mb, peak_mb)

    def is_up(self, host: str) -> bool:
        return self.daemons[host].poll() is None

    def signal(self, hosts: list[str], how: int) -> None:
        for host in hosts:
            self.daemons[host].send_signal(how)

    def kill(self, hosts: list[str], how: int = SIGKILL) -> None:
        self.signal(hosts, how)
        for host in hosts:
            self.daemons[host].wait(PATIENCE_S)

    def ask(self, host: str, **request: Any) -> Any:
        """None if it does not answer."""
        try:
            with Connection.unix(self.socket(host)) as connection:
                return connection.send(hello={}).call(**request)
        except OSError:
            return None

    def describe(self, host: str) -> Any:
        reply = self.ask(host, cluster={"describe": {}})
        return reply and reply.cluster.describe

    def leader(self, among: Optional[list[str]] = None) -> str:
        def leading() -> Optional[str]:
            return next((host for host in among or self.replicas
                         if (found := self.describe(host)) and found.role == "leader"), None)
        return wait_until(leading, "a leader", PATIENCE_S)

    def wait_for_index(self, index: int) -> None:
        """Until every replica has applied it. No daemon may end meanwhile."""
        def has_applied(host: str) -> bool:
            for each, daemon in self.daemons.items():
                assert self.is_up(each), f"{each} ended by itself, with status {daemon.returncode}"
            found = self.describe(host)
            return bool(found) and found.applied_index >= index
        for host in self.replicas:
            wait_until(lambda: has_applied(host), f"{host} to reach index {index}", PATIENCE_S)

    def verdicts(self) -> dict[str, str]:
        """By host, what `waka cluster verify` finds."""
        report = self.json("waka cluster verify", status=None, timeout_s=2 * PATIENCE_S)
        found = {replica["id"]: replica["verdict"] for replica in report["replicas"]}
        return {host: found[number] for host, number in self.ids.items()}

    def insist(self, command: str, done: str) -> None:
        """Repeats a step that the cluster may refuse while it settles. `done` is in the refusal
        that shows an earlier try to have worked."""
        def works() -> bool:
            result = self.run(command, status=None, timeout_s=3 * PATIENCE_S)
            return result.returncode == 0 or done in result.stderr
        wait_until(works, command, PATIENCE_S)

    def replace(self, host: str) -> None:
        """As the runbook says: an empty replica under a new id, at the same address."""
        address = self.network.addresses[host]
        self.kill([host])
        self.insist(f"waka cluster remove {self.ids[host]}", "removed")
        shutil.rmtree(self.data(host))
        self.run(f"waka certify site --replica {address}")
        self.ids[host] = max(self.ids.values()) + 1
        self.configure(host)
        self.start(host)
        wait_until(lambda: self.describe(host), f"{host} to start", PATIENCE_S)
        self.insist(f"waka cluster add {address}", "already")

    def close(self) -> None:
        self.kill(list(self.daemons))
        self.network.close()
        self.replica_rack.close()
        self.node_rack.close()
