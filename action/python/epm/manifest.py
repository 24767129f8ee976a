"""What one cell delivered. This is a stored format: each manifest is kept beside its files."""

from __future__ import annotations

from typing import Literal, TypedDict

FORMAT = 1

Answer = Literal["missing", "different", "empty", "unchecked"]


class Entry(TypedDict):
    path: str
    size: int
    sha256: str


class Finding(TypedDict):
    path: str
    answer: Answer
    detail: str


class Manifest(TypedDict):
    format: int
    job: str
    folder: str
    commit: str
    parameters: dict[str, str]
    files: list[Entry]
    # What the cell should have delivered and did not. A manifest with any never passes.
    findings: list[Finding]


def finding(path: str, answer: Answer, detail: str) -> Finding:
    return {"path": path, "answer": answer, "detail": detail}
