"""Turns a spec's `delivers` into the exact set of files."""

from __future__ import annotations

import os
from pathlib import Path

from .manifest import VerifyFailure, finding


def collect(output: Path, patterns: list[str]) -> tuple[list[str], list[VerifyFailure]]:
    """Return the files to deliver, relative to `output`, and what is wrong with the set."""
    if not patterns:
        return _relative(output, _files_under(output)), []
    paths: set[str] = set()
    findings = []
    empty: set[str] = set()
    for pattern in patterns:
        matches = _matches(output, pattern)
        files = [file for match in matches for file in _files_under(match)]
        if not files:
            findings.append(finding(pattern, "missing", "the cell wrote no such file"))
        paths.update(_relative(output, files))
        # A folder may hold empty files, such as a `.done`, as long as it holds something else too.
        hollow = [file for file in files if file.stat().st_size == 0]
        named = set(matches)
        empty.update(
            _relative(output, [file for file in hollow if file in named or len(hollow) == len(files)])
        )
    return sorted(paths), findings + [
        finding(path, "empty", "the cell wrote 0 bytes") for path in sorted(empty)
    ]


def _matches(output: Path, pattern: str) -> list[Path]:
    if os.path.exists(output / pattern):
        return [output / pattern]
    try:
        return list(output.glob(pattern))
    except ValueError:
        return []


def _files_under(path: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    """Follows links, as in `best -> checkpoint-500`, except one that leads back up."""
    if path.is_file():
        return [path]
    # Pipes and sockets end here too: they could never be read to their end.
    if not path.is_dir() or path.resolve() in above:
        return []
    return [file for child in path.iterdir() for file in _files_under(child, above | {path.resolve()})]


def _relative(output: Path, files: list[Path]) -> list[str]:
    return sorted(file.relative_to(output).as_posix() for file in files)
