"""Looks for what an `s3://` URL names."""

from __future__ import annotations

import re

from .base import Fault
from .s3_requests import Bucket, S3Refusal

URL = re.compile(r"s3://(?P<bucket>[\w.-]{3,63})(?:/(?P<key>.*))?", re.ASCII)


def look_in_a_bucket(url: str) -> Fault | None:
    match = URL.fullmatch(url)
    if not match:
        return Fault("missing", "Write it as `s3://BUCKET/PATH`.")
    bucket, key = Bucket(match["bucket"]), match["key"] or ""
    is_folder = not key or key.endswith("/")
    try:
        if (not is_folder and bucket.look_at(key)) or bucket.has_any(key if is_folder else f"{key}/"):
            return None
    except S3Refusal as refusal:
        if refusal.code == "NoSuchBucket":
            return Fault("missing", str(refusal))
        raise
    return Fault(
        "missing", f"The bucket {bucket.name} has no {key or 'files'}. Upload it, or correct `needs`."
    )
