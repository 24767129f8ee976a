"""The operations of `src/runner/stores/store.ts`, from a JSON request to a JSON reply."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import catalog, logs
from .fetch import Wanted, fetch
from .manifest import issue_key
from .preflight import preflight
from .release import release
from .stores import Stores
from .upload import upload
from .verification import verify

Request = dict[str, Any]


def _issue(request: Request) -> str:
    return issue_key(request["repository"], request["issue"])


def _preflight(stores: Stores, request: Request) -> object:
    obstacles = preflight(stores, request["repository"], request["names"], request["urls"])
    for name in [] if obstacles else request["names"]:
        stores.named(name).tidy(_issue(request), is_idle=False)
    return obstacles


def _upload(stores: Stores, request: Any) -> object:
    return upload(stores, request, request["cells"])


def _verify(stores: Stores, request: Request) -> object:
    findings = verify(stores, request["manifests"], request["outputs"])
    return [{"manifest": each, "findings": found} for each, found in zip(request["manifests"], findings)]


def _release(stores: Stores, request: Request) -> None:
    for manifest in request["manifests"]:
        if manifest["folder"] in request["outputs"]:
            release(manifest, Path(request["outputs"][manifest["folder"]]))


def _finished(stores: Stores, request: Request) -> object:
    return catalog.finished(stores, _issue(request), request["jobs"], request["folders"])


def _earlier(stores: Stores, request: Request) -> object:
    own = [catalog.of_job(stores, f"{_issue(request)}/{job}")[0] for job in request["jobs"]]
    keys = [issue_key(request["repository"], issue) for issue in request["issues"]]
    others = [catalog.sealed(stores, key, None, with_pruned=True) for key in keys]
    return [manifest for manifests in [*own, *others] for manifest in manifests]


def _fetch(stores: Stores, request: Request) -> None:
    fetch(stores, [Wanted(w["manifest"], Path(w["into"]), w.get("paths")) for w in request["wanted"]])


def _seal(stores: Stores, request: Request) -> None:
    tables = {request["job"]: request["table"]} if "table" in request else None
    catalog.seal(stores, _issue(request), request["manifests"], tables)
    # The job that seals is the issue's only one, and its uploads have ended.
    for name, _ in request["stores"]:
        stores.named(name).tidy(_issue(request), is_idle=True)


def _sealed(stores: Stores, request: Request) -> object:
    return catalog.sealed(stores, _issue(request), request["stage"])


def _sealed_table(stores: Stores, request: Request) -> object:
    return catalog.sealed_table(stores, _issue(request))


def _delivered(stores: Stores, request: Request) -> object:
    if request["of"] is None:
        manifests, damaged = catalog.of_issue(stores, _issue(request))
    else:
        manifests, damaged = catalog.of_job(stores, f"{_issue(request)}/{request['of']}")
    return {"manifests": manifests, "damaged": damaged}


def _keep_logs(stores: Stores, request: Request) -> object:
    folders = [Path(folder) for folder in request["folders"]]
    return logs.keep(stores.named(stores.default), f"{_issue(request)}/{request['job']}", folders)


def _logs(stores: Stores, request: Request) -> object:
    store = stores.named(stores.default)
    return [logs.read(store, f"{_issue(request)}/{job}", request["names"]) for job in request["jobs"]]


OPERATIONS: dict[str, Callable[[Stores, Request], object]] = {
    "preflight": _preflight,
    "upload": _upload,
    "verify": _verify,
    "release": _release,
    "finished": _finished,
    "earlier": _earlier,
    "fetch": _fetch,
    "seal": _seal,
    "sealed": _sealed,
    "sealed_table": _sealed_table,
    "delivered": _delivered,
    "keep_logs": _keep_logs,
    "logs": _logs,
}
