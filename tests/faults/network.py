"""Hosts that are only network namespaces, with a firewall each. For use in the sandbox."""

import os
import signal
import subprocess
from typing import Iterable

from harness.hosts import PATH, SUBNET


def shell(script: str) -> str:
    return subprocess.run(["bash", "-euc", script], env={"PATH": PATH}, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


class Network:
    """Hosts on one bridge. They share files, so their Unix sockets are never cut off."""

    def __init__(self, hosts: Iterable[str]) -> None:
        self.addresses = {host: f"{SUBNET}.{number}" for number, host in enumerate(hosts, 1)}
        self.filtering: set[str] = set()
        shell("ip link add name switch up type bridge")
        for host, address in self.addresses.items():
            shell(f"""
                ip netns add {host}
                ip link add name {host} up master switch type veth peer name cable netns {host}
                ip -n {host} address add {address}/24 dev cable
                ip -n {host} link set cable up
                ip -n {host} link set lo up""")

    @staticmethod
    def enter(host: str) -> list[str]:
        """What to put before a command."""
        return ["nsenter", f"--net=/run/netns/{host}"]

    def deafen(self, hosts: Iterable[str], senders: Iterable[str], percent: int = 100) -> None:
        """The hosts drop this share of the packets from the senders."""
        addresses = ", ".join(self.addresses[sender] for sender in senders)
        for host in hosts:
            self.filtering.add(host)
            shell(f"""ip netns exec {host} nft '
                add table ip faults
                add chain ip faults input {{ type filter hook input priority 0; }}
                add rule ip faults input ip saddr {{ {addresses} }} \
                    numgen random mod 100 <= {percent - 1} drop'""")

    def cut(self, some: list[str], others: list[str]) -> None:
        self.deafen(some, others)
        self.deafen(others, some)

    def isolate(self, hosts: list[str]) -> None:
        self.cut(hosts, [host for host in self.addresses if host not in hosts])

    def heal(self) -> None:
        while self.filtering:
            shell(f"ip netns exec {self.filtering.pop()} nft delete table ip faults")

    @staticmethod
    def processes(host: str) -> list[int]:
        return [int(pid) for pid in shell(f"ip netns pids {host}").split()]

    def kill_all_on(self, host: str) -> None:
        """Stops them first, so that none sees another die."""
        while pids := self.processes(host):
            for how in signal.SIGSTOP, signal.SIGKILL:
                for pid in pids:
                    try:
                        os.kill(pid, how)
                    except ProcessLookupError:
                        pass

    def close(self) -> None:
        for host in self.addresses:
            self.kill_all_on(host)
            shell(f"ip link delete {host}; ip netns delete {host}")
        shell("ip link delete switch")
