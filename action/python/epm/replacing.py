from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def partial_beside(target: Path) -> Path:
    """The name is random, since two machines that share a disk may also share a process id."""
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".epm-partial-{os.urandom(8).hex()}")


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """The file gets its name only once it is whole and on the disk."""
    partial = partial_beside(target)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
