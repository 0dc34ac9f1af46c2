"""Keeps the login profile of whoever runs the tests out of their jobs."""

import ctypes
import os
import pwd
from pathlib import Path

from .hosts import run_checked

CLONE_NEWNS = 0x00020000


def hide_login_profile() -> None:
    """A real profile may print, take locks or be slow. Only this process's descendants lose it.

    It needs root.
    """
    if os.geteuid() != 0 or ctypes.CDLL(None).unshare(CLONE_NEWNS) != 0:
        return
    run_checked(["mount", "--make-rprivate", "/"], "keeping mounts private")
    for name in ".bash_profile", ".bash_login", ".profile":
        path = Path(pwd.getpwuid(0).pw_dir, name)
        if path.exists():
            run_checked(["mount", "--bind", os.devnull, path], f"hiding {path}")
