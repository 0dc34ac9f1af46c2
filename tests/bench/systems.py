"""The schedulers under comparison, each private to one directory on loopback."""
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

SLOTS = 64
SLURM_SCRIPT = Path(__file__).resolve().parents[3] / "shared" / "peers" / "slurm.sh"


def wait_until(condition, timeout_s=300, interval_s=0.05):
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {timeout_s} s")
        time.sleep(interval_s)


class System:
    def __init__(self, directory):
        self.directory = directory
        self.environment = dict(os.environ)

    def run(self, *command):
        return subprocess.run([str(word) for word in command], env=self.environment, check=True,
                              text=True, stdout=subprocess.PIPE, cwd=self.directory.parent).stdout

    def evaluate(self, exports):
        for line in exports.splitlines():
            name, value = shlex.split(line)[1].split("=", 1)
            self.environment[name] = value

    def kill(self, pid_file):
        os.kill(int((self.directory / pid_file).read_text()), signal.SIGKILL)


class Waka(System):
    name = "Waka"
    submit = ["qsub", "-o", "/dev/null", "-e", "/dev/null"]
    submit_held = submit + ["-h"]

    def __init__(self, directory, prefix):
        super().__init__(directory)
        self.environment["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"

    def start(self):
        self.evaluate(self.run("waka", "local", "up", self.directory, "--replicas", 3,
                               "--nodes", 1, "--procs", SLOTS))

    make_redundant = start

    def stop(self):
        self.run("waka", "local", "down", self.directory)

    def is_empty(self):
        return not json.loads(self.run("waka", "jobs", "--json"))

    def kill_leader(self):
        leader = json.loads(self.run("waka", "cluster", "status", "--json"))["leader"]
        self.kill(f"replica-{leader}/pid")


class Slurm(System):
    name = "Slurm"
    submit = ["sbatch", "-o", "/dev/null", "-e", "/dev/null"]
    submit_held = submit + ["-H"]

    def start(self, *options):
        self.evaluate(self.run(SLURM_SCRIPT, "up", self.directory, "--cpus", SLOTS, *options))

    def make_redundant(self):
        """Starts afresh, with a backup and the lowest timeout, which would upset other measures."""
        self.stop()
        shutil.rmtree(self.directory)
        self.start("--backup", "--set", "SlurmctldTimeout=1")
        self.run(*self.submit_held, "--wrap", "true")

    def stop(self):
        self.run(SLURM_SCRIPT, "down", self.directory)

    def is_empty(self):
        return not self.run("squeue", "-h", "-o", "%i")

    def kill_leader(self):
        self.kill("run/ctld.pid")
