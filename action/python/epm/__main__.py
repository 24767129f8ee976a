"""The action calls `python3 -m epm OPERATION`, with JSON on standard input and output."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from .delivery import find_finished, release, upload, verify
from .directory_store import DirectoryStore
from .manifest import Manifest
from .metrics import read_metrics

Request = dict[str, Any]


def _described(store: DirectoryStore, manifest: Manifest) -> dict[str, object]:
    return {"manifest": manifest, "metrics": read_metrics(store.path_of(manifest, "results.json"))}


def _finished(store: DirectoryStore, request: Request) -> object:
    manifests = (find_finished(store, request["jobs"], folder) for folder in request["folders"])
    return [_described(store, manifest) for manifest in manifests if manifest]


def _upload(store: DirectoryStore, request: Request) -> object:
    output = Path(request["output"])
    delivers = request["delivers"]
    # The numbers on the issue come from this file, so it is always stored and verified.
    if delivers and (output / "results.json").is_file():
        delivers = [*delivers, "results.json"]
    manifest = upload(
        store,
        output,
        delivers,
        job=request["job"],
        commit=request["commit"],
        parameters=request["parameters"],
    )
    return {"manifest": manifest, "metrics": read_metrics(output / "results.json")}


def _verify(store: DirectoryStore, request: Request) -> object:
    manifests: list[Manifest] = request["manifests"]
    outputs = [
        Path(request["outputs"], m["folder"]) if m["job"] == request["job"] else None for m in manifests
    ]
    findings = [verify(store, manifest, output) for manifest, output in zip(manifests, outputs)]
    if request["release"] and not any(findings):
        for manifest, output in zip(manifests, outputs):
            if output:
                release(store, manifest, output)
    return findings


OPERATIONS = {"finished": _finished, "upload": _upload, "verify": _verify}


def main() -> None:
    request = json.loads(sys.stdin.buffer.read())
    json.dump(OPERATIONS[sys.argv[1]](DirectoryStore(Path(request["store"])), request), sys.stdout)


if __name__ == "__main__":
    main()
