"""What the kernel says of a process."""
import os
import re
import threading
from pathlib import Path


def memory_mb(pid):
    """Anonymous and mapped resident memory; none for a process that is gone."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        status = ""
    kb = dict(re.findall(r"^Rss(Anon|File):\s+(\d+)", status, re.MULTILINE))
    return int(kb.get("Anon", 0)) / 1024, int(kb.get("File", 0)) / 1024


def cpu_s(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def descriptor_count(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


class PeakMemory:
    """As a context, samples a system's servers. The kernel keeps no peak of the anonymous part."""

    def __init__(self, system):
        self.system = system
        self.anonymous_mb = self.mapped_mb = 0
        self.done = threading.Event()
        self.thread = threading.Thread(target=self.sample)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *unused):
        self.done.set()
        self.thread.join()

    def sample(self):
        while not self.done.wait(0.02):
            for anonymous, mapped in map(memory_mb, self.system.pids()):
                self.anonymous_mb = max(self.anonymous_mb, anonymous)
                self.mapped_mb = max(self.mapped_mb, mapped)
