"""What is measured. Each function does the same work on either system and returns one figure."""
import shlex
import statistics
import subprocess
import time

from systems import wait_until


def write_script(system, name, body):
    path = system.directory.parent / f"{system.name}-{name}.sh"
    path.write_text(f"#!/bin/sh\n{body}\n")
    return str(path)


def submit_in_loop(system, command, count):
    system.run("sh", "-ec", f"for i in $(seq {count}); do {shlex.join(command)}; done")


def submit_rate(system, count=500):
    script = write_script(system, "true", "exec /bin/true")
    started = time.monotonic()
    submit_in_loop(system, system.submit_held + [script], count)
    return count / (time.monotonic() - started)


def short_job_rate(system, count=1000):
    script = write_script(system, "true", "exec /bin/true")
    started = time.monotonic()
    submit_in_loop(system, system.submit + [script], count)
    wait_until(system.is_empty, interval_s=0.1)
    return count / (time.monotonic() - started)


def start_delay_ms(system, count=9):
    stamp = system.directory.parent / "stamp"
    script = write_script(system, "stamp", f"date +%s.%N >{stamp}")
    delays = []
    for _ in range(count):
        stamp.write_text("")
        submitted = time.time()
        system.run(*system.submit, script)
        wait_until(stamp.read_text)
        delays.append(float(stamp.read_text()) - submitted)
        wait_until(system.is_empty)
    return 1000 * statistics.median(delays)


def first_accepted_write(system, script):
    """A client may sit out a long timeout of its own, so a fresh one starts every 50 ms."""
    attempts = []
    try:
        for step in range(6000):
            if step % 5 == 0:
                attempts.append(subprocess.Popen(
                    system.submit_held + [script], env=system.environment,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
            time.sleep(0.01)
            if any(attempt.poll() == 0 for attempt in attempts):
                return time.monotonic()
        raise TimeoutError("no write was accepted within a minute")
    finally:
        for attempt in attempts:
            attempt.kill()
            attempt.wait()


def failover_ms(system, count=3):
    script = write_script(system, "true", "exec /bin/true")
    pauses = []
    for _ in range(count):
        system.make_redundant()
        # Both get time to settle; Slurm's backup must have heard from the primary.
        time.sleep(2)
        system.kill_leader()
        killed = time.monotonic()
        pauses.append(first_accepted_write(system, script) - killed)
    return 1000 * statistics.median(pauses)


# Title, function, and whether more is better. Those that leave held jobs behind come last.
MEASURES = [
    ("Submission to first instruction, ms", start_delay_ms, False),
    ("Short jobs per second", short_job_rate, True),
    ("Submissions per second, one client", submit_rate, True),
    ("kill -9 of the leader to next write, ms", failover_ms, False),
]
