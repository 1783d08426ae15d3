"""The parent's end of a child process that examines files. It blocks, so it runs on a thread."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from typing import IO, Any, cast

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.examination import Examination

# What an interpreter needs in order to start. Keys and cloud credentials stay behind.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "SYSTEMROOT")
# Lambda's runtime adds the layer to sys.path by itself, so the child is told the parent's.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from scout_shared.extraction.child import serve; serve()"
_REPLY_TYPES = {
    "scout_shared.document": ("Document", "Heading", "Link", "Notice"),
    "scout_shared.errors": ("ScoutError",),
    "scout_shared.extraction.examination": ("Examination",),
}


class _Reply(pickle.Unpickler):
    """The child parses hostile files, so it may name no class but those of an answer."""

    def find_class(self, module: str, name: str) -> Any:
        if name not in _REPLY_TYPES.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of an examination")
        return super().find_class(module, name)


class Child:
    """Serves one call at a time. Any thread may `kill` it, which is final."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._killed = False
        self._lock = threading.Lock()

    def examine(self, data: bytes, url: str, content_type: str | None, deadline: Deadline) -> Examination:
        process = self._running()
        requests, replies = cast("IO[bytes]", process.stdin), cast("IO[bytes]", process.stdout)
        try:
            pickle.dump((data, url, content_type), requests)
            requests.flush()
            # The time left is sent once the child is up and has the file, so that starting it is not counted twice.
            _Reply(replies).load()
            pickle.dump(deadline.remaining, requests)
            requests.flush()
            return cast("Examination", _Reply(replies).load())
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            raise ScoutError(
                "unsupported_content",
                "The parser crashed or ran out of memory on this file, which is damaged or too complex. "
                "Look for another copy.",
            ) from None

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            if self._process:
                self._process.kill()

    def close(self) -> None:
        """Ends the process, waits for it and frees its pipes."""
        if self._process:
            self._process.kill()
            with contextlib.suppress(OSError), self._process:
                pass

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._killed:
                raise ScoutError("unavailable", "Scout is shutting down. Try again.")
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = _start()
            return self._process


def _start() -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        )
    except OSError as error:
        raise ScoutError("unavailable", f"The parser's process could not start ({error}). Try again.") from error
