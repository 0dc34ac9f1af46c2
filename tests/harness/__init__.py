"""What the tests use to drive Waka's programs. The fixtures are in tests/conftest.py."""

from .cluster import Cluster
from .places import BUILD, ROOT, SHARED, shared_file
from .shell import Shell
from .waiting import is_running, wait_until

__all__ = ["BUILD", "ROOT", "SHARED", "Cluster", "Shell", "is_running", "shared_file", "wait_until"]
