"""Faults of processes, the network and disks.

Each does its harm, sees that the cluster serves if it should, and mends it.
"""

import base64
import os
import random
import re
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP
from typing import Callable, Iterator

from harness import wait_until

from .checker import Mark
from .round import Round, fault
from .site import NODE_LOST_S, NODES, PATIENCE_S

EXPLANATION = re.compile("replace|is damaged")
# Not so long that the paused replica's connections are given up, with what is queued in them.
LONG_PAUSE_S = 6
# Of noise, since a snapshot is compressed.
LARGE_SCRIPTS = 40
LARGE_SCRIPT_BYTES = 150_000


# Processes


@fault
def kill_minority(round: Round) -> None:
    victims = round.minority(round.anyone())
    round.site.kill(victims)
    round.serve_without(victims)
    round.start(victims)


@fault
def kill_at_random(round: Round) -> None:
    """Any daemons, up to all, and again while they recover."""
    hosts = round.site.replicas + NODES
    for _ in range(round.chance.randint(1, 3)):
        victims = round.chance.sample(hosts, round.chance.randint(1, len(hosts)))
        round.site.kill(victims)
        round.linger(0.3)
        round.start(victims)
        round.linger()


@fault
def pause_leader(round: Round) -> None:
    round.site.signal([round.leader], SIGSTOP)
    round.serve_without([round.leader])
    round.site.signal([round.leader], SIGCONT)


@fault
def pause_until_snapshot(round: Round) -> None:
    """It wakes to a queue of old messages, and each of its answers asks for the snapshot."""
    site, victim = round.site, round.followers[0]
    others = round.without([victim])
    snapshots = site.log(victim).read_text().count("restored a snapshot")
    site.signal([victim], SIGSTOP)
    missed = round.users.prove_service(others)
    client = round.users.client_at(others)
    held = {}
    for _ in range(LARGE_SCRIPTS):
        name = round.users.new_name("large")
        noise = base64.b64encode(round.chance.randbytes(LARGE_SCRIPT_BYTES)).decode()
        held[name] = client.submit(name, f"# {noise}", held=True)
    round.compact_past(missed + LARGE_SCRIPTS, others)
    time.sleep(LONG_PAUSE_S)
    site.signal([victim], SIGCONT)
    site.wait_for_index(round.users.prove_service(others))
    assert site.log(victim).read_text().count("restored a snapshot") > snapshots
    for name, job in held.items():
        client.cancel_held(name, job)


@fault
def crash_before_launch(round: Round) -> None:
    site, victim = round.site, round.followers[0]
    round.arm(victim, "commit")

    def has_led() -> bool:
        if (leader := site.leader()) != victim:
            site.ask(leader, cluster={"transfer": {"id": site.ids[victim]}})
        return not site.is_up(victim)
    wait_until(has_led, f"{victim} to lead and start a job", PATIENCE_S)
    round.await_crash(victim)


@fault
def crash_mid_apply(round: Round) -> None:
    victim = round.anyone()
    round.arm(victim, f"apply:{round.chance.randint(1, 40)}")
    round.await_crash(victim)


@fault
def crash_mid_snapshot(round: Round) -> None:
    victim = round.anyone()
    round.arm(victim, "snapshot")
    round.write_until(lambda: not round.site.is_up(victim), round.without([victim]))
    round.await_crash(victim)


@fault
def kill_while_writing_snapshot(round: Round) -> None:
    """libraft does the writing, so there is no crash point: a new file is the signal."""
    site, victim = round.site, round.anyone()
    folder = site.data(victim) / "raft"

    def names() -> set[str]:
        return {name for name in os.listdir(folder) if "snapshot" in name or "tmp" in name}

    def kill_at_new_file(old: set[str]) -> None:
        while site.is_up(victim) and names() <= old:
            time.sleep(0.0005)
        site.signal([victim], SIGKILL)
    threading.Thread(target=kill_at_new_file, args=[names()], daemon=True).start()
    round.write_until(lambda: not site.is_up(victim), round.without([victim]))
    round.await_crash(victim)


@fault
def crash_mid_restore(round: Round) -> None:
    """The snapshot has come from the leader and replaced the log, but not yet the store."""
    site, victim = round.site, round.followers[0]
    others = round.without([victim])
    site.kill([victim])
    round.compact_past(round.users.prove_service(others), others)
    # A replica with a snapshot of its own restores that first, as it starts.
    site.start(victim, f"restore:{1 + bool(round.snapshots(victim))}")
    round.await_crash(victim)


# The network


@fault
def isolate_leader(round: Round) -> None:
    """Perhaps with a follower, and a node that can reach only them."""
    cut_off = round.minority(round.leader)
    round.site.network.isolate(cut_off + NODES[:round.chance.randint(0, 1)])
    round.serve_without(cut_off)
    round.linger(1)


@fault
def isolate_leaders_in_turn(round: Round) -> None:
    """Each is left with entries that the next one overwrites."""
    leader = round.leader
    for _ in range(2):
        round.site.network.heal()
        round.site.network.isolate([leader])
        round.users.prove_service(round.without([leader]))
        leader = round.site.leader(round.without([leader]))


@fault
def cut_one_way(round: Round) -> None:
    sides = [[round.leader], round.followers]
    round.chance.shuffle(sides)
    round.site.network.deafen(*sides)
    round.serve_without([round.leader])


@fault
def cut_some_links(round: Round) -> None:
    """The leader keeps a bare majority, which also hears those that it has lost."""
    unheard = round.followers[:len(round.followers) // 2]
    round.site.network.cut([round.leader], unheard)
    round.linger(2.5)
    round.serve_without(unheard)


@fault
def lose_packets(round: Round) -> None:
    hosts = round.site.replicas + NODES
    round.site.network.deafen(hosts, hosts, percent=round.chance.randint(5, 30))
    round.linger(3)


@fault
def isolate_agents(round: Round) -> None:
    nodes = round.chance.sample(NODES, round.chance.randint(1, len(NODES)))
    round.site.network.isolate(nodes)
    if round.chance.random() < 0.5:
        wait_until(lambda: any(node["state"] == "down" for node in round.site.json("waka nodes")),
                   "a node to be lost", NODE_LOST_S + PATIENCE_S)
        round.outcome = "lost"
    round.linger(1.5)


@contextmanager
def ticking_job(round: Round) -> Iterator[Callable[[], list[Mark]]]:
    """A job that marks its progress until the block is left. Gives a way to read its marks."""
    name = round.users.new_name("ticking")
    gate = round.site.cwd / name
    round.users.client_at(round.site.replicas).submit(
        name, f"until [ -e {gate} ]; do mark tick; sleep 0.1; done")
    round.users.await_mark("tick", name)
    try:
        yield lambda: [mark for mark in round.users.marks() if mark.name == name]
    finally:
        gate.touch()


@fault
def silence_a_busy_node(round: Round) -> None:
    """Its job must run again on the other node. The checker finds any overlap."""
    with ticking_job(round) as marks:
        node = marks()[-1].node
        round.outcome = round.chance.choice(["cut off", "agent paused"])
        if round.outcome == "cut off":
            round.site.network.isolate([node])
        else:
            round.site.signal([node], SIGSTOP)
        wait_until(lambda: marks()[-1].node != node, "a second attempt", NODE_LOST_S + PATIENCE_S)
        round.linger(1)
        round.site.network.heal()
        round.site.signal([node], SIGCONT)
        round.linger(2)


@fault
def outlast_the_replicas(round: Round) -> None:
    """The nodes keep each other, so a job must run on for longer than any lease."""
    site = round.site
    with ticking_job(round) as marks:
        round.outcome = round.chance.choice(["rack cut off", "replicas down"])
        if round.outcome == "rack cut off":
            site.network.cut(NODES, site.replicas)
        else:
            site.kill(site.replicas)
        wanted = len(marks()) + 12 * NODE_LOST_S
        wait_until(lambda: len(marks()) >= wanted, "the job to run on", PATIENCE_S)
        round.start([host for host in site.replicas if not site.is_up(host)])


# Disks


@fault
def cut_power(round: Round) -> None:
    """Of all replicas, straight after an acknowledgement, and sometimes of the nodes too."""
    site = round.site
    nodes = round.chance.choice([[], NODES])
    racks = [site.replica_rack] + [site.node_rack] * bool(nodes)
    round.users.prove_service(site.replicas)
    site.signal(site.replicas, SIGKILL)
    for node in nodes:
        site.network.kill_all_on(node)
    for rack in racks:
        rack.cut_power()
    site.kill(site.replicas + nodes)
    for rack in racks:
        rack.restore_power()
    round.start(site.replicas + nodes)
    round.outcome = "nodes too" if nodes else ""


@fault
def fill_replica_disk(round: Round) -> None:
    site, victim = round.site, round.anyone()

    def has_stopped() -> bool:
        """Compacting its log gives a replica room again."""
        site.replica_rack.fill(victim)
        return not site.is_up(victim)
    round.write_until(has_stopped, round.without([victim]))
    assert site.daemons[victim].returncode == 1, "a full disk must be an error, not a crash"
    round.serve_without([victim])
    site.replica_rack.make_room(victim)
    site.start(victim)


@fault
def fill_node_disk(round: Round) -> None:
    node = round.chance.choice(NODES)
    round.site.node_rack.fill(node)
    round.linger(2)
    round.site.node_rack.make_room(node)


def spoil(path: Path, chance: random.Random) -> str:
    """Within what has been written, as a segment of the log begins as megabytes of zeros."""
    place = chance.randrange(max(len(path.read_bytes().rstrip(b"\0")), 1))
    if chance.random() < 0.5:
        os.truncate(path, place)
        return "truncated"
    with open(path, "r+b") as file:
        file.seek(place)
        file.write(chance.randbytes(chance.choice([1, 512, 16384])))
    return "overwritten"


def damage(round: Round, victim: str, pattern: str) -> None:
    """The replica must stop and say why, or prove the same as the others."""
    site = round.site
    site.kill([victim])
    written = [path for path in sorted(site.data(victim).glob(pattern))
               if path.read_bytes().rstrip(b"\0")]
    path = round.chance.choice(written)
    round.outcome = spoil(path, round.chance)
    print(f"  {victim}: {path.name} {round.outcome}")
    said = site.log(victim).stat().st_size
    site.start(victim)
    index = round.users.prove_service(round.without([victim]))

    def is_decided() -> bool:
        found = site.describe(victim)
        return (not site.is_up(victim) or found and found.applied_index >= index
                and site.verdicts()[victim] == "agrees")
    wait_until(is_decided, f"{victim} to stop or to catch up", PATIENCE_S)
    if site.is_up(victim):
        round.outcome += ", recovered"
        return
    words = site.log(victim).read_bytes()[said:].decode()
    status = site.daemons[victim].returncode
    assert status == 1 and EXPLANATION.search(words), f"{victim} ended with {status}: {words}"
    round.outcome += ", replaced"
    site.replace(victim)


@fault
def damage_log(round: Round) -> None:
    damage(round, round.anyone(), "raft/[0o]*")


@fault
def damage_snapshot(round: Round) -> None:
    victim = round.anyone()
    round.write_until(lambda: round.snapshots(victim), round.site.replicas)
    damage(round, victim, f"raft/{max(round.snapshots(victim), key=os.path.getmtime).name}*")


@fault
def damage_store(round: Round) -> None:
    victim = round.anyone()
    damage(round, victim, "data.mdb")
    # Harm to the history, or to LMDB's list of free pages, may stop it at any later time.
    if round.outcome.endswith("recovered"):
        round.site.replace(victim)
