"""The installed `scout` command, run as a user would run it."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SCOUT = str(Path(sys.executable).with_name("scout"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return placeholder.getsockname()[1]


def wait_for_port(port, process):
    for _ in range(1500):
        assert process.poll() is None, "the server stopped while starting"
        with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise AssertionError("the server never listened")


def run_scout(words, variables, stdin="", **options):
    return subprocess.run(
        [SCOUT, *words],
        env=os.environ | variables,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        **options,
    )


@dataclass
class Served:
    url: str
    process: subprocess.Popen
    log_file: Path


@contextlib.contextmanager
def served(variables, port=None):
    port = port or free_port()
    with tempfile.NamedTemporaryFile() as log:
        command = [SCOUT, "serve", "--port", str(port)]
        process = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
        try:
            wait_for_port(port, process)
            yield Served(f"http://127.0.0.1:{port}", process, Path(log.name))
        finally:
            process.terminate()
            process.wait(20)
