"""The child process: runs one job after another, under a memory limit, until its parent exits."""

import contextlib
import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from scout_shared.errors import ScoutError

# The rest of the time is for sending the reply.
_WORKING_SHARE = 0.9
_GRACE_SECONDS = 2.0


def serve(max_memory_bytes: int) -> None:
    _limit_resources(max_memory_bytes)
    # Whatever a library prints must not end up in a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, messages), daemon=True).start()
    while True:
        job, arguments = messages.get()
        _send(None, replies)
        seconds = messages.get()
        # This watchdog needs no interpreter lock, so it ends even an orphan that is stuck in C code.
        faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True)
        _send(_result(job, arguments, seconds * _WORKING_SHARE), replies)
        faulthandler.cancel_dump_traceback_later()
        del arguments


def _result(job: Callable[..., object], arguments: tuple[object, ...], seconds: float) -> object:
    try:
        return job(*arguments, seconds)
    except ScoutError as error:
        return error
    except MemoryError:
        return ScoutError(
            "too_large", "Reading this file takes more memory than Scout allows. Look for a smaller copy."
        )


def _send(message: object, replies: IO[bytes]) -> None:
    pickle.dump(message, replies)
    replies.flush()


def _listen(requests: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, on every platform."""
    try:
        while True:
            messages.put(pickle.load(requests))
    finally:
        os._exit(0)


def _limit_resources(max_memory_bytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if sys.platform != "win32":
        import resource

        for limit, most in ((resource.RLIMIT_DATA, max_memory_bytes), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (most, most))
    if sys.platform == "linux":
        # On a machine with less memory than the limit, the kernel should pick this process and not its parent.
        with contextlib.suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
