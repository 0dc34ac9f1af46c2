"""Clusters of thousands of simulated nodes, full, with long queues."""
import contextlib
import re
import statistics
import subprocess
import threading
import time

import workload
from probes import PeakMemory, cpu_s, descriptor_count
from small import first_instruction_s, flood
from systems import seconds_of, wait_until

NODES = 10000
JOBS = 100000
IDLE_S = 30
# Releasing all would take long, and a backfill cycle reaches its time limit far short of these.
SLURM_RELEASED_MAX = 10000
BACKFILL = ("SchedulerParameters=batch_sched_delay=0,bf_continue,bf_max_time=30,bf_window=43200,"
            "bf_resolution=600,bf_yield_sleep=1000,bf_max_job_test={}")

LISTING = "Listing the jobs, ms"
ANONYMOUS = "Peak anonymous memory, MB"
MAPPED = "Peak mapped memory, MB"
PLANNING = "Planning 500 jobs on 1,000 nodes, ms"
PASS = "One pass, ms"


class Crowd:
    """The nodes of crowd.c. In one process they would wait for each other's handshakes."""
    NODES_PER_PROCESS = 500

    def __init__(self, waka, count):
        self.processes = [
            subprocess.Popen([waka.programs / "crowd", waka.directory, str(first + 1),
                              str(self.NODES_PER_PROCESS), str(workload.NODE_PROCS),
                              *waka.addresses()], stdout=subprocess.PIPE, text=True)
            for first in range(0, count, self.NODES_PER_PROCESS)]
        self.said = dict.fromkeys(self.processes, "")
        self.listeners = [threading.Thread(target=self.listen, args=[each]) for each in self.said]
        for listener in self.listeners:
            listener.start()

    def listen(self, process):
        for line in process.stdout:
            self.said[process] = line.strip()

    def close(self):
        for process, listener in zip(self.processes, self.listeners):
            process.kill()
            process.wait()
            listener.join()

    def is_attached(self):
        return set(self.said.values()) == {"attached"}


@contextlib.contextmanager
def start_site(waka, nodes, more_settings=""):
    """The one real node is too small for the site's jobs, and so is free for a probe."""
    waka.start(procs=1)
    configuration = waka.directory / "site.cfg"
    configuration.write_text(workload.site_configuration(nodes) + more_settings)
    with contextlib.closing(Crowd(waka, nodes)) as crowd:
        wait_until(crowd.is_attached)
        waka.run("waka", "config", "apply", "--force", configuration, stderr=subprocess.DEVNULL)
        yield crowd


def listing_ms(system):
    return 1000 * statistics.median(
        seconds_of(lambda: system.run(*system.list_jobs, stdout=subprocess.DEVNULL))
        for _ in range(3))


def idle_cpu_percent(waka):
    before = [cpu_s(pid) for pid in waka.pids()]
    time.sleep(IDLE_S)
    return 100 * max(cpu_s(pid) - old for pid, old in zip(waka.pids(), before)) / IDLE_S


def catch_up(waka, replica):
    index = waka.metrics(waka.leader())["applied_index"]
    waka.make_redundant()
    wait_until(lambda: waka.metrics(replica)["applied_index"] >= index)


def failover_to_start_ms(waka, crowd, count=3):
    pauses = []
    for _ in range(count):
        leader = waka.leader()
        pauses.append(first_instruction_s(waka, lambda: waka.kill(f"replica-{leader}/pid")))
        wait_until(crowd.is_attached)
        catch_up(waka, leader)
    return 1000 * statistics.median(pauses)


def election_count(waka):
    """Since the first."""
    return sum(log.read_text().count("this replica leads")
               for log in waka.directory.glob("replica-*/log")) - 1


def lost_node_count(waka):
    return sum(len(re.findall(r"node\.lost", log.read_text()))
               for log in waka.directory.glob("replica-*/log"))


def fill_queue(waka, jobs):
    """Returns how many jobs it took in a second."""
    waka.flood_as_users(workload.filling_jobs(NODES))
    queue = workload.queued_jobs(jobs)
    return jobs / seconds_of(lambda: waka.flood_as_users(queue))


def measure_sound_site(waka, jobs):
    """With every replica up."""
    with start_site(waka, NODES), PeakMemory(waka) as peak:
        yield "Descriptors per node", sum(map(descriptor_count, waka.pids())) / NODES
        yield "Filling the queue, jobs per second", fill_queue(waka, jobs)
        yield LISTING, listing_ms(waka)
        yield "Idle CPU of the busiest replica, % of a core", idle_cpu_percent(waka)
    yield ANONYMOUS, peak.anonymous_mb
    yield MAPPED, peak.mapped_mb


def measure_stricken_site(waka, jobs):
    """A follower is dead while the queue fills, so the others hold half of the nodes each, and it
    catches up by snapshot. Then the leaders are killed."""
    with start_site(waka, NODES) as crowd, PeakMemory(waka) as peak:
        leader = waka.leader()
        follower = next(replica for replica in waka.replicas if replica != leader)
        waka.kill(f"replica-{follower}/pid")
        wait_until(lambda: not crowd.is_attached(), interval_s=0.001)
        yield "kill -9 of a replica until its nodes are back, ms", 1000 * seconds_of(
            lambda: wait_until(crowd.is_attached))
        fill_queue(waka, jobs)
        yield "Catching up by snapshot, ms", 1000 * seconds_of(lambda: catch_up(waka, follower))
        yield "Listing the jobs after that, ms", listing_ms(waka)
        yield "Elections that nobody caused", election_count(waka)
        for title, replica in ("the leader", leader), ("the replica that caught up", follower):
            stall_s = waka.metrics(replica)["longest_stall_seconds"]
            yield f"Longest stall of {title}, ms", 1000 * stall_s
        yield "kill -9 of the leader to next job started, ms", failover_to_start_ms(waka, crowd)
        yield "Nodes declared lost", lost_node_count(waka)
    yield "Peak anonymous memory through those failures, MB", peak.anonymous_mb


def time_passes(waka, titles):
    """`titles` is by workload of pass.c."""
    lines = waka.run(waka.programs / "bench-pass", *titles).splitlines()
    figures = dict(line.split("\t") for line in lines)
    for name, title in titles.items():
        yield title, float(figures[f"{name}-steady"])
        yield title.replace(", ms", ", as a new leader's first, ms"), float(figures[f"{name}-cold"])


def measure_large(waka):
    yield from time_passes(waka, {"planning": PLANNING, "whole": PASS,
                                  "distinct": "One pass, distinct shapes on fragmented nodes, ms"})
    yield from measure_sound_site(waka, JOBS)
    waka.remove()
    yield from measure_stricken_site(waka, JOBS)


def measure_million(waka):
    yield from time_passes(waka, {"million": PASS})
    yield from measure_stricken_site(waka, 10 * JOBS)


def queue_in_slurm(slurm, jobs):
    """Held at first, since Slurm would otherwise try each job's nodes as it came."""
    first = int(slurm.run(*slurm.submit_held, "--parsable", "--wrap", "true")) + 1
    flood(slurm, jobs, 8, "held", "fake")
    return range(first, first + len(jobs))


def release_in_slurm(slurm, ids):
    slurm.run("scontrol", stdin="".join(f"release {job}\n" for job in ids))


def backfill_cycle_ms(slurm):
    """Of the first whole cycle that begins after now."""
    def statistic(name):
        backfill = slurm.run("sdiag").partition("Backfilling stats")[2]
        return int(re.search(rf"{name}: *(\d+)", backfill)[1])

    slurm.run("sdiag", "--reset")
    wait_until(lambda: statistic("Total cycles") >= 2, interval_s=1)
    return statistic("Last cycle") / 1000, statistic("Last depth cycle")


def fill_slurm(slurm, nodes, jobs, depth, *options):
    slurm.start("--nodes", nodes, "--set", BACKFILL.format(depth) + ",bf_interval=1", *options)
    release_in_slurm(slurm, queue_in_slurm(slurm, workload.filling_jobs(nodes)))
    wait_until(lambda: not slurm.run("squeue", "-h", "-p", "fake", "-t", "PD"), interval_s=1)
    ids = queue_in_slurm(slurm, workload.queued_jobs(jobs))
    slurm.run("scontrol", "update", "PartitionName=fake", "State=DOWN")
    release_in_slurm(slurm, ids[:SLURM_RELEASED_MAX])
    slurm.run("scontrol", "update", "PartitionName=fake", "State=UP")


def measure_slurm(slurm):
    fill_slurm(slurm, 1000, 10000, 500, "--set", "SelectType=select/linear",
               "--set", "SelectTypeParameters=CR_ONE_TASK_PER_CORE")
    yield PLANNING, backfill_cycle_ms(slurm)[0]
    slurm.remove()
    fill_slurm(slurm, NODES, JOBS, 10000)
    with PeakMemory(slurm) as peak:
        cycle_ms, considered = backfill_cycle_ms(slurm)
        yield PASS, cycle_ms
        yield "Jobs that it considered", considered
        slurm.run("scontrol", "update", "PartitionName=fake", "State=DOWN")
        yield LISTING, listing_ms(slurm)
    yield ANONYMOUS, peak.anonymous_mb
    yield MAPPED, peak.mapped_mb
