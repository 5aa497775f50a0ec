"""The headers that browsers, proxies and programs send, under each way to run the service."""

import pytest

from hotroute.service.errors import Forbidden, Invalid
from hotroute.service.http.access import Origins
from hotroute.service.settings import Settings
from tests.deploy.test_monitoring import compose_settings

CHROME = {"user_agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"}
OWN = CHROME | {"sec_fetch_site": "same-origin"}
FOREIGN = CHROME | {"sec_fetch_site": "cross-site"}
SERVICES = {
    "local": ({}, False),
    "compose": (compose_settings(), False),
    "no-auth": ({"no_auth": True}, False),
    "keys": (compose_settings(), True),
}
ALL, NONE = "local compose no-auth keys", ""
REQUESTS = {
    "the console": (OWN | {"host": "localhost:8000", "origin": "http://localhost:8000"}, ALL),
    "an old browser": ({"host": "[::1]:80", "origin": "http://[::1]"}, ALL),
    "a link": (FOREIGN | {"host": "localhost", "sec_fetch_mode": "navigate"}, ALL),
    "another site": (FOREIGN | {"host": "localhost", "origin": "https://page.example"}, NONE),
    "its picture": (FOREIGN | {"host": "localhost", "sec_fetch_mode": "no-cors"}, NONE),
    "another port": ({"host": "localhost:8000", "origin": "http://localhost:3000"}, NONE),
    "a sandboxed page": (OWN | {"host": "localhost", "origin": "null"}, NONE),
    "an empty origin": ({"host": "localhost", "origin": ""}, NONE),
    "a name in a login": ({"host": "localhost", "origin": "http://localhost@a.example"}, NONE),
    "a rebound write": ({"host": "a.example:8000", "origin": "http://a.example:8000"}, "keys"),
    "a rebound read": (CHROME | {"host": "a.example:8000"}, "keys"),
    "a rebound write through a proxy": (
        {"host": "localhost", "x_forwarded_host": "a.example", "origin": "http://a.example"},
        "keys",
    ),
    "Prometheus": ({"host": "hotroute:8000"}, "compose no-auth keys"),
    "a container": ({"host": "host.docker.internal:8000"}, "compose no-auth keys"),
    "a program": ({"host": "hotroute.bots.svc.cluster.local"}, "no-auth keys"),
    "a browser, by address": (
        CHROME | {"host": "192.0.2.7:8000", "origin": "http://192.0.2.7:8000"},
        "compose no-auth keys",
    ),
    "a read over TLS": (OWN | {"host": "bots.example"}, "no-auth keys"),
    "a write over TLS": (
        {"host": "bots.example", "origin": "https://bots.example"},
        "no-auth keys",
    ),
    "a proxy that rewrites Host": (
        OWN | {"host": "hotroute:8000", "origin": "https://bots.example"},
        "compose no-auth keys",
    ),
    "the same name without TLS": (
        FOREIGN | {"host": "bots.example", "origin": "http://bots.example"},
        NONE,
    ),
}


def passes(settings, has_keys, fields):
    headers = {name.replace("_", "-").encode(): value.encode() for name, value in fields.items()}
    try:
        Origins(Settings(**settings), has_keys=has_keys).check(headers, is_probe=False)
    except Forbidden:
        return False
    return True


@pytest.mark.parametrize("name", REQUESTS)
def test_only_the_services_own_pages_and_programs_pass(name):
    fields, wanted = REQUESTS[name]
    assert [n for n, service in SERVICES.items() if passes(*service, fields)] == wanted.split()


@pytest.mark.parametrize("service", SERVICES)
def test_a_listed_origin_or_host_passes_and_no_other(service):
    settings, has_keys = SERVICES[service]
    listed = {"allowed_origins": "https://App.example:443/, http://b.example:81"}
    settings = settings | listed | {"allowed_hosts": "bots.example"}
    for origin, wanted in (
        ("https://app.example", True),
        ("http://b.example:81", True),
        ("http://app.example", False),
        ("https://app.example.org", False),
    ):
        assert (
            passes(settings, has_keys, FOREIGN | {"host": "localhost", "origin": origin}) == wanted
        )
    assert passes(
        settings, has_keys, CHROME | {"host": "bots.example", "origin": "http://bots.example"}
    )


@pytest.mark.parametrize("origins", ["*", "app.example", "https://app.example/page", "null"])
def test_a_list_that_would_never_match_is_refused(origins):
    with pytest.raises(Invalid, match="HOTROUTE_ALLOWED_ORIGINS"):
        Origins(Settings(allowed_origins=origins), has_keys=True)
