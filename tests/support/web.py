"""A made-up web on loopback. It acts as SCOUT_PROXY and answers for any host, over real TLS, without dialling out.

web["example.org/page"] = Page("<p>Hello</p>")      # the longest matching prefix answers; otherwise 404
web["api.example.org"] = lambda visit: json_page({"echo": visit.params["q"]})
web["slow.example.org"] = web.hang
url = web.direct("/wiki", Page("..."))              # on the server's own address, as a private service
"""

import json
import socket
import ssl
import struct
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme


@dataclass
class Page:
    body: str | bytes | Iterable[bytes] = b""  # an iterable is streamed
    content_type: str | None = "text/html; charset=utf-8"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


RESET = Page()  # answer with this to reset the connection


def json_page(value, status=200, headers=None):
    return Page(json.dumps(value), "application/json", status, headers or {})


def redirect(location, status=302, headers=None):
    return Page(status=status, headers={"Location": location} | (headers or {}))


@dataclass
class Visit:
    method: str
    url: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @property
    def params(self):
        """The fields of the query string and of a form or JSON body."""
        is_json = "json" in self.headers.get("content-type", "")
        sent = json.loads(self.body) if is_json else dict(parse_qsl(self.body.decode(), keep_blank_values=True))
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True)) | sent


@cache
def _authority():
    authority = trustme.CA()
    bundle = tempfile.NamedTemporaryFile(suffix=".pem")  # noqa: SIM115 (lives as long as the process)
    authority.cert_pem.write_to_path(bundle.name)
    return authority, bundle


@cache
def tls_for(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority()[0].issue_cert(host).configure_cert(context)
    return context


class Web(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Visitor)
        self.answers = {}
        self.visits = []
        self.closing = threading.Event()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.env = {"SCOUT_PROXY": self.origin, "SSL_CERT_FILE": _authority()[1].name}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, prefix, answer):
        self.answers[prefix] = answer

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def direct(self, path, answer):
        self[f"127.0.0.1:{self.server_port}{path}"] = answer
        return self.origin + path

    def hang(self, visit):
        self.closing.wait(60)
        return RESET

    def visits_to(self, part):
        return [visit for visit in self.visits if part in visit.url]

    def page_for(self, visit):
        self.visits.append(visit)
        place = visit.url.partition("://")[2]
        prefix = max((prefix for prefix in [*self.answers] if place.startswith(prefix)), key=len, default=None)
        answer = self.answers.get(prefix, Page("Nothing here", "text/plain", 404))
        return answer(visit) if callable(answer) else answer


class _Visitor(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except OSError:
            pass  # the client hung up
        finally:
            self.connection.close()

    def do_CONNECT(self):
        host, _, port = self.path.rpartition(":")
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        if port != "80":
            self.request = tls_for(host).wrap_socket(self.request, server_side=True)
            self.setup()
        self.close_connection = False

    def respond(self):
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        url = f"{scheme}://{self.headers['Host']}{self.path}" if self.path.startswith("/") else self.path
        headers = {name.lower(): value for name, value in self.headers.items()}
        page = self.server.page_for(
            Visit(self.command, url, headers, self.rfile.read(int(headers.get("content-length", 0))))
        )
        if page is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return
        body = page.body.encode() if isinstance(page.body, str) else page.body
        length = {"Content-Length": str(len(body))} if isinstance(body, bytes) else {"Connection": "close"}
        self.send_response(page.status)
        for name, value in ({"Content-Type": page.content_type} | length | page.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond  # noqa: N815
