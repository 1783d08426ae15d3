"""A stand-in for API Gateway: turns HTTP requests into events for the handlers that the template names."""

import base64
import contextlib
import json
import re
import runpy
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.template import ROOT, function_for
from tests.support.town import ADMIN_KEY, KEY


class Context:
    aws_request_id = "request-1"

    def __init__(self, seconds=28):
        self._ends_at = time.monotonic() + seconds

    def get_remaining_time_in_millis(self):
        return int(1000 * (self._ends_at - time.monotonic()))


def http_event(method, target, body=b"", headers=None):
    path, _, query = target.partition("?")
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "headers": {name.lower(): value for name, value in (headers or {}).items()},
        "requestContext": {"http": {"method": method, "path": path}, "stage": "$default"},
        "body": base64.b64encode(data).decode(),
        "isBase64Encoded": True,
    }


def sample_event(name, made_id="x"):
    """A file of events/, with its placeholders filled."""
    text = (ROOT / "events" / f"{name}.json").read_text()
    text = text.replace("YOUR-API-KEY", KEY).replace("YOUR-ADMIN-KEY", ADMIN_KEY)
    return json.loads(re.sub(r"YOUR-\w+-ID", made_id, text))


class Stack:
    """One warm instance of each function, in this process. Settings come from the environment."""

    def __init__(self):
        self._handlers = {}
        self._one_at_a_time = threading.Lock()

    def invoke(self, event, seconds=28):
        unrouted = "functions/worker" if "Records" in event else "functions/probe"
        folder = function_for(event["rawPath"]) if "rawPath" in event else unrouted
        with self._one_at_a_time:
            if folder not in self._handlers:
                self._handlers[folder] = runpy.run_path(str(ROOT / folder / "app.py"))["handler"]
            return json.loads(json.dumps(self._handlers[folder](event, Context(seconds))))

    def send(self, method, target, body=b"", headers=None, seconds=28):
        reply = self.invoke(http_event(method, target, body, headers), seconds)
        return reply["statusCode"], json.loads(reply["body"])


@contextlib.contextmanager
def gateway(stack):
    """Yields the base URL."""

    class Relay(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, *_):
            pass

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = stack.invoke(http_event(self.command, self.path, body, dict(self.headers)))
            content = reply["body"].encode()
            self.send_response(reply["statusCode"])
            for name, value in (reply["headers"] | {"Content-Length": str(len(content))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
