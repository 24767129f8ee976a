"""Calls the Hugging Face Hub, waiting out its limits and putting its errors into words."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from huggingface_hub import get_session

from .base import StoreError, Unreachable

Reply = TypeVar("Reply")

TIMEOUT_SECONDS = 300
LONGEST_PAUSE_SECONDS = 300
# For faults with no answer, which waiting may not cure.
ATTEMPTS = 4
# Another commit to the branch was under way.
CONFLICTS = (409, 412)
TOKEN_FIX = "Set HF_TOKEN on the runner to a token that has access to it."


class HubRefusal(StoreError):
    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status = status
        # The Hub's X-Error-Code.
        self.code = code


def ask(repository: str, timeout: float, request: Callable[[], Reply], is_upload: bool = False) -> Reply:
    """`request` must be safe to repeat. A commit is: the client leaves out what is there already.

    Only an upload waits for a lost connection: it follows a preflight that reached the Hub.
    """
    deadline = time.monotonic() + timeout
    faults = waits = 0
    while True:
        try:
            # The client has no time limit of its own, and makes a new session after a failure.
            get_session().timeout = TIMEOUT_SECONDS
            return request()
        # Its errors come from several HTTP libraries, depending on its version, and from Xet.
        except Exception as error:
            response = _response_of(error)
            status = response.status_code if response is not None else _xet_status(error)
            is_cut_off = status is None and is_upload and _is_network_fault(error)
            if is_cut_off or (status is not None and (status == 429 or status >= 500 or status in CONFLICTS)):
                waits += 1
                pause = _requested_pause(response) or random.uniform(0.5, 1) * min(
                    2 ** min(waits - 1, 10), LONGEST_PAUSE_SECONDS
                )
            elif response is None:
                faults += 1
                pause = 2 ** (faults - 1)
            else:
                raise _refusal(repository, response) from error
            if faults == ATTEMPTS or time.monotonic() + pause > deadline:
                cause = f"{type(error).__name__}: {error}" if response is None else _answer(response)
                raise Unreachable(
                    f"The Hub did not serve {repository} ({' '.join(cause.split())[:300]}). Try again later."
                ) from error
            time.sleep(pause)


def _response_of(error: BaseException | None) -> Any:
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            return response
        error = error.__cause__
    return None


def _xet_status(error: BaseException) -> int | None:
    """Xet raises a plain ConnectionError, with the status only in its words."""
    found = re.search(r"HTTP status \w+ error \((\d{3})", str(error))
    return int(found[1]) if found else None


def _is_network_fault(error: BaseException) -> bool:
    """By name, since each version of the client has another HTTP library."""
    names = {kind.__name__ for kind in type(error).__mro__}
    return not names.isdisjoint({"ConnectionError", "TransportError", "Timeout", "TimeoutError"})


def _requested_pause(response: Any) -> float | None:
    """RateLimit counts requests. While some are left, the 429 is for another quota, such as commits."""
    if response is None:
        return None
    reset = re.search(r"\br=0\s*;\s*t=(\d+)", response.headers.get("RateLimit", ""))
    seconds = reset[1] if reset else response.headers.get("Retry-After", "")
    return int(seconds) + 0.5 if seconds.isdigit() else None


def _answer(response: Any) -> str:
    return f"{response.status_code} {response.headers.get('X-Error-Message', '')}".strip()


def _refusal(repository: str, response: Any) -> HubRefusal:
    status, code = response.status_code, response.headers.get("X-Error-Code", "")
    if code == "GatedRepo":
        message = f"{repository} is gated. Accept its terms on the Hub. {TOKEN_FIX}"
    elif "storage limit" in (said := _answer(response)).lower():
        message = f"The account of {repository} has no storage left ({said}). Free some, or buy more."
    elif "files per directory" in said:
        message = f"A folder in {repository} would hold too many files ({said}). Deliver them as an archive."
    elif re.search(r"limit of \d+ files|too many files", said, re.IGNORECASE):
        message = f"{repository} has reached the Hub's limit on files ({said}). Name a new repository."
    elif code == "RepoNotFound" or status == 401:
        message = (
            f"{repository} does not exist, or the token cannot see it ({_answer(response)}). {TOKEN_FIX}"
        )
    else:
        message = f"The Hub refused a request for {repository} ({_answer(response)})."
        message += f" {TOKEN_FIX}" if status == 403 else ""
    return HubRefusal(message, status, code)
