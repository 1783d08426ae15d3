"""The `scout` command's entry point. It imports nothing until it can end an interrupt or a closed pipe quietly."""

import os
import sys

_INTERRUPTED = 130


def run() -> int:
    try:
        from scout_shared.surfaces.cli.main import main

        status = main()
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try to flush it again at exit
        if isinstance(error, BrokenPipeError):  # as in `scout read URL | head`
            return 0
        print(f"scout: {error}", file=sys.stderr)
        return 1
    return status


if __name__ == "__main__":
    sys.exit(run())
