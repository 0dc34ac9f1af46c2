"""A cluster of one node. Each function does the same work on either system."""
import shlex
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import workload
from systems import seconds_of, wait_until


def write_script(system, name, body):
    path = system.directory.parent / f"{system.name}-{name}.sh"
    path.write_text(f"#!/bin/sh\n{body}\n")
    return str(path)


def true_script(system):
    return write_script(system, "true", "exec /bin/true")


def submit_in_loop(system, command, count):
    system.run("sh", "-ec", f"for i in $(seq {count}); do {shlex.join(command)}; done")


def median_rate(count, action):
    return count / statistics.median(seconds_of(action) for _ in range(3))


def submit_rate(system, count=500):
    command = system.submit_held + [true_script(system)]
    return median_rate(count, lambda: submit_in_loop(system, command, count))


def flood(system, jobs, clients, *options):
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda part: system.flood(part, *options),
                      [jobs[client::clients] for client in range(clients)]))


def library_rate(system, count=5000):
    """With as many clients as suit the system best, each time on an empty queue."""
    jobs = workload.tiny_jobs(count)

    def rate_with(clients):
        system.start_afresh()
        return median_rate(count, lambda: flood(system, jobs, clients, "held"))
    return max(map(rate_with, (1, 4, 16)))


def short_job_rate(system, submit, count=1000):
    started = time.monotonic()
    submit(count)
    wait_until(system.is_empty, interval_s=0.05)
    return count / (time.monotonic() - started)


def spawn_rate(system, count=1000):
    script = true_script(system)
    return median_rate(
        count, lambda: system.run(system.programs / "spawn", count, "/bin/sh", script))


def first_instruction_s(system, before=lambda: None):
    """From the end of `before` to the start of a job that is submitted then."""
    stamp = system.directory.parent / "stamp"
    script = write_script(system, "stamp", f"date +%s.%N >{stamp}")
    stamp.write_text("")
    before()
    submitted = time.time()
    system.run(*system.submit, script)
    wait_until(stamp.read_text)
    return float(stamp.read_text()) - submitted


def start_delay_ms(system, count=9):
    return 1000 * statistics.median(
        first_instruction_s(system, lambda: wait_until(system.is_empty)) for _ in range(count))


def first_accepted_write(system, script):
    """A client may sit out a long timeout of its own, so a fresh one starts every 50 ms."""
    attempts = []
    try:
        for step in range(30000):
            if step % 25 == 0:
                attempts.append(subprocess.Popen(
                    system.submit_held + [script], env=system.environment,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
            time.sleep(0.002)
            if any(attempt.poll() == 0 for attempt in attempts):
                return time.monotonic()
        raise TimeoutError("no write was accepted within a minute")
    finally:
        for attempt in attempts:
            attempt.kill()
            attempt.wait()


def failover_ms(system, count=3):
    script = true_script(system)
    pauses = []
    for _ in range(count):
        system.make_redundant()
        # Both get time to settle; Slurm's backup must have heard from the primary.
        time.sleep(2)
        system.kill_leader()
        killed = time.monotonic()
        pauses.append(first_accepted_write(system, script) - killed)
    return 1000 * statistics.median(pauses)


def measure(system):
    system.start()
    yield "Idle cluster, submission to first instruction, ms", start_delay_ms(system)
    short = short_job_rate(
        system, lambda count: system.flood(workload.tiny_jobs(count), "queued"))
    yield "Short jobs by C library, first submission to last end, per second", short
    yield "The same, as % of the bare spawn rate", 100 * short / spawn_rate(system)
    command = system.submit + [true_script(system)]
    yield "Short jobs by command, one client, per second", short_job_rate(
        system, lambda count: submit_in_loop(system, command, count))
    system.start_afresh()
    yield "Submissions by command, one client, per second", submit_rate(system)
    yield "Submissions by C library, per second", library_rate(system)
    system.start_afresh()
    yield "kill -9 of the leader to next write, ms", failover_ms(system)
