"""How this server was started. It travels in the environment, so `streamlit run` can set it too."""

import ipaddress
import os
import socket
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA_DIR = "LIFTBOARD_DATA_DIR"
SCHEDULER = "LIFTBOARD_SCHEDULER"
OPEN_BROWSER = "LIFTBOARD_OPEN_BROWSER"
HOSTS = "LIFTBOARD_HOSTS"
SIGN_IN = "LIFTBOARD_SIGN_IN"
USERS = "LIFTBOARD_USERS"

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})


@dataclass(frozen=True)
class Access:
    """Which names the server answers to, and whether it asks who is there."""

    hosts: frozenset[str]
    sign_in: bool

    @classmethod
    def for_address(cls, address: str) -> "Access":
        # Another name for a loopback server means a proxy in front of it, and so other people.
        extra_hosts = listed(HOSTS)
        hosts = LOOPBACK_NAMES | extra_hosts | {address.lower()}
        if is_loopback(address):
            return cls(hosts, sign_in=bool(extra_hosts or os.environ.get(SIGN_IN)))
        return cls(hosts | _own_names(), sign_in=True)


def data_dir() -> Path | None:
    chosen = os.environ.get(DATA_DIR)
    return Path(chosen).resolve() if chosen else None


def scheduler() -> str | None:
    return os.environ.get(SCHEDULER) or None


def listed(variable: str, keep_case: bool = False) -> frozenset[str]:
    text = os.environ.get(variable, "")
    return frozenset((text if keep_case else text.lower()).replace(",", " ").split())


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address.lower() == "localhost"


def _own_names() -> set[str]:
    """Read from the system's own tables: nothing is asked of the network."""
    interfaces = psutil.net_if_addrs().values()
    addresses = {
        entry.address.partition("%")[0]
        for interface in interfaces
        for entry in interface
        if entry.family in {socket.AF_INET, socket.AF_INET6}
    }
    return addresses | {socket.gethostname().lower()}
