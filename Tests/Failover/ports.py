"""Finds free ports for etcd, Patroni and PostgreSQL."""

import socket

_reserved: list[socket.socket] = []


def reserve_port() -> int:
    """The port stays bound, so that no other program is given it while its server is down."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _reserved.append(holder)
    return int(holder.getsockname()[1])
