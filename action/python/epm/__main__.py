"""The action calls `python3 -m epm OPERATION`, with JSON on standard input and output."""

from __future__ import annotations

import json
import os
import signal
import sys
from pathlib import Path

from .operations import OPERATIONS
from .stores import Stores
from .stores.base import Settings, StoreError


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in OPERATIONS:
        sys.exit("This is called by epm's action. To check a store by hand, run `epm verify`.")
    # Unwinding removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    request = json.loads(sys.stdin.buffer.read())
    stores = Stores(dict(request["stores"]), Settings(Path(request["scratch"]), request["timeout"]))
    # Whatever a client library prints must not end up in the reply.
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        try:
            reply = {"value": OPERATIONS[sys.argv[1]](stores, request)}
        except (OSError, StoreError) as error:
            reply = {"error": str(error)}
        finally:
            stores.close()
        json.dump(reply, replies)


if __name__ == "__main__":
    main()
