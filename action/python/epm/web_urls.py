"""Looks for what an `http://` or `https://` URL names."""

from __future__ import annotations

from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from .stores.base import Fault

TIMEOUT_SECONDS = 30


def look_on_the_web(url: str) -> Fault | None:
    try:
        # Some servers, and every signed S3 URL, refuse HEAD. The body of the GET is never read.
        status = _status(url, "HEAD")
        if status >= 300:
            status = _status(url, "GET")
    except (OSError, ValueError, HTTPException) as error:
        return Fault("unchecked", f"No answer: {error}. Check the URL, and that the runner can reach it.")
    if status in (404, 410):
        return Fault("missing", f"The server answered {status}. Correct `needs`, or put the file there.")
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
