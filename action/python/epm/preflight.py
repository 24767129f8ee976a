"""Asks, before a GPU is taken, whether the stores can be written and the inputs exist."""

from __future__ import annotations

import re
from http.client import HTTPException
from typing import Literal, TypedDict
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from .catalog import sealed
from .manifest import issue_key
from .stores import Stores, require
from .stores.base import Fault, StoreError, Unreachable
from .verification import verify

TIMEOUT_SECONDS = 30
URL_FIX = "Correct the URL in `needs`, or put the file there."


class Obstacle(TypedDict):
    what: str
    answer: Literal["missing", "unchecked", "unwritable"]
    detail: str


def preflight(stores: Stores, repository: str, names: list[str], urls: list[str]) -> list[Obstacle]:
    obstacles: list[Obstacle] = []
    for name in dict.fromkeys(names):
        try:
            stores.named(name).probe()
        except (OSError, StoreError) as error:
            answer: Literal["unchecked", "unwritable"]
            answer = "unchecked" if isinstance(error, Unreachable) else "unwritable"
            obstacles.append({"what": name, "answer": answer, "detail": str(error)})
    for url in dict.fromkeys(urls):
        try:
            fault = _look_for(stores, repository, url)
        except (OSError, StoreError) as error:
            fault = Fault("unchecked", str(error))
        if fault:
            is_unknown = fault.answer == "unchecked"
            obstacles.append(
                {"what": url, "answer": "unchecked" if is_unknown else "missing", "detail": fault.detail}
            )
    return obstacles


def _look_for(stores: Stores, repository: str, url: str) -> Fault | None:
    if url.startswith("epm://"):
        return _look_for_outputs(stores, repository, url)
    if url.startswith("hf://"):
        require("huggingface_hub")
        from .stores.hub_urls import look_on_the_hub

        return look_on_the_hub(url, stores.settings.patience)
    if url.lower().startswith(("http://", "https://")):
        return _look_on_the_web(url)
    return Fault("unchecked", "epm can check only hf://, epm://, http:// and https://. Use one of those.")


def _look_for_outputs(stores: Stores, repository: str, url: str) -> Fault | None:
    match = re.fullmatch(r"epm://(\d+)(?:/([^/]+))?/?", url)
    if not match:
        return Fault("missing", "Write it as `epm://81` or `epm://81/STAGE`.")
    issue, stage = int(match[1]), match[2]
    everything = sealed(stores, issue_key(repository, issue), None)
    if not everything:
        return Fault(
            "missing",
            f"Issue {issue} has no verified outputs in the store `{stores.default}`. "
            "Correct the number, or wait until its upload check has passed.",
        )
    manifests = [manifest for manifest in everything if stage in (None, manifest["stage"])]
    if not manifests:
        stages = ", ".join(dict.fromkeys(f"`{manifest['stage']}`" for manifest in everything))
        return Fault("missing", f"Issue {issue} has no stage `{stage}`. Use one of {stages}.")
    for manifest, findings in zip(manifests, verify(stores, manifests, {}, glance=True)):
        for found in findings:
            return Fault(
                found["answer"],
                f"{manifest['folder']}/{found['path']}: {found['detail']}. "
                f"See `epm verify {repository}#{issue}`.",
            )
    return None


def _look_on_the_web(url: str) -> Fault | None:
    try:
        # Some servers, and every signed S3 URL, refuse HEAD. The body of the GET is never read.
        status = _status(url, "HEAD")
        if status >= 300:
            status = _status(url, "GET")
    except (OSError, ValueError, HTTPException) as error:
        return Fault("unchecked", f"No answer: {error}. Check the URL, and that the runner can reach it.")
    if status in (404, 410):
        return Fault("missing", f"The server answered {status}. {URL_FIX}")
    if status >= 300:
        return Fault("unchecked", f"The server answered {status}. Use a URL that needs no login, or retry.")
    return None


def _status(url: str, method: str) -> int:
    request = Request(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), headers={"User-Agent": "epm"}, method=method)
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return int(response.status)
    except HTTPError as error:
        error.close()
        return error.code
