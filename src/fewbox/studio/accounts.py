"""Whose program is at the other end of a loopback connection. Only Linux tells."""

import os
import socket
import sys
from pathlib import Path

_TABLES = {Path("/proc/net/tcp"): socket.AF_INET, Path("/proc/net/tcp6"): socket.AF_INET6}

Address = tuple[str, int]


def is_stranger(peer: Address, own: Address) -> bool:
    """Whether another account made the connection. The superuser is no stranger: WSL relays as that."""
    for table, family in _TABLES.items():
        ends = [_as_listed(address, family) for address in (peer, own)]
        for row in map(str.split, table.read_text().splitlines() if table.exists() else []):
            if row[1:3] == ends:
                user, inode = int(row[7]), int(row[9])
                return user not in (0, os.geteuid()) or not inode  # a closed socket may be listed as user 0
    return False


def _as_listed(address: Address, family: socket.AddressFamily) -> str:
    """An IPv4 address as the table has it: hexadecimal words of 32 bits, in the machine's byte order."""
    host, port = address
    packed = socket.inet_pton(family, host if family == socket.AF_INET else f"::ffff:{host}")
    words = (int.from_bytes(packed[at : at + 4], sys.byteorder) for at in range(0, len(packed), 4))
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"
