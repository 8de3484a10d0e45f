"""The network namespace that `scripts/bench` puts the harness in."""

import fcntl
import socket
import struct

SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 1
REQUEST = struct.Struct("16sH22x")


def loopback_only() -> bool:
    """Brings loopback up, as a new namespace has it down, and says whether every other interface is down."""
    with socket.socket() as handle:

        def flags(name: str) -> int:
            return int(REQUEST.unpack(fcntl.ioctl(handle, SIOCGIFFLAGS, REQUEST.pack(name.encode(), 0)))[1])

        if not flags("lo") & IFF_UP:
            fcntl.ioctl(handle, SIOCSIFFLAGS, REQUEST.pack(b"lo", flags("lo") | IFF_UP))
        return not any(flags(name) & IFF_UP for _, name in socket.if_nameindex() if name != "lo")
