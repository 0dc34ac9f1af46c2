"""Disks that can fill up and lose power. For use in the sandbox.

Each is an ext4 file system on a loop device, whose image is a file on another ext4 file system, the
rack. A write that was not synced is therefore in the page cache of the one or, if it reached the
device but no flush followed, of the other, which stands for a disk's own cache. Shutting the rack
down without flushing its journal discards both, for all its disks at the same instant.
"""

import fcntl
import os
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Iterable

from harness import wait_until

from .network import shell

DISK_MB = 256
EXT4_IOC_SHUTDOWN = 0x8004587D
EXT4_GOING_FLAGS_NOLOGFLUSH = 2
MAKE_FILE_SYSTEM = "mkfs.ext4 -q -m 0 -b 4096 -N 4096 -J size=4"


def is_unmounted(path: Path) -> bool:
    return subprocess.run(["umount", "--quiet", path], stderr=subprocess.DEVNULL).returncode == 0


class Rack:
    """Disks on one power supply. They are kept in memory."""

    def __init__(self, name: str, disks: Iterable[str]) -> None:
        # Loop devices are the whole machine's, and `mount` may recognise one by its file's name.
        self.folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir="/run"))
        self.folder.chmod(0o755)
        self.image = self.folder / "rack.image"
        self.shelf = self.folder / "rack"
        self.disks = {disk: self.folder / disk for disk in disks}
        for path in self.shelf, *self.disks.values():
            path.mkdir(parents=True)
        shell(f"{MAKE_FILE_SYSTEM} {self.image} {DISK_MB * (len(self.disks) + 1)}M >/dev/null\n"
              f"mount -o loop {self.image} {self.shelf}")
        for disk in self.disks:
            shell(f"{MAKE_FILE_SYSTEM} {self.shelf / disk} {DISK_MB}M >/dev/null")
        shell(f"sync --file-system {self.shelf}")
        self.mount_disks()

    def __getitem__(self, disk: str) -> Path:
        return self.disks[disk]

    def mount_disks(self) -> None:
        for disk, path in self.disks.items():
            shell(f"mount -o loop {self.shelf / disk} {path}")

    def unmount(self) -> None:
        for path in *self.disks.values(), self.shelf:
            wait_until(lambda: is_unmounted(path), f"{path} to be free")
        wait_until(lambda: not shell(f"losetup --associated {self.image}"), "the loop to be free")

    def cut_power(self) -> None:
        shelf = os.open(self.shelf, os.O_RDONLY)
        fcntl.ioctl(shelf, EXT4_IOC_SHUTDOWN, struct.pack("I", EXT4_GOING_FLAGS_NOLOGFLUSH))
        os.close(shelf)

    def restore_power(self) -> None:
        """Whatever used the disks must have ended."""
        self.unmount()
        shell(f"mount -o loop {self.image} {self.shelf}")
        self.mount_disks()

    def fill(self, disk: str) -> None:
        with open(self[disk] / "filler", "ab") as filler:
            for step in 1 << 24, 1 << 18, 1 << 12:
                try:
                    while True:
                        os.posix_fallocate(filler.fileno(), filler.seek(0, os.SEEK_END), step)
                except OSError:
                    pass

    def make_room(self, disk: str) -> None:
        (self[disk] / "filler").unlink()

    def close(self) -> None:
        self.unmount()
        shell(f"rm -r {self.folder}")
