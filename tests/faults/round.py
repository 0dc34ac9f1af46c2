"""What a fault is given to work with, and the list of faults."""

import random
import time
from pathlib import Path
from signal import SIGKILL, SIGTERM
from typing import Any, Callable

from harness import wait_until

from .clients import BALLAST_BYTES, Users
from .site import PATIENCE_S, Site

# Several times what makes a replica take a snapshot.
BALLAST_WRITES_MAX = (100 << 20) // BALLAST_BYTES


class Round:
    def __init__(self, site: Site, users: Users, chance: random.Random) -> None:
        self.site = site
        self.users = users
        self.chance = chance
        self.leader = site.leader()
        self.followers = self.without([self.leader])
        chance.shuffle(self.followers)
        self.outcome = ""

    def without(self, hosts: list[str]) -> list[str]:
        return [host for host in self.site.replicas if host not in hosts]

    def anyone(self) -> str:
        return self.chance.choice([self.leader, self.followers[0]])

    def minority(self, first: str) -> list[str]:
        others = [host for host in self.followers if host != first]
        return [first, *others[:self.chance.randrange(len(self.site.replicas) // 2)]]

    def linger(self, most_s: float = 0.5) -> None:
        """Not a wait for anything: it varies what the next event interrupts."""
        time.sleep(self.chance.uniform(0, most_s))

    def serve_without(self, hosts: list[str]) -> None:
        self.users.prove_service(self.without(hosts))
        self.linger()

    def start(self, hosts: list[str]) -> None:
        for host in hosts:
            self.site.start(host)

    def write_until(self, condition: Callable[[], Any], hosts: list[str]) -> None:
        for _ in range(BALLAST_WRITES_MAX):
            if condition():
                return
            self.users.lengthen_log(hosts)
        wait_until(condition, "the effect of a long log", PATIENCE_S)

    def snapshots(self, host: str) -> set[Path]:
        return set(self.site.data(host).glob("raft/snapshot-*[0-9]"))

    def log_start(self, host: str) -> int:
        """A closed segment is named by its first and last index."""
        return min((int(path.name.split("-")[0]) for path in self.site.data(host).glob("raft/0*")),
                   default=0)

    def compact_past(self, index: int, hosts: list[str]) -> None:
        """A replica that lacks the entry can then catch up only by a snapshot."""
        self.write_until(lambda: all(self.log_start(host) > index for host in hosts), hosts)

    def arm(self, host: str, crash_at: str) -> None:
        self.site.kill([host], SIGTERM)
        self.site.start(host, crash_at)

    def await_crash(self, host: str) -> None:
        assert self.site.daemons[host].wait(PATIENCE_S) == -SIGKILL
        self.serve_without([host])
        self.site.start(host)


FAULTS: dict[str, Callable[[Round], None]] = {}


def fault(function: Callable[[Round], None]) -> Callable[[Round], None]:
    FAULTS[function.__name__.replace("_", "-")] = function
    return function
