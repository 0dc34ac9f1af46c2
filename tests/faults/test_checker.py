"""The checker accepts a sound history, and finds each kind of flaw planted in it."""

import pytest

from faults.checker import (Answer, FinalJob, History, Mark, PastRun, Progress, Records, Sighting,
                            missing_records, violations, wrong_records)

QUEUED, RUNNING, DONE = Progress(True), Progress(True, 1), Progress(True, 1, True)
ALL = range(1, 100)


def marks(name, run):
    return [Mark("begin", name, "n1", run), Mark("end", name, "n1", run)]


def sound_history():
    """The second read overlaps the submission of b, so it need not show it."""
    return History(
        answers=[Answer("ann", 0, 1, 10, {1: Sighting("a", QUEUED)}),
                 Answer("reader", 2, 3, 12, {1: Sighting("a", RUNNING)}, ALL),
                 Answer("ann", 4, 6, 14, {2: Sighting("b", QUEUED)}),
                 Answer("reader", 5, 7, 13, {1: Sighting("a", RUNNING)}, ALL)],
        marks=marks("a", "1.1") + marks("b", "2.1"),
        final={1: FinalJob("a", DONE), 2: FinalJob("b", DONE)}, procs=1)


def late_read(index, **jobs):
    seen = {"_ab".index(name): Sighting(name, progress) for name, progress in jobs.items()}
    return lambda history: history.answers.append(Answer("reader", 8, 9, index, seen, ALL))


def rerun(history, run, **job):
    history.final[1] = FinalJob("a", Progress(True, 2, True), **job)
    history.marks += marks("a", run)


def test_sound_histories_pass():
    history = sound_history()
    late_read(15, a=DONE, b=QUEUED)(history)
    rerun(history, "1.2")
    assert violations(history) == []


@pytest.mark.parametrize("verdict, plant", [
    ("lost", lambda history: history.final.pop(2)),
    ("lost", lambda history: history.answers[0].jobs.update({2: Sighting("a", QUEUED)})),
    ("repeated", lambda history: history.final.update({3: FinalJob("b", DONE)})),
    ("stale", late_read(15, a=RUNNING)),
    ("stale", late_read(15, a=QUEUED, b=QUEUED)),
    ("stale", late_read(13, a=RUNNING, b=QUEUED)),
    ("started twice", lambda history: history.marks.extend(marks("a", "1.2"))),
    ("started twice", lambda history: rerun(history, "1.1")),
    ("started twice", lambda history: rerun(history, "1.2", rerunnable=False)),
    ("unknown run", lambda history: history.marks.extend(marks("c", "3.1"))),
    ("never ran", lambda history: history.marks.clear()),
    ("unfinished", lambda history: history.final.update({1: FinalJob("a", RUNNING)})),
    ("failed", lambda history: history.final.update({1: FinalJob("a", DONE, -4)})),
    ("ran though cancelled", lambda history: history.cancelled_while_held.add("a")),
    ("overlapping", lambda history: history.marks.insert(1, Mark("begin", "a", "n2", "1.2"))),
    ("overbooked", lambda history: history.marks.sort()),
])
def test_a_flaw_is_found(verdict, plant):
    history = sound_history()
    plant(history)
    assert verdict in [found.partition(":")[0] for found in violations(history)]


def flaws_in_records(plant):
    """Job 1 has ended and job 2 waits, in a cluster that has lived from 1000 to 2000."""
    records = Records([PastRun(1, 1, 0, (1000, 1500, 2000))],
                      [("Q", 1), ("S", 1), ("E", 1), ("Q", 2)], has_first_event=True)
    plant(records)
    answers = [Answer("reader", 0, 1, 10, {1: Sighting("a", DONE), 2: Sighting("b", QUEUED)})]
    found = [*missing_records(answers, records), *wrong_records(records, 1000, 2000)]
    return [flaw.partition(":")[0] for flaw in found]


@pytest.mark.parametrize("verdicts, plant", [
    ([], lambda records: None),
    (["accounting"], lambda records: records.lines.remove(("Q", 2))),
    (["accounting"], lambda records: records.lines.remove(("E", 1))),
    (["accounting"], lambda records: records.lines.append(("Q", 1))),
    (["accounting"], lambda records: records.lines.append(("E", 1))),
    (["history"], lambda records: records.runs.clear()),
    (["history"], lambda records: records.runs.append(records.runs[0])),
    (["history"], lambda records: setattr(records, "has_first_event", False)),
    (["killed early"], lambda records: records.runs.append(PastRun(2, 1, -11, (1000,)))),
    (["misdated"], lambda records: records.runs.append(PastRun(2, 1, 0, (1000, 2660)))),
    (["misdated"], lambda records: records.runs.append(PastRun(2, 1, 0, (340, 1000)))),
])
def test_a_flaw_in_the_records_is_found(verdicts, plant):
    assert flaws_in_records(plant) == verdicts
