"""Addresses on loopback for the replicas that a test adds."""

import socket

import pytest


def free_address(host: str = "127.0.0.1") -> str:
    with socket.socket(socket.AF_INET6 if host.startswith("[") else socket.AF_INET) as probe:
        try:
            probe.bind((host.strip("[]"), 0))
        except OSError:
            pytest.skip(f"this machine has no {host}")
        return f"{host}:{probe.getsockname()[1]}"
