"""The guard judges names and addresses. Nothing here connects to anything."""

import ipaddress
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard, is_public
from scout_shared.settings import Settings

PRIVATE_HOSTS = """
    localhost LocalHost. app.localhost printer printer.local db.internal nas.home.arpa 127.0.0.1 127.0.0.1. 127.1
    2130706433 0x7f000001 0x7f.1 0177.0.0.1 0 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.169.254 100.64.0.1
    198.18.0.1 224.0.0.1 255.255.255.255 [::1] [::] [::ffff:127.0.0.1] [::ffff:6440:1] [64:ff9b::7f00:1]
    [2002:7f00:1::] [2001::1] [fd00:ec2::254] [fe80::1%25eth0] [ff02::1] １２７.０.０.１ 127。0。0。1 ⓛocalhost
    %31%32%37.0.0.1 1.2.3.4.5 999.1.1.1 user@127.0.0.1 example.org@10.0.0.1
""".split()  # noqa: SIM905


def answering(*addresses):
    async def resolver(host):
        return list(addresses)

    return resolver


@pytest.mark.parametrize("proxy", [None, "http://proxy.example.org:3128"])
@pytest.mark.parametrize("host", PRIVATE_HOSTS)
def test_private_hosts_are_refused_in_every_spelling(host, proxy):
    with pytest.raises(ScoutError, match="refused_url"):
        Guard(Settings(proxy=proxy)).route(f"http://{host}/")


@pytest.mark.parametrize("url", ["file:///etc/hosts", "ftp://example.org/", "data:text/plain,a", "http://a.org:99999/"])
def test_only_well_formed_web_addresses_pass(url):
    with pytest.raises(ScoutError, match="refused_url"):
        Guard(Settings()).route(url)


@pytest.mark.parametrize("host", ["example.org", "bücher.example.de", "93.184.216.34", "[2606:4700::1111]", "3m.com"])
def test_public_hosts_pass(host):
    assert Guard(Settings()).route(f"https://{host}/") == "public"


def test_an_allowed_origin_is_exact():
    guard = Guard(Settings(allow_origins="http://Wiki:8080/, https://docs.corp:443"))
    assert guard.route("http://wiki:8080/page") == guard.route("https://docs.corp/") == "private"
    for url in ("http://wiki:8081/", "https://wiki:8080/", "http://docs.corp/", "https://a.docs.corp/"):
        with pytest.raises(ScoutError, match="refused_url"):
            guard.route(url)


def test_a_service_of_the_operators_may_be_private_and_otherwise_uses_the_proxy():
    guard = Guard(Settings(proxy="proxy.example.org:3128"))
    assert guard.route("http://searxng:8080/", trusted=True) == "private"
    assert guard.route("https://searx.example.org/", trusted=True) == "proxy"


async def test_one_private_answer_refuses_the_name():
    guard = Guard(Settings(), answering("93.184.216.34", "10.0.0.7"))
    with pytest.raises(ScoutError, match="refused_url"):
        await guard.addresses("mixed.example.org", "public")


async def test_a_name_that_does_not_exist_is_not_worth_retrying():
    async def resolver(host):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    with pytest.raises(ScoutError, match="could not be resolved") as caught:
        await Guard(Settings(), resolver).addresses("nowhere.example.org", "public")
    assert not caught.value.retryable


@given(st.ip_addresses())
def test_the_table_is_at_least_as_strict_as_the_standard_library(address):
    assert address.is_global or not is_public(address)


@given(st.ip_addresses(v=4))
def test_an_address_behind_nat64_is_judged_as_itself(address):
    assert is_public(ipaddress.ip_address(f"64:ff9b::{address}")) == is_public(address)


@pytest.mark.parametrize("host", [".org", ".example.org", "a..example.org", f"{'a' * 64}.org"])
def test_a_name_that_dns_and_tls_cannot_take_is_refused(host):
    with pytest.raises(ScoutError, match="malformed host name"):
        Guard(Settings()).route(f"https://{host}/")
