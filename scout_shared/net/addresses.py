"""Which addresses and names belong to the public internet.

The table is explicit because `ipaddress.is_global` passes NAT64, 6to4, mapped CGNAT and multicast addresses.
"""

import ipaddress
import re
import socket
from ipaddress import IPv4Address, IPv6Address

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST_V6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_NOT_PUBLIC = [
    ipaddress.ip_network(network)
    for network in (
        "0.0.0.0/8",  # this host
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host services
        "169.254.0.0/16",  # link-local, with the clouds' metadata services
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # protocol assignments, with Teredo
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4
        "3fff::/20",  # documentation
    )
]
_LOCAL_SUFFIXES = frozenset(
    {"localhost", "localdomain", "local", "internal", "intranet", "private", "corp", "home", "lan", "arpa", "onion"}
)
_NUMERIC_LABEL = re.compile(r"\d+|0x[0-9a-f]*")


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST_V6:
            return False
    return not any(address in network for network in _NOT_PUBLIC)


def literal_address(host: str) -> Address | None:
    """The address that `host` spells, read as libc reads it: 127.1, 0x7f000001 and 2130706433 are all loopback."""
    try:
        return IPv6Address(host) if ":" in host else IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return None


def looks_public(host: str) -> bool:
    """What can be told without DNS. `host` is as `urls.host_of` gives it."""
    if (address := literal_address(host)) is not None:
        return is_public(address)
    *labels, last = host.split(".")
    # A proxy might decode a percent sign, or read a numeric name that libc rejects.
    is_ambiguous = "%" in host or ":" in host or bool(_NUMERIC_LABEL.fullmatch(last))
    return bool(labels) and last not in _LOCAL_SUFFIXES and not is_ambiguous
