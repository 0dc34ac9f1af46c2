"""Wall clocks that a test can set wrong, for each daemon or command by itself."""

import os
import struct
import subprocess
from pathlib import Path
from typing import Iterable

DAY_S = 86400
YEAR_S = 365 * DAY_S


class Clocks:
    """One for each of `names`. A daemon's is named like its folder, as in `replica-1`."""

    def __init__(self, directory: Path, names: Iterable[str]) -> None:
        self.directory = directory
        self.library = directory / "wrong_clock.so"
        directory.mkdir(mode=0o755)
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", self.library,
                        Path(__file__).with_name("wrong_clock.c")], check=True)
        for name in names:
            (directory / name).write_bytes(struct.pack("q", 0))

    def env(self, name: str = "") -> dict[str, str]:
        """For whatever starts the daemons; with a `name`, for a command that reads that clock."""
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return {"LD_PRELOAD": str(self.library), "WRONG_CLOCKS": str(self.directory),
                "ASAN_OPTIONS": sanitizer} | ({"WRONG_CLOCK": name} if name else {})

    def set(self, name: str, offset_s: int) -> None:
        """Takes effect at once. 0 is the right time."""
        with (self.directory / name).open("r+b", buffering=0) as file:
            file.write(struct.pack("q", offset_s))
