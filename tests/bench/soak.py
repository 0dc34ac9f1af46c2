"""Twenty minutes of churn: does anything grow, or anybody stand for election?"""
import itertools
import random
import statistics
import subprocess
import time

import workload
from large import election_count, lost_node_count, start_site
from probes import memory_mb

NODES = 1000
MINUTES = 20
JOBS_PER_SECOND = 100
# They take turns, so that what is kept for each user has stopped growing after a few minutes.
USERS_PER_SECOND = 5
# Whatever is kept for a time must begin to expire. Replies are always kept for ten minutes.
RETENTION = "KEEPCOMPLETED 120\n" + "".join(
    f"{kind}KEEPTIME 00:05:00\n" for kind in ("HISTORY", "EVENT", "ACCOUNTING"))


def disk_mb(waka):
    """Without the accounting log, whose files go a day at a time."""
    folders = [waka.directory / f"replica-{replica}" / "data" for replica in waka.replicas]
    sizes = subprocess.run(["du", "-sk", "--exclude=accounting", *folders], text=True,
                           capture_output=True).stdout
    return max(int(line.split()[0]) for line in sizes.splitlines()) / 1024


def churn_for_a_minute(waka, users, draw):
    """Returns the highest memory and disk use that it saw."""
    began = time.monotonic()
    memory, disk = [], []
    for second in range(60):
        waka.flood_as_users(
            f"{user} {draw.randint(1, 4)} {draw.choice([8, 32, 64])} {draw.randint(1, 5)}\n"
            for user in itertools.islice(users, USERS_PER_SECOND)
            for _ in range(JOBS_PER_SECOND // USERS_PER_SECOND))
        waka.run("qdel", waka.run(*waka.submit_held, stdin="true").strip())
        waka.run(*waka.submit, stdin="true")
        if second % 10 == 0:
            waka.run("showq")
        memory.append(max(memory_mb(pid)[0] for pid in waka.pids()))
        disk.append(disk_mb(waka))
        time.sleep(max(began + second + 1 - time.monotonic(), 0))
    return max(memory), max(disk)


def measure(waka):
    with start_site(waka, NODES, RETENTION):
        users, draw = map(workload.user, itertools.count()), random.Random(3)
        memory, disk = zip(*(churn_for_a_minute(waka, users, draw) for _ in range(MINUTES)))
        metrics = [waka.metrics(replica) for replica in waka.replicas]
        yield "Jobs completed", statistics.mode(
            each["events_total.job.completed"] for each in metrics)
        yield "Elections", election_count(waka)
        yield "Nodes declared lost", lost_node_count(waka)
        yield "Longest stall, ms", 1000 * max(each["longest_stall_seconds"] for each in metrics)
    for title, peaks in ("anonymous memory", memory), ("disk", disk):
        for end in range(4, MINUTES + 1, 4):
            yield f"Peak {title} in minutes {end - 3} to {end}, MB", max(peaks[end - 4:end])
