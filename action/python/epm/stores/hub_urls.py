"""Looks for what an `hf://` URL names."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from huggingface_hub import HfApi

from .base import Fault
from .hub_requests import TIMEOUT_SECONDS, HubRefusal, ask

URL = re.compile(
    r"hf://(?:(?P<type>dataset|model|space)s/)?(?P<name>\w[\w.-]*/\w[\w.-]*)"
    r"(?:@(?P<revision>refs/(?:convert|pr)/[^/]+|[^/]+))?(?:/(?P<path>.*))?"
)


def look_on_the_hub(url: str, timeout: float) -> Fault | None:
    match = URL.fullmatch(url)
    if not match:
        return Fault("missing", "Write it as `hf://OWNER/NAME/PATH` or `hf://datasets/OWNER/NAME@REV/PATH`.")
    name, kind, path = match["name"], match["type"] or "model", (match["path"] or "").strip("/")
    revision = unquote(match["revision"] or "main")
    api = HfApi(library_name="epm")
    try:
        # A gated repository lists its files to those who cannot download them.
        ask(name, timeout, lambda: api.auth_check(name, repo_type=kind))
        if not path:
            fields: Any = ["sha"]
            ask(
                name,
                timeout,
                lambda: api.repo_info(
                    name, repo_type=kind, revision=revision, expand=fields, timeout=TIMEOUT_SECONDS
                ),
            )
        elif not ask(
            name, timeout, lambda: api.get_paths_info(name, path, repo_type=kind, revision=revision)
        ):
            return Fault("missing", f"{name} has no {path} at {revision}. Upload it, or correct `needs`.")
    except HubRefusal as refusal:
        if refusal.code == "RevisionNotFound":
            return Fault("missing", f"{name} has no revision {revision}. Correct it in `needs`.")
        # Without a valid token, a private repository and an absent one both answer 401.
        if refusal.status == 404:
            return Fault("missing", f"The token sees no {kind} {name}. Correct `needs`, or get access to it.")
        raise
    return None
