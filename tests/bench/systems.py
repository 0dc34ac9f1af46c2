"""The schedulers under comparison, each private to one directory on loopback."""
import configparser
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

SLOTS = 64
SLURM_SCRIPT = Path(__file__).resolve().parents[3] / "shared" / "peers" / "slurm.sh"


def wait_until(condition, timeout_s=600, interval_s=0.05):
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {timeout_s} s")
        time.sleep(interval_s)


def seconds_of(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


class System:
    """As a context, it stops whatever was started and removes its files."""

    def __init__(self, directory, build):
        self.directory = directory
        self.programs = build / "tests" / "bench"
        self.environment = dict(os.environ)

    def __enter__(self):
        return self

    def __exit__(self, *unused):
        self.remove()

    def remove(self):
        if self.directory.exists():
            self.stop()
            shutil.rmtree(self.directory)

    def start_afresh(self, *options):
        self.remove()
        self.start(*options)

    def run(self, *command, stdin="", stdout=subprocess.PIPE, stderr=None, **variables):
        return subprocess.run([str(word) for word in command], env=self.environment | variables,
                              check=True, text=True, input=stdin, stdout=stdout, stderr=stderr,
                              cwd=self.directory.parent).stdout

    def evaluate(self, exports):
        for line in exports.splitlines():
            name, value = shlex.split(line)[1].split("=", 1)
            self.environment[name] = value

    def pid(self, pid_file):
        return int((self.directory / pid_file).read_text())

    def kill(self, pid_file):
        os.kill(self.pid(pid_file), signal.SIGKILL)


class Waka(System):
    name = "Waka"
    replicas = (1, 2, 3)
    submit = ["qsub", "-o", "/dev/null", "-e", "/dev/null"]
    submit_held = submit + ["-h"]
    list_jobs = ["qstat"]

    def __init__(self, directory, build):
        super().__init__(directory, build)
        self.environment["PATH"] = f"{build}/installed/bin:{os.environ['PATH']}"

    def start(self, procs=SLOTS):
        self.evaluate(self.run("waka", "local", "up", self.directory, "--replicas",
                               len(self.replicas), "--nodes", 1, "--procs", procs))

    def make_redundant(self):
        self.run("waka", "local", "up", self.directory)

    def stop(self):
        self.run("waka", "local", "down", self.directory)

    def flood(self, jobs, state):
        self.run(self.programs / "flood", state, stdin="".join(jobs))

    def flood_as_users(self, jobs):
        self.run(self.programs / "flood", "queued", self.directory, stdin="".join(jobs),
                 WAKA_SERVER=",".join(self.addresses()))

    def is_empty(self):
        return not re.search(" [QRE] batch$", self.run("qstat"), re.MULTILINE)

    def leader(self):
        return json.loads(self.run("waka", "cluster", "status", "--json"))["leader"]

    def kill_leader(self):
        self.kill(f"replica-{self.leader()}/pid")

    def setting(self, replica, key):
        settings = configparser.ConfigParser()
        settings.read(self.directory / f"replica-{replica}" / "wakad.conf")
        return settings["replica"][key]

    def addresses(self):
        return [self.setting(replica, "listen") for replica in self.replicas]

    def pids(self):
        return [self.pid(f"replica-{replica}/pid") for replica in self.replicas]

    def metrics(self, replica):
        """By name without its prefix, and the value of any label: `jobs.active`."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.setting(replica, 'http')}/metrics") as page:
            samples = re.findall(r'^waka_(\w+){cluster="\w+"(?:,\w+="(.*)")?} (.*)$',
                                 page.read().decode(), re.MULTILINE)
        return {f"{name}.{label}".rstrip("."): float(value) for name, label, value in samples}


class Slurm(System):
    name = "Slurm"
    submit = ["sbatch", "-o", "/dev/null", "-e", "/dev/null"]
    submit_held = submit + ["-H"]
    list_jobs = ["squeue"]

    @staticmethod
    def is_available(build):
        return (os.geteuid() == 0 and SLURM_SCRIPT.exists() and shutil.which("sbatch")
                and (build / "tests" / "bench" / "slurm-flood").exists())

    def start(self, *options):
        self.evaluate(self.run(SLURM_SCRIPT, "up", self.directory, "--cpus", SLOTS, *options))

    def make_redundant(self):
        """Starts afresh, with a backup and the lowest timeout, which would upset other measures."""
        self.start_afresh("--backup", "--set", "SlurmctldTimeout=1")
        self.run(*self.submit_held, "--wrap", "true")

    def stop(self):
        self.run(SLURM_SCRIPT, "down", self.directory)

    def flood(self, jobs, state, partition="real"):
        self.run(self.programs / "slurm-flood", state, partition, stdin="".join(jobs))

    def is_empty(self):
        return not self.run("squeue", "-h", "-o", "%i")

    def kill_leader(self):
        self.kill("run/ctld.pid")

    def pids(self):
        return [self.pid("run/ctld.pid")]
