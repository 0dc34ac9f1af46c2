"""Faults of wall clocks. One host's jumps either way, perhaps again, and is then put right."""

import contextlib
from typing import Iterator

from harness import wait_until
from harness.clocks import DAY_S, YEAR_S

from .round import Round, fault
from .site import DESKTOP, NODES, PATIENCE_S

# The larger ones pass, in turn: the life of a stored reply, a walltime, the time for which history
# is kept, and the life of a certificate.
JUMPS_S = [2, 20, 11 * 60, DAY_S, 2 * YEAR_S, 15 * YEAR_S]
NOTICED_S = 20
AWAIT_FILE = 'until [ -e "$PBS_O_WORKDIR/$PBS_JOBNAME.end" ]; do sleep 0.2; done'


@contextlib.contextmanager
def jobs_running(round: Round) -> Iterator[None]:
    """One on each node. They cannot be run again, and must live until they are told to end."""
    users = round.users
    names = {node: users.new_name("lasting") for node in NODES}
    for node, name in names.items():
        users.client_at(round.site.replicas).submit(name, AWAIT_FILE, rerunnable=False, node=node)
    for name in names.values():
        users.await_mark("begin", name)
    yield
    for name in names.values():
        (round.site.cwd / f"{name}.end").touch()
    for name in names.values():
        users.await_mark("end", name)


def await_notice(round: Round, victim: str) -> None:
    site = round.site
    site.leader(round.without([victim]))
    servers = ",".join(str(site.socket(host)) for host in round.without([victim]))

    def is_shown() -> bool:
        shown = site.run("waka cluster status", env={"WAKA_SERVER": servers}, status=None)
        return "clock" in (shown.stdout + shown.stderr).lower()
    wait_until(is_shown, f"the status to show the clock of {victim}", PATIENCE_S)


def write_by_clock(round: Round, victim: str) -> None:
    """As a user whose clock is right, and as one who has the victim's."""
    round.users.prove_service(round.site.replicas)
    client = round.users.client_at([victim] * (victim != DESKTOP) + round.site.replicas)
    client.clock = victim
    client.qsub(round.users.new_name("probe"), round.chance)


def jump(round: Round, victim: str) -> None:
    with jobs_running(round):
        offsets_s = [round.chance.choice([-1, 1]) * jump_s
                     for jump_s in round.chance.sample(JUMPS_S, 2)]
        for offset_s in *offsets_s, 0:
            print(f"  the clock of {victim} is off by {offset_s} s\n", end="")
            round.site.clocks.set(victim, offset_s)
            write_by_clock(round, victim)
            if victim in round.site.replicas and abs(offset_s) >= NOTICED_S:
                await_notice(round, victim)
            round.users.prove_start()
            round.linger(1)


@fault
def jump_leader_clock(round: Round) -> None:
    jump(round, round.leader)


@fault
def jump_follower_clock(round: Round) -> None:
    jump(round, round.followers[0])


@fault
def jump_node_clock(round: Round) -> None:
    jump(round, round.chance.choice(NODES))


@fault
def jump_client_clock(round: Round) -> None:
    jump(round, DESKTOP)


@fault
def restart_with_wrong_clock(round: Round) -> None:
    """As after a flat battery: the daemon sees no jump. A replica is then asked to lead."""
    site, victim = round.site, round.chance.choice([round.anyone(), round.anyone(), NODES[1]])
    offset_s = round.chance.choice([-1, 1]) * round.chance.choice(JUMPS_S)
    print(f"  {victim} starts with its clock off by {offset_s} s\n", end="")
    site.kill([victim])
    site.clocks.set(victim, offset_s)
    site.start(victim)
    round.serve_without([victim])
    if victim in site.replicas:
        site.ask(site.leader(), cluster={"transfer": {"id": site.ids[victim]}})
    round.linger(2)
    round.serve_without([victim])
    site.clocks.set(victim, 0)
