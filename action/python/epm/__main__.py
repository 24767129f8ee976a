"""The action calls `python3 -m epm serve`, with a line of JSON for each request and each reply.

`python3 -m epm OPERATION` answers one request.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from pathlib import Path
from typing import BinaryIO, TextIO

from .operations import OPERATIONS, Request
from .stores import Stores, required_clients
from .stores.base import Settings, StoreError


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in ("serve", *OPERATIONS):
        sys.exit("This is called by epm's action. To check a store by hand, run `epm verify`.")
    # Unwinding removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    # A client library must not print into a reply, nor wait for an answer among the requests.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        if sys.argv[1] == "serve":
            _serve(requests, replies)
        else:
            replies.write(_answer(sys.argv[1], json.load(requests)))


def _serve(requests: BinaryIO, replies: TextIO) -> None:
    for line in requests:
        # Until this blank, the caller may safely give the request to another process.
        print(end=" ", file=replies, flush=True)
        request = json.loads(line)
        replies.write(_answer(request["operation"], request))
        # A client keeps threads, credentials and much memory, so its reply ends with the process.
        if required_clients:
            return
        print(file=replies, flush=True)


def _answer(operation: str, request: Request) -> str:
    stores = Stores(dict(request["stores"]), Settings(Path(request["scratch"]), request["timeout"]))
    try:
        reply = {"value": OPERATIONS[operation](stores, request)}
    except (OSError, StoreError) as error:
        reply = {"error": str(error)}
    finally:
        stores.close()
    return json.dumps(reply)


if __name__ == "__main__":
    main()
