"""A Unix socket between the driver and an actor on its machine.

A call through Ray costs a millisecond or two of the cores that the shards need, which shows in generations of 20 ms.
Like `worker`, this module travels by value.
"""

import select
import socket
from collections.abc import Callable
from contextlib import suppress

_LENGTH_BYTES = 8
_BUFFER_BYTES = 4 << 20


class Shortcut:
    """Whole messages over a connected socket. If the other end is gone, its methods raise `OSError`."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self.connection = connection
        self._buffer = bytearray()
        self._arrivals = select.poll()
        self._arrivals.register(connection, select.POLLIN)

    def send(self, message: bytes) -> None:
        self.connection.sendall(len(message).to_bytes(_LENGTH_BYTES))
        self.connection.sendall(message)

    def has_message(self, seconds: float) -> bool:
        return bool(self._arrivals.poll(seconds * 1000))

    def receive(self) -> memoryview:
        """The message is valid until the next one: fresh memory for each would cost more than the copy into it."""
        return self._read(int.from_bytes(self._read(_LENGTH_BYTES)))

    def answer_forever(self, answer: Callable[[memoryview], bytes]) -> None:
        with self.connection, suppress(OSError):
            while True:
                self.send(answer(self.receive()))

    def _read(self, size: int) -> memoryview:
        if len(self._buffer) < size:
            self._buffer = bytearray(size + size // 4)
        rest = message = memoryview(self._buffer)[:size]
        while rest:
            if not (count := self.connection.recv_into(rest)):
                raise ConnectionResetError("the connection was closed")
            rest = rest[count:]
        return message
