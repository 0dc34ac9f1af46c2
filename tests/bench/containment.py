"""What a short job's cgroup costs: the same arrays on a node with cgroups and on one without.

It needs root and cgroup v2, and gets whichever controllers that has.
"""
import json
import os
import signal
import statistics
import subprocess
from pathlib import Path

from systems import seconds_of, wait_until

ROUNDS = 5
JOBS = int(os.environ.get("WAKA_BENCH_JOBS", 500))


def cgroup_mount():
    listed = subprocess.run(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], capture_output=True,
                            text=True).stdout.split()
    return Path(listed[0]) if listed and os.geteuid() == 0 else None


def nodes(waka):
    return json.loads(waka.run("waka", "nodes", "--json"))


def restart_agent(waka, node, **settings):
    path = waka.directory / f"agent-{node}" / "agent.conf"
    path.write_text(path.read_text() + "".join(f"{key}={settings[key]}\n" for key in settings))
    pid = waka.pid(f"agent-{node}/pid")
    os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not Path(f"/proc/{pid}/fd/0").exists())
    waka.run("waka", "local", "up", waka.directory)


def busy_seconds():
    """Of the whole machine, since the kernel does some of a cgroup's work in its own threads."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:8]]
    return (sum(ticks) - ticks[3] - ticks[4]) / os.sysconf("SC_CLK_TCK")


def run_array(waka, node):
    """Milliseconds for each job: elapsed, and of processor time."""
    before_s = busy_seconds()
    elapsed_s = seconds_of(lambda: waka.run(
        "waka", "submit", "--wait", "-t", f"1-{JOBS}", "-l", f"nodes={node},mem=100mb", "-o",
        "/dev/null", "-e", "/dev/null", "--command", "/bin/true", stderr=subprocess.DEVNULL))
    return 1000 * elapsed_s / JOBS, 1000 * (busy_seconds() - before_s) / JOBS


def compare(waka):
    rounds = [(run_array(waka, "n1"), run_array(waka, "n2")) for _ in range(ROUNDS)]
    yield "Kinds of limit that the kernel enforced, of 5", 5 - len(nodes(waka)[0]["unenforced"])
    for index, kind in enumerate(["Elapsed", "Processor"]):
        yield f"{kind} time without a cgroup, ms", statistics.median(
            plain[index] for _, plain in rounds)
        yield f"{kind} time with one, as % of that", statistics.median(
            100 * contained[index] / plain[index] for contained, plain in rounds)


def measure(waka):
    mount = cgroup_mount()
    if not mount:
        return
    cgroup = mount / f"waka-bench-{os.getpid()}"
    waka.evaluate(waka.run("waka", "local", "up", waka.directory, "--nodes", 2, "--procs",
                           os.cpu_count()))
    try:
        restart_agent(waka, "n1", bind="on", cgroup=cgroup)
        restart_agent(waka, "n2", bind="on")
        yield from compare(waka)
    finally:
        waka.remove()
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)
