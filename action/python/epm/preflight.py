"""Asks, before a GPU is taken, whether the stores can be written and the inputs exist."""

from __future__ import annotations

import re
from typing import Literal, TypedDict

from .catalog import sealed
from .manifest import issue_key
from .stores import Stores, require
from .stores.base import Fault, StoreError, Unreachable
from .verification import verify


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

        return look_on_the_hub(url, stores.settings.timeout)
    if url.startswith("s3://"):
        require("boto3")
        from .stores.s3_urls import look_in_a_bucket

        return look_in_a_bucket(url)
    if url.lower().startswith(("http://", "https://")):
        # Its imports are slow, and every upload would pay for them.
        from .web_urls import look_on_the_web

        return look_on_the_web(url)
    return Fault(
        "unchecked", "epm can check only hf://, s3://, epm://, http:// and https://. Use one of those."
    )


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
