"""A quick share of the fault rounds, and proof that their instruments work."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from faults.campaign import FAULTS

HERE = Path(__file__).parent

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to make hosts and disks")

POWER_CUT = """
import mmap, os
from faults.disks import Rack

rack = Rack("rack", ["a", "b"])
for disk in "ab":
    for name in "synced", "cached", "direct":
        (rack[disk] / name).write_bytes(b"old ".ljust(4096))
    os.system(f"sync --file-system {rack[disk]}")
page = mmap.mmap(-1, 4096)
page.write(b"new ".ljust(4096))
for name, flags in ("synced", os.O_DSYNC), ("cached", 0), ("direct", os.O_DIRECT):
    for disk in "ab":
        file = os.open(rack[disk] / name, os.O_WRONLY | flags)
        os.write(file, page)
        os.close(file)
        assert (rack[disk] / name).read_text().startswith("new")
rack.cut_power()
rack.restore_power()
for disk in "ab":
    print(*(name + "=" + (rack[disk] / name).read_text().strip()
            for name in ("synced", "cached", "direct")))
"""


@pytest.fixture
def rounds(prefix, scratch):
    """Runs the command, and returns what it printed."""
    def run(*arguments, status=0):
        result = subprocess.run([HERE / "rounds", *map(str, arguments), "--prefix", prefix],
                                env=os.environ | {"TMPDIR": str(scratch)}, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        logs = [f"{path}:\n{path.read_text()[-3000:]}" for path in scratch.glob("*/*/*.log")]
        assert result.returncode == status, "\n".join([result.stdout, *logs])
        return result.stdout
    assert shutil.which("nft", path="/usr/sbin"), "ops/setup --test installs nftables"
    return run


def test_a_power_cut_discards_what_was_not_synced():
    """A direct write has reached the device, but without a flush is only in the disk's cache."""
    printed = subprocess.run([HERE / "sandbox", "-c", POWER_CUT], check=True, text=True,
                             stdout=subprocess.PIPE).stdout
    assert printed.splitlines() == ["synced=new cached=old direct=old"] * 2


@pytest.mark.parametrize("replicas, faults", [
    (3, ["cut-power", "crash-mid-apply", "isolate-leader"]),
    (5, ["cut-power", "kill-minority"]),
])
def test_a_few_rounds(rounds, replicas, faults):
    printed = rounds(len(faults), "--replicas", replicas, "--faults", *faults)
    assert f"{len(faults)} of {len(faults)} rounds passed" in printed


@pytest.mark.long
def test_one_round_of_every_fault(rounds):
    assert f"{len(FAULTS)} of {len(FAULTS)} rounds passed" in rounds(len(FAULTS))


@pytest.mark.long
def test_real_stale_reads_are_found(rounds):
    printed = rounds(2, "--faults", "isolate-leader", "--read-stale", status=1)
    assert "\nstale: reader-" in printed and "0 of 2 rounds passed" in printed
