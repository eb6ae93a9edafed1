"""A TCP relay on loopback that can go silent.

A relay that only stopped copying would not be silent: the kernel would still accept connections, acknowledge data
and answer keepalives. So this one has the kernel drop the packets that arrive at its own sockets.
"""

import socket
from contextlib import suppress
from threading import Lock, Thread

IP_MINTTL = 21


def drop_packets(end: socket.socket, is_dropping: bool = True) -> None:
    # Linux drops a packet whose time to live is below the socket's minimum. Packets on loopback have 64.
    end.setsockopt(socket.IPPROTO_IP, IP_MINTTL, 255 if is_dropping else 0)


def copy(source: socket.socket, destination: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            destination.sendall(data)
    with suppress(OSError):
        destination.shutdown(socket.SHUT_RDWR)


class Relay:
    def __init__(self, target: int, refusal: bytes = b"") -> None:
        """While nothing listens on the target port, the relay answers with `refusal`."""
        self._target = target
        self._refusal = refusal
        self._lock = Lock()
        self._is_silent = False
        self._ends: set[socket.socket] = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        Thread(target=self._accept, daemon=True).start()

    def silence(self) -> None:
        with self._lock:
            self._is_silent = True
            for end in (self._listener, *self._ends):
                drop_packets(end)

    def heal(self) -> None:
        """Ends the silent connections, so that what was sent on them never arrives, and accepts new ones."""
        with self._lock:
            self._is_silent = False
            for end in self._ends:
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            drop_packets(self._listener, False)

    def _accept(self) -> None:
        while True:
            Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server, suppress(OSError):
            if server.connect_ex(("127.0.0.1", self._target)):
                client.recv(65536)
                client.sendall(self._refusal)
                return
            with self._lock:
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._ends.add(end)
                    if self._is_silent:
                        drop_packets(end)
            replies = Thread(target=copy, args=(server, client), daemon=True)
            replies.start()
            copy(client, server)
            replies.join()
            with self._lock:
                for end in (client, server):
                    self._ends.remove(end)
                    # The kernel needs acknowledgments to finish closing. Nothing is copied any more.
                    drop_packets(end, False)
