"""Users who go on working through the faults, and record what they are told."""

import itertools
import os
import random
import threading
import time
from typing import Any, Callable, Optional

from harness import wait_until
from harness.protocol import Connection, new_id, schema, status_of

from .checker import Answer, FinalJob, History, Mark, Progress, Sighting
from .site import NODES, PATIENCE_S, PROCS, USER, Site

# The script's path is made of the job's id and the attempt.
SCRIPT = """#!/bin/sh
read -r node <"$PBS_NODEFILE"
mark() { echo "$1 $PBS_JOBNAME $node ${0##*/}" >>"$PBS_O_WORKDIR/marks"; }
mark begin
%s
mark end
"""
FORK_AWAY = "(trap '' TERM; setsid sleep 3600 &)"
BODIES = ["", "", "", "", "sleep 0.3", "sleep 0.3", "sleep 2", FORK_AWAY]
SILENCE_S = 1.5
READ_WINDOW = 12
# Writers slow down while this many jobs of that window wait.
BACKLOG = 6
BALLAST_BYTES = 200_000


class Ended(Exception):
    pass


def progress_of(job: Any) -> Progress:
    completed = job.status.state == schema().job__pb2.JOB_STATE_COMPLETED
    return Progress(completed or not job.status.holds, job.status.attempt, completed)


class Client:
    """Begins each request at its first host, and retries as docs/reference/protocol.md says."""

    def __init__(self, name: str, users: "Users", hosts: list[str]) -> None:
        self.name = name
        self.users = users
        self.hosts = hosts
        self.clock = hosts[0]
        self.connections: dict[str, Connection] = {}

    def attempt(self, host: str, request: dict[str, Any]) -> Optional[Any]:
        try:
            if host not in self.connections:
                self.connections[host] = Connection.unix(self.users.site.socket(host))
                self.connections[host].socket.settimeout(SILENCE_S)
                self.connections[host].send(hello={})
            reply = self.connections[host].call(**request)
        except OSError:
            if host in self.connections:
                self.connections.pop(host).close()
            return None
        return None if status_of(reply) in ("UNAVAILABLE", "INTERRUPTED") else reply

    def call(self, **job: Any) -> Any:
        request = {"id": new_id(), "job": job}
        deadline_s = time.monotonic() + 3 * PATIENCE_S
        for host in itertools.cycle(self.hosts):
            if reply := self.attempt(host, request):
                assert status_of(reply) == "OK", f"{self.name}, {list(job)}: {reply.message}"
                return reply
            assert time.monotonic() < deadline_s, f"{self.name} got no answer"
            if self.users.abandoned.wait(0.05):
                raise Ended

    def record(self, sent_s: float, index: int, jobs: dict[int, Sighting],
               covers: range = range(0)) -> None:
        self.users.answers.append(Answer(self.name, sent_s, time.monotonic(), index, jobs, covers))
        self.users.newest_job = max([self.users.newest_job, *jobs])

    def spec(self, name: str, **launch: Any) -> dict[str, Any]:
        return {"name": name, "walltime_s": 3600, "chunks": [{"count": 1}],
                "launch": {"submit_directory": os.fsencode(self.users.site.cwd),
                           "output_path": b"/dev/null", "error_path": b"/dev/null", **launch}}

    def submit(self, name: str, body: str = "", held: bool = False, rerunnable: bool = True,
               node: str = "") -> int:
        sent_s = time.monotonic()
        spec = self.spec(name) | {"not_rerunnable": not rerunnable,
                                  "chunks": [{"count": 1, "host": node}]}
        reply = self.call(submit={"spec": spec, "script": (SCRIPT % body).encode(), "held": held})
        self.record(sent_s, reply.index, {reply.job.submit.id: Sighting(name, Progress(not held))})
        return reply.job.submit.id

    def release(self, name: str, job: int) -> None:
        sent_s = time.monotonic()
        reply = self.call(release={"id": job, "holds": 1})
        self.record(sent_s, reply.index, {job: Sighting(name, Progress(released=True))})

    def cancel_held(self, name: str, job: int) -> None:
        sent_s = time.monotonic()
        self.users.cancelled.add(name)
        reply = self.call(cancel={"id": job})
        self.record(sent_s, reply.index, {job: Sighting(name, Progress(completed=True))})

    def write(self, name: str, chance: random.Random) -> None:
        then = chance.choice([None, None, self.release, self.cancel_held])
        body = chance.choice(BODIES)
        if self.users.waiting_jobs >= BACKLOG:
            then = self.cancel_held
        job = self.submit(name, body, held=bool(then), rerunnable=chance.random() < 0.5)
        if then:
            then(name, job)

    def qsub(self, name: str, chance: random.Random) -> None:
        """The C library does the retrying here."""
        site, sent_s = self.users.site, time.monotonic()
        servers = ",".join(str(site.socket(host)) for host in self.hosts)

        def submit(status: Optional[int]) -> Any:
            return site.run("qsub", "-N", name, "-j", "oe", "-o", "/dev/null", stdin=SCRIPT % "",
                            env={"WAKA_SERVER": servers} | site.clocks.env(self.clock),
                            timeout_s=2 * PATIENCE_S, status=status)
        result = submit(None)
        # A request that a failover has interrupted is not dated anew. Had it taken effect after
        # all, the checker would find the name twice.
        if "this host's clock is" in result.stderr:
            result = submit(0)
        assert result.returncode == 0, result.stderr
        printed = result.stdout
        self.record(sent_s, 0, {int(printed.split(".")[0]): Sighting(name, Progress(True))})

    def read(self, name: str, chance: random.Random) -> None:
        """Never at another host, since one that is cut off is the one that could be stale."""
        after = max(self.users.newest_job - READ_WINDOW, self.users.ballast_job)
        sent_s = time.monotonic()
        reply = self.attempt(self.hosts[0], {
            "stale": self.users.read_stale,
            "job": {"list": {"after_id": after, "user": USER, "with_completed": True}}})
        if reply:
            assert status_of(reply) == "OK", reply.message
            page = reply.job.list
            jobs = {job.id: Sighting(job.spec.name, progress_of(job)) for job in page.jobs}
            self.record(sent_s, reply.index, jobs,
                        range(after + 1, (page.next_after_id or 1 << 32) + 1))
            self.users.waiting_jobs = [seen.progress for seen in jobs.values()].count((1, 0, 0))


class Users:
    """A reader at each replica, two writers, and a user of qsub on a node."""

    def __init__(self, site: Site, seed: int, read_stale: bool) -> None:
        self.site = site
        self.seed = seed
        self.read_stale = read_stale
        self.answers: list[Answer] = []
        self.cancelled: set[str] = set()
        self.newest_job = self.waiting_jobs = self.ballast_job = self.ballast_revision = 0
        self.stopping, self.abandoned = threading.Event(), threading.Event()
        self.failures: list[Exception] = []
        self.threads: list[threading.Thread] = []
        self.numbers = itertools.count()
        self.operator = Client("operator", self, site.replicas)

    def start(self) -> None:
        replicas = self.site.replicas
        self.ballast_job = self.operator.submit("ballast", held=True)
        for host in replicas:
            self.spawn(Client(f"reader-{host}", self, [host]).read, 0.15)
        self.spawn(Client("ann", self, replicas).write, 0.3)
        self.spawn(Client("bob", self, replicas[::-1]).write, 0.3)
        self.spawn(Client("cat", self, [NODES[0], *replicas]).qsub, 1)

    def spawn(self, act: Callable[[str, random.Random], None], pause_s: float) -> None:
        chance = random.Random(f"{self.seed} {len(self.threads)}")

        def work() -> None:
            try:
                while not self.stopping.wait(chance.uniform(0, 2 * pause_s)):
                    act(self.new_name("job"), chance)
            except Ended:
                pass
            except Exception as error:
                self.failures.append(error)
        self.threads.append(threading.Thread(target=work, daemon=True))
        self.threads[-1].start()

    def new_name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def client_at(self, hosts: list[str]) -> Client:
        return Client("prober", self, hosts)

    def marks(self) -> list[Mark]:
        path = self.site.cwd / "marks"
        path.touch()
        return [Mark(*line.split()) for line in path.read_text().split("\n")[:-1]]

    def await_mark(self, event: str, name: str, timeout_s: float = PATIENCE_S) -> None:
        wait_until(lambda: any(mark[:2] == (event, name) for mark in self.marks()),
                   f"{name} to {event}", timeout_s)

    def prove_start(self, timeout_s: float = PATIENCE_S) -> None:
        """Sees a new job begin."""
        name = self.new_name("probe")
        self.client_at(self.site.replicas).submit(name)
        self.await_mark("begin", name, timeout_s)

    def prove_service(self, hosts: list[str]) -> int:
        """Has a submission acknowledged through one of the hosts. Returns an index that has it."""
        if self.failures:
            raise self.failures[0]
        client, name = self.client_at(hosts), self.new_name("probe")
        client.cancel_held(name, client.submit(name, held=True))
        return max(answer.index for answer in self.answers)

    def lengthen_log(self, hosts: list[str]) -> None:
        """By altering one job, so that the state stays small."""
        spec = self.operator.spec("ballast", arguments=[b"x" * (BALLAST_BYTES // 2)] * 2)
        self.operator.hosts = hosts
        self.operator.call(alter={"id": self.ballast_job,
                                  "spec": spec | {"revision": self.ballast_revision}})
        self.ballast_revision += 1

    def final_jobs(self) -> dict[int, FinalJob]:
        jobs, after = {}, 0
        while True:
            query = {"after_id": after, "user": USER, "with_completed": True}
            page = self.operator.call(list=query).job.list
            jobs |= {job.id: FinalJob(job.spec.name, progress_of(job), job.status.exit_status,
                                      not job.spec.not_rerunnable) for job in page.jobs}
            if not (after := page.next_after_id):
                return jobs

    def finish(self) -> History:
        """Lets every request and job end."""
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        self.operator.hosts = self.site.replicas
        self.prove_service(self.site.replicas)
        self.operator.cancel_held("ballast", self.ballast_job)
        wait_until(lambda: not self.operator.call(list={"limit": 1}).job.list.jobs,
                   "every job to end", 3 * PATIENCE_S)
        return History(self.answers, self.marks(), self.final_jobs(), PROCS, self.cancelled)

    def abandon(self) -> None:
        self.stopping.set()
        self.abandoned.set()
