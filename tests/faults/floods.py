"""One user repeats a request as fast as it is answered, on many connections."""

import contextlib
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from typing import Any, Callable, Iterator

from harness import wait_until
from harness.protocol import Connection, new_id, status_of

from .round import Round, fault
from .site import CONFIG, FLOODER, FLOODING_ADMIN, NODES, PATIENCE_S

CONNECTIONS = 8
IN_FLIGHT = 50
# A flood is under way after IN_FLIGHT answers, unless each takes seconds.
ANSWERS_MIN = {"plan": 1}
# These keep the state small for the cluster's later rounds.
BACKLOG_JOBS = 1500
BATCHES_OF_WRITES_MAX = 5
BATCHES_OF_READS_MAX = 1000
# For another user's job to begin. It may first have to wait for a processor.
START_S_MAX = 30
CONNECT = """import socket, sys
for number in sys.argv[2:]:
    socket.socket(fileno=int(number)).connect(sys.argv[1])"""
SPEC = {"name": "step", "walltime_s": 3600, "chunks": [{"count": 1}],
        "launch": {"start_directory": b"/", "output_path": b"/dev/null",
                   "error_path": b"/dev/null"}}
SUBMIT = {"spec": SPEC, "script": b"#!/bin/sh\nexec sleep 3000\n"}

Request = dict[str, Any]
# Given a job that is this connection's alone, and how many requests the connection has made.
Kind = Callable[[int, int], Request]


def booking(job: int, count: int) -> Request:
    if count % 2:
        return {"reservation": {"release": {"id": f"for{job}"}}}
    return {"reservation": {"create": {
        "name": f"for{job}", "timing": {"start_s": int(time.time()) + 86400, "duration_s": 60},
        "selection": {"task": {"resources": {"procs": 1}}, "task_count": 1}}}}


WRITES: dict[str, Kind] = {
    "submit": lambda job, count: {"job": {"submit": SUBMIT}},
    "depend": lambda job, count: {"job": {"submit": SUBMIT | {
        "dependencies": {"names": ["step"]}}}},
    "alter": lambda job, count: {"job": {"alter": {
        "id": job, "spec": SPEC | {"walltime_s": 3000 + count, "revision": count}}}},
    "hold": lambda job, count: {"job": {["hold", "release"][count % 2]: {"id": job, "holds": 1}}},
    "setres": booking,
}
LISTINGS: dict[str, Kind] = {
    "jobs": lambda job, count: {"job": {"list": {"with_completed": True}}},
    "summary": lambda job, count: {"job": {"summary": {}}},
    "script": lambda job, count: {"job": {"script": {"id": job}}},
    "nodes": lambda job, count: {["node", "reservation"][count % 2]: {"list": {}}},
    "history": lambda job, count: {"history": {["runs", "usage", "events"][count % 3]: {}}},
    "status": lambda job, count: {"cluster": {"status": {}}},
}
QUESTIONS: dict[str, Kind] = {
    "why": lambda job, count: {"queue": {"explain": {"id": job}}},
    "showq": lambda job, count: {"queue": {"list": {}}},
    "showbf": lambda job, count: [{"queue": {"openings": {}}},
                                  {"queue": {"agenda": {"name": NODES[0]}}}][count % 2],
    "policy": lambda job, count: {"policy": {["quota", "priorities", "fairshare"][count % 3]: {}}},
    "plan": lambda job, count: {"config": {"plan": {"files": [
        {"name": "waka.cfg", "text": f"{CONFIG}RESERVATIONDEPTH {2 + count}\n".encode()}]}}},
}


@contextlib.contextmanager
def connections_of(user: str, path: object, count: int) -> Iterator[list[Connection]]:
    """A Unix socket is known by the user who connected it, whoever holds it afterwards."""
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(count)]
        numbers = [each.fileno() for each in sockets]
        subprocess.run([sys.executable, "-IS", "-c", CONNECT, str(path), *map(str, numbers)],
                       pass_fds=numbers, user=user, group="nogroup", cwd="/", check=True)
        connections = [stack.enter_context(Connection(each)) for each in sockets]
        for connection in connections:
            connection.send(hello={}).socket.settimeout(PATIENCE_S)
        yield connections


def ask_all(connection: Connection, requests: list[Request]) -> list[Any]:
    for tag, request in enumerate(requests, 1):
        connection.send(request={"tag": tag, "id": new_id()} | request)
    frames = [connection.receive() for _ in requests]
    if None in frames:
        raise ConnectionResetError("the server closed the connection")
    return [frame.reply for frame in frames]


def insist(connection: Connection, requests: list[Request]) -> list[Any]:
    """The replies of those that worked, which are all but in a change of leader."""
    replies = [reply for first in range(0, len(requests), 500)
               for reply in ask_all(connection, requests[first:first + 500])]
    return [reply for reply in replies if status_of(reply) == "OK"]


def flood(round: Round, name: str, kind: Kind, jobs: list[int]) -> None:
    """Goes on until another user's job has been submitted and has begun."""
    site = round.site
    user = FLOODING_ADMIN if name == "plan" else FLOODER
    door = round.chance.choice([round.leader, round.followers[0]] + NODES[:user == FLOODER])
    batches = BATCHES_OF_WRITES_MAX if name in WRITES else BATCHES_OF_READS_MAX
    said: Counter[str] = Counter()

    def repeat(connection: Connection, job: int) -> None:
        with contextlib.suppress(OSError):
            for count in range(batches * IN_FLIGHT + IN_FLIGHT):
                if count < batches * IN_FLIGHT:
                    connection.send(request={"tag": 1 + count, "id": new_id()} | kind(job, count))
                if count >= IN_FLIGHT:
                    if not (frame := connection.receive()):
                        return
                    said[frame.reply.message or "OK"] += 1

    with connections_of(user, site.socket(door), CONNECTIONS) as connections:
        threads = [threading.Thread(target=repeat, args=pair) for pair in zip(connections, jobs)]
        for thread in threads:
            thread.start()
        try:
            wait_until(lambda: said["OK"] and said.total() >= ANSWERS_MIN.get(name, IN_FLIGHT),
                       f"answers to the flood of {name}", PATIENCE_S)
            round.linger()
            began_s = time.monotonic()
            round.users.prove_start(START_S_MAX)
            print(f"  {name} at {door}: {said['OK']} of {said.total()} answers were OK, and another"
                  f" user's job began in {time.monotonic() - began_s:.1f} s\n", end="")
        except AssertionError as error:
            raise AssertionError(f"in a flood of {name} at {door}: {error}\n{said}") from None
        finally:
            for connection, thread in zip(connections, threads):
                connection.socket.shutdown(socket.SHUT_RDWR)
                thread.join()
    site.check_memory()


def cancel_all(connection: Connection) -> bool:
    """The newest first, so that none starts. True once there is none left."""
    pages = []
    while not pages or pages[-1].next_after_id:
        query = {"user": FLOODER, "brief": True, "after_id": pages and pages[-1].next_after_id or 0}
        if not (replies := insist(connection, [{"job": {"list": query}}])):
            return False
        pages.append(replies[0].job.list)
    jobs = [line.id for page in pages for line in page.lines]
    insist(connection, [{"job": {"cancel": {"id": job}}} for job in reversed(jobs)])
    return not jobs


def release_all(connection: Connection) -> bool:
    """They would keep out any job that gives no walltime. True once there is none left."""
    if not (replies := insist(connection, [{"reservation": {"list": {}}}])):
        return False
    left = [view.reservation.id for view in replies[0].reservation.list.reservations]
    insist(connection, [{"reservation": {"release": {"id": each}}} for each in left])
    return not left


def flood_each(round: Round, kinds: dict[str, Kind]) -> None:
    """The flooder may run one job at a time, so the rest stay queued."""
    with connections_of(FLOODER, round.site.socket(round.leader), 1) as [connection]:
        replies = insist(connection, [{"job": {"submit": SUBMIT}}] * BACKLOG_JOBS)
        jobs = [reply.job.submit.id for reply in replies[-CONNECTIONS:]]
        for name in round.chance.sample(list(kinds), len(kinds)):
            flood(round, name, kinds[name], jobs)
        wait_until(lambda: cancel_all(connection), "the flooder's jobs to go", PATIENCE_S)
        wait_until(lambda: release_all(connection), "its reservations to go", PATIENCE_S)


@fault
def flood_writes(round: Round) -> None:
    flood_each(round, WRITES)


@fault
def flood_listings(round: Round) -> None:
    flood_each(round, LISTINGS)


@fault
def flood_questions(round: Round) -> None:
    flood_each(round, QUESTIONS)
