"""Loaded by the server under test and its workers: notes and stops any call to another host."""

import os
import sys

LOCAL = {"127.0.0.1", "::1", "localhost", "", None}


def _watch(event, arguments):
    if event in {"socket.connect", "socket.sendto"} and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in {"socket.getaddrinfo", "socket.gethostbyname"}:
        host = arguments[0]
    else:
        return
    if host not in LOCAL:
        print(f"OUTSIDE CALL {event} {host}", file=sys.stderr, flush=True)
        raise OSError(f"process {os.getpid()} tried to reach {host}")


sys.addaudithook(_watch)
