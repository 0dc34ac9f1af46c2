"""What each command costs at N and at 10 N: processor time and peak memory, as ratios in one run.

    /usr/bin/python3 tests/bench/growth.py BUILD [--scale FACTOR] [WORD...]

runs only the cases that have one of the words in their title, on an installed tree in BUILD. To
measure something more, add a row to a case in CASES, or a case.
"""
import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Union

from large import Crowd
from probes import PeakMemory, memory_mb
from systems import Waka, wait_until

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from harness.protocol import Connection, new_id, status_of  # noqa: E402

MEMORY_CAP_BYTES = 4 << 30
TIMEOUT_S = 600
REQUESTS_AT_ONCE = 500

# How much may grow when N grows tenfold. A figure below the floor is noise, and counts as that.
SAME, LINEAR, SQUARE = 3, 30, 200
FLOOR_MS, FLOOR_MB = 30, 15


class Site(Waka):
    """One replica, so that its processor time is one request's way and nothing else."""
    replicas = (1,)

    def start(self, size):
        self.size = size
        self.evaluate(self.run("prlimit", f"--data={MEMORY_CAP_BYTES}", "waka", "local", "up",
                               self.directory, "--replicas", 1, "--nodes", 1, "--procs", 1,
                               stderr=subprocess.DEVNULL))

    def call_all(self, requests):
        """Makes the requests, which are dictionaries, through the protocol."""
        requests = list(requests)
        with Connection.unix(self.directory / "replica-1" / "waka.sock") as connection:
            connection.socket.settimeout(TIMEOUT_S)
            connection.send(hello={})
            for first in range(0, len(requests), REQUESTS_AT_ONCE):
                some = requests[first:first + REQUESTS_AT_ONCE]
                for request in some:
                    connection.send(request={"tag": 1, "id": new_id()} | request)
                for _ in some:
                    reply = connection.receive().reply
                    if status_of(reply) != "OK":
                        raise RuntimeError(reply.message)

    def get(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.setting(1, 'http')}/api/v1/{path}") as answer:
            while answer.read(1 << 20):
                pass

    def cpu_ms(self):
        """Of all the replica's threads, those that have ended too."""
        return time.clock_gettime(~self.pids()[0] << 3 | 2) * 1000

    def await_quiet(self):
        def is_quiet():
            before_ms = self.cpu_ms()
            time.sleep(0.15)
            return self.cpu_ms() - before_ms < 3
        wait_until(is_quiet, TIMEOUT_S, 0)

    def time_command(self, command):
        """Runs a shell command, in which {n} is N. Returns its processor time and peak memory."""
        with tempfile.NamedTemporaryFile("r") as report:
            self.run("prlimit", f"--data={MEMORY_CAP_BYTES}", "timeout", TIMEOUT_S, "/usr/bin/time",
                     "-o", report.name, "-f", "%U %S %M", "sh", "-c", command.format(n=self.size),
                     stdout=subprocess.DEVNULL)
            user_s, system_s, peak_kb = map(float, report.read().split())
        return (user_s + system_s) * 1000, peak_kb / 1024


@dataclass
class Row:
    """`action` is a shell command, or a function of the site. Rows run in order on one cluster."""
    action: Union[str, Callable[[Site], object]]
    title: str = ""
    time: int = LINEAR
    memory: int = SAME


@dataclass
class Case:
    title: str
    size: int
    rows: list[Row]


def submission(name="job", held=False, **dependencies):
    return {"job": {"submit": {"spec": {"name": name, "walltime_s": 60}, "script": b"true",
                               "held": held, "dependencies": dependencies}}}


def submit_each(request_at, title, **growth):
    """Behind the held job 1, called `step`, submits the jobs from 2 to N."""
    def submit(site):
        site.call_all([submission("step", held=True), *map(request_at, range(2, site.size + 1))])
    return Row(submit, title, **{"memory": LINEAR} | growth)


def cancel_head(site):
    site.run("qdel", 1)
    wait_until(lambda: "completed" in site.run("waka", "jobs", site.size), TIMEOUT_S, 0.2)


def cancel_oldest_first(site):
    site.call_all({"job": {"cancel": {"id": job}}} for job in range(1, site.size + 1))


def add_nodes(site):
    """They register and go."""
    with contextlib.closing(Crowd(site, site.size)) as crowd:
        wait_until(crowd.is_attached)


def configure(lines_for, title="apply N lines", **growth):
    def apply(site):
        (site.directory.parent / "site.cfg").write_text("\n".join(lines_for(site.size)) + "\n")
        site.run("waka", "config", "apply", "--force", "site.cfg", stderr=subprocess.DEVNULL)
    return Row(apply, title, **growth)


def booking(number):
    """Each is checked against all that there are."""
    timing = {"start_s": int(time.time()) + 600 * (number + 1), "duration_s": 60}
    return {"reservation": {"create": {"name": f"r{number}", "timing": timing,
                                       "selection": {"task_count": 1}}}}


def api(path, **growth):
    return Row(lambda site: site.get(path), f"GET {path}", **growth)


AFTER_OK = 1
CASES = [
    Case("jobs", 10_000, [
        Row(lambda site: site.flood(["- 1 1 60\n"] * site.size, "held"), "submit N", memory=LINEAR),
        *map(Row, ["qstat", "qstat -a", "qstat -f", "qstat -x", "qselect -s H", "waka jobs",
                   "waka jobs --json", "mdiag -j", "mdiag -u", "qstat $(seq {n})", "showres",
                   "qstat -q", "squeue", "squeue -o %all", "scontrol show job",
                   "waka backup jobs{n}.backup", "waka cluster verify"]),
        api("jobs"),
        *(Row(command, time=SAME) for command in [
            "qstat 7", "qstat -u nobody", "squeue -j 7", "scontrol show job 7", "sinfo",
            "waka jobs 7", "waka script 7", "qhold 7",
            "qalter -N other 7", "qsub -h -hold_jid other -b y true", "waka cluster status"]),
        Row("qdel all", memory=LINEAR),
        *map(Row, ["waka history", "waka history --json", "waka history 7", "waka usage",
                   "waka events", "waka events --json", "waka audit"]),
    ]),
    Case("queue", 5000, [
        configure(lambda size: [f"USERCFG[DEFAULT] MAXJOB={size}", "FSPOLICY DEDICATEDPS"]),
        Row("qsub -l walltime=3000 -b y sleep 3000"),
        Row(lambda site: site.call_all([submission()] * site.size), "submit N", memory=LINEAR),
        *(Row(command, memory=LINEAR) for command in [
            "showq", "waka queue", "waka queue --json", "mdiag -b", "waka priority", "mdiag -p",
            "waka why {n}", "checkjob {n}", "showstart {n}", "waka config plan site.cfg",
            "waka timeline"]),
        *map(Row, ["waka quota", "waka fairshare", "showbf", "checknode n1", "qsub -b y true",
                   "setspri 5 {n}", "qsig -s CONT 1", "qrerun 1", "schedctl -s"]),
        api("queue", memory=LINEAR),
    ]),
    Case("counted SRCFG", 400, [
        configure(lambda size: [f"SRCFG[r{i}] TASKCOUNT=1 USERLIST=u{i}" for i in range(size)],
                  memory=LINEAR),
        Row("waka config plan site.cfg 2>&1", time=SQUARE, memory=LINEAR),
        *(Row(command, memory=LINEAR) for command in [
            "waka config check site.cfg 2>&1",
            "changeparam RESERVATIONDEPTH 2 2>&1", "waka reservation list", "showres", "mdiag -r"]),
        Row("qsub -b y true"),
        configure(lambda size: ["RESERVATIONDEPTH 3"], "remove them", memory=LINEAR),
    ]),
    Case("SRCFG of ALL", 400, [
        configure(lambda size: [f"SRCFG[r{i}] HOSTLIST=ALL STARTTIME={i % 24}:{i // 24 % 60:02} "
                                f"ENDTIME={i % 24}:59:30 USERLIST=u{i}" for i in range(size)],
                  memory=LINEAR),
        *(Row(command, memory=LINEAR) for command in [
            "qsub -l walltime=10 -b y true", "waka why 1", "showbf", "showres -n", "checknode n1",
            "waka nodes offline n1"]),
    ]),
    Case("windows", 100, [
        configure(lambda size: [f"SRCFG[r{i}] HOSTLIST=ALL RESOURCES=MEM:1 USERLIST=u{i} "
                                f"STARTTIME={i // 60}:{i % 60:02} ENDTIME={i // 60}:{i % 60:02}:30"
                                for i in range(size)], memory=LINEAR),
        Row("waka submit --wait -o /dev/null --command true", "a job that fits beside them all",
            time=SQUARE, memory=LINEAR),
    ]),
    Case("credentials", 2000, [
        configure(lambda size: [f"USERCFG[u{i}] MAXJOB=5 PRIORITY=1" for i in range(size)],
                  memory=LINEAR),
        *(Row(command, memory=LINEAR) for command in [
            "waka config plan site.cfg 2>&1", "waka config show", "showconfig", "mdiag -u",
            "waka fairshare", "waka config rollback 1"]),
        *(Row(command, time=SAME) for command in ["waka config log", "qsub -h -b y true"]),
    ]),
    Case("setres", 200, [
        Row(lambda site: site.call_all(map(booking, range(site.size))), "make N", memory=LINEAR,
            time=SQUARE),
        *map(Row, ["setres -d 10:00 TASKS==1", "mrsvctl -m end+=1 r7 2>&1", "releaseres r7",
                   "showres", "qsub -l walltime=1:00:00 -b y true"]),
    ]),
    Case("array", 20_000, [
        Row("qsub -h -t 1-{n} -b y true", time=SAME),
        *map(Row, ["qstat -t", "qstat -t -f", "squeue -r", "qselect", "waka jobs --members",
                   "waka jobs --members --json"]),
        api("jobs?members"),
        *(Row(command, time=SAME) for command in [
            "qstat", "squeue", "qalter -N other '1[7]'", "qdel '1[10-{n}]'", "qdel 1"]),
    ]),
    Case("nodes", Crowd.NODES_PER_PROCESS, [
        Row(add_nodes, "register N", memory=LINEAR),
        *map(Row, ["waka nodes", "waka nodes --json", "pbsnodes", "pbsnodes -x", "pbsnodes -l",
                   "mdiag -n", "showbf", "waka timeline",
                   "setres -n all -s +1:00:00 -d 1:00:00 ALL", "showres -n", "releaseres all"]),
        api("nodes"),
        *(Row(command, time=SAME) for command in [
            "waka nodes n1", "waka nodes offline n1", "qsub -h -b y true"]),
    ]),
    Case("ranges", 1000, [
        Row("qsub -l nodes=2 -t $(seq -s, 2 2 $((2 * {n}))) -b y true 2>&1", "qsub -t N ranges"),
        Row("qhold 1"), Row("qrls 1"), Row("qdel 1"),
    ]),
    Case("chain by name", 1000, [
        submit_each(lambda job: submission("step", names=["step"]), "-N step -hold_jid step"),
        Row(cancel_oldest_first, "cancel, oldest first"),
    ]),
    Case("chain by pattern", 1000, [
        submit_each(lambda job: submission(f"step{job}", names=["step*"]), "-hold_jid 'step*'"),
        Row(cancel_oldest_first, "cancel, oldest first"),
    ]),
    Case("chain by id", 1000, [
        submit_each(lambda job: submission(after=[{"kind": AFTER_OK, "job": job - 1}]),
                    "each afterok the last"),
        Row(cancel_head, "cancel the first, which ends all"),
    ]),
    Case("long list", 1000, [
        submit_each(lambda job: submission(held=True), "submit N"),
        Row("qsub -h -W depend=afterany:$(seq -s: {n}) -b y true", "afterany all N"),
        Row(cancel_oldest_first, "cancel them"),
    ]),
]


def measure_row(site, row):
    """The command's time and peak memory, then the replica's time and rise in memory."""
    site.await_quiet()
    before_ms, before_mb = site.cpu_ms(), memory_mb(site.pids()[0])[0]
    command = 0, 0
    with PeakMemory(site) as peak:
        if isinstance(row.action, str):
            command = site.time_command(row.action)
        else:
            row.action(site)
        site.await_quiet()
    return *command, site.cpu_ms() - before_ms, max(peak.anonymous_mb - before_mb, 0)


def measure_case(site, case, size):
    with site:
        site.start_afresh(size)
        return [measure_row(site, row) for row in case.rows]


def cell(small, large, floor, allowed):
    ratio = max(large, floor) / max(small, floor)
    return f"{small:,.0f} to {large:,.0f} ({ratio:.1f}){' TOO STEEP' * (ratio > allowed)}"


def report(build, words=(), scale=1):
    """Prints a table, and returns whether everything grew as it should."""
    print("\n| N | What | Command, ms | Command, MB | Replica, ms | Replica's rise, MB |")
    print("|---|---|---|---|---|---|")
    is_sound = True
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        site = Site(Path(scratch) / "waka", build)
        for case in CASES:
            if words and not any(word in case.title for word in words):
                continue
            size = round(case.size * scale)
            figures = measure_case(site, case, size), measure_case(site, case, 10 * size)
            for row, small, large in zip(case.rows, *figures):
                line = " | ".join(map(cell, small, large, [FLOOR_MS, FLOOR_MB] * 2,
                                      [row.time, row.memory] * 2))
                print(f"| {case.title}, {size:,} | {row.title or row.action} | {line} |")
                is_sound &= "TOO STEEP" not in line
    return is_sound


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=lambda path: Path(path).resolve())
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("words", nargs="*")
    options = parser.parse_intermixed_args()
    sys.exit(not report(options.build, options.words, options.scale))
