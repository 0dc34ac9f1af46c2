"""Holds what clients were told, and what jobs recorded, against the final state."""

import bisect
import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Iterator, NamedTuple

LOST_WITH_NODE = -4
OVER_WALLTIME = -11
# How far from the true time a record may be dated.
DATING_ERROR_S_MAX = 60


class Progress(NamedTuple):
    """How far a job has come. No part of it ever falls."""
    released: bool = False
    attempt: int = 0
    completed: bool = False

    def includes(self, earlier: "Progress") -> bool:
        return all(now >= before for now, before in zip(self, earlier))


class Sighting(NamedTuple):
    name: str
    progress: Progress


@dataclass
class Answer:
    """An acknowledged request, and what it showed to be true of some jobs, by id."""
    client: str
    sent_s: float
    received_s: float
    index: int  # 0 if the client was not told.
    jobs: dict[int, Sighting]
    # Of a read: the ids of which it claims to show all that exist.
    covers: range = range(0)


@dataclass
class FinalJob:
    name: str
    progress: Progress
    exit_status: int = 0
    rerunnable: bool = True


class Mark(NamedTuple):
    """A line that a job wrote. `run` names the attempt."""
    event: str
    name: str
    node: str
    run: str


@dataclass
class History:
    answers: list[Answer]
    marks: list[Mark]
    final: dict[int, FinalJob]
    procs: int
    cancelled_while_held: set[str] = field(default_factory=set)


class PastRun(NamedTuple):
    job: int
    attempt: int
    exit_status: int
    # When it was submitted, began if it did, and ended.
    times_s: tuple[int, ...]


@dataclass
class Records:
    """One replica's history, and the type and job of each line of its accounting log."""
    runs: list[PastRun]
    lines: list[tuple[str, int]]
    has_first_event: bool


def lost_or_repeated(history: History) -> Iterator[str]:
    for answer in history.answers:
        for number, seen in answer.jobs.items():
            job = history.final.get(number)
            if not job or job.name != seen.name or not job.progress.includes(seen.progress):
                yield f"lost: {answer.client} was told of job {number} as {seen}; it ends as {job}"
    for name, count in Counter(job.name for job in history.final.values()).items():
        if count > 1:
            yield f"repeated: the submission of {name} made {count} jobs"


def stale(history: History) -> Iterator[str]:
    """A read must show all that anybody had been told before it was sent."""
    told = sorted(history.answers, key=lambda answer: answer.received_s)
    times = [answer.received_s for answer in told]
    indexes = [0, *itertools.accumulate((answer.index for answer in told), max)]
    known: dict[int, Progress] = {}
    taken = 0
    for read in sorted((each for each in told if each.covers), key=lambda each: each.sent_s):
        earlier = bisect.bisect_left(times, read.sent_s)
        for answer in told[taken:earlier]:
            for number, seen in answer.jobs.items():
                known[number] = Progress(*map(max, known.get(number, seen.progress), seen.progress))
        taken = earlier
        if read.index < indexes[earlier]:
            yield f"stale: {read.client} read index {read.index} after {indexes[earlier]} was told"
        for number, progress in known.items():
            seen = read.jobs.get(number)
            if number in read.covers and not (seen and seen.progress.includes(progress)):
                yield f"stale: {read.client} read job {number} as {seen} after {progress} was told"


def wrong_runs(history: History) -> Iterator[str]:
    begun = defaultdict(list)
    for mark in history.marks:
        if mark.event == "begin":
            begun[mark.name].append(mark.run)
    ended = {mark.name for mark in history.marks if mark.event == "end"}
    for name in begun.keys() - {job.name for job in history.final.values()}:
        yield f"unknown run: {name} ran, and is not a job"
    for job in history.final.values():
        runs = begun[job.name]
        allowed = job.progress.attempt if job.rerunnable else min(job.progress.attempt, 1)
        if len(runs) > allowed or len(set(runs)) < len(runs):
            yield f"started twice: {job} began as {runs}"
        if not job.progress.completed:
            yield f"unfinished: {job}"
        elif job.name in history.cancelled_while_held:
            if runs:
                yield f"ran though cancelled: {job}"
        elif job.exit_status == 0 and job.name not in ended:
            yield f"never ran: {job}"
        elif job.exit_status != 0 and (job.rerunnable or job.exit_status != LOST_WITH_NODE):
            yield f"failed: {job}"


def overlapping(history: History) -> Iterator[str]:
    """A run is named JOB.ATTEMPT, and perhaps more."""
    latest: dict[str, int] = {}
    for mark in history.marks:
        attempt = int(mark.run.split(".")[1])
        if attempt < latest.setdefault(mark.name, attempt):
            yield f"overlapping: {mark} came after attempt {latest[mark.name]} began"
        latest[mark.name] = max(latest[mark.name], attempt)


def overbooked(history: History) -> Iterator[str]:
    """Only among jobs that ran once and to the end, as a frozen run marks no end."""
    whole = {job.name for job in history.final.values()
             if job.progress.attempt == 1 and job.exit_status == 0}
    running = defaultdict(set)
    for mark in history.marks:
        if mark.event == "end":
            running[mark.node].discard(mark.name)
        elif mark.event == "begin" and mark.name in whole:
            running[mark.node].add(mark.name)
            if len(running[mark.node]) > history.procs:
                yield f"overbooked: {mark.node} ran {sorted(running[mark.node])} at once"


def missing_records(answers: list[Answer], records: Records) -> Iterator[str]:
    lines = Counter(records.lines)
    in_history = {run.job for run in records.runs}
    for number in {number for answer in answers for number in answer.jobs}:
        if lines["Q", number] != 1:
            yield f"accounting: job {number} was submitted {lines['Q', number]} times"
    for number in {number for answer in answers for number, seen in answer.jobs.items()
                   if seen.progress.completed}:
        if not any(lines[kind, number] for kind in "EDA") or lines["E", number] > 1:
            yield f"accounting: job {number} does not end once"
        if number not in in_history:
            yield f"history: job {number} is missing"
    if not records.has_first_event:
        yield "history: the first event is missing"


def wrong_records(records: Records, since_s: float, until_s: float) -> Iterator[str]:
    """The cluster has lived between these true times, and no job came near its walltime."""
    for (job, attempt), count in Counter(run[:2] for run in records.runs).items():
        if count > 1:
            yield f"history: attempt {attempt} of job {job} is there {count} times"
    for run in records.runs:
        if run.exit_status == OVER_WALLTIME:
            yield f"killed early: {run}"
        if not all(since_s - DATING_ERROR_S_MAX <= time_s <= until_s + DATING_ERROR_S_MAX
                   for time_s in run.times_s):
            yield f"misdated: {run}"


def violations(history: History) -> list[str]:
    return [found for check in (lost_or_repeated, stale, wrong_runs, overlapping, overbooked)
            for found in check(history)]
