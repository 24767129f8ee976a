"""The S3 client, and its errors in words for a person."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import boto3
from botocore import exceptions
from botocore.config import Config
from s3transfer.exceptions import RetriesExceededError

from .base import StoreError, Unreachable

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

REQUESTS_AT_ONCE = 10
KEY_FIX = (
    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY on the runner to a key that has access to it, "
    "and AWS_ENDPOINT_URL if it is not on AWS."
)
NO_ANSWER = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    RetriesExceededError,
)
BUSY = (408, 429, 500, 502, 503, 504)
# A server that restarts may forget an upload, and AWS reports a stalled one with a 400.
WORTH_REPEATING = ("NoSuchUpload", "RequestTimeout")


class S3Refusal(StoreError):
    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Bucket:
    def __init__(self, name: str) -> None:
        self.name = name
        # A workflow gives an unset secret as an empty variable, which the client would take for a value.
        for variable, value in list(os.environ.items()):
            if variable.startswith("AWS_") and not value:
                del os.environ[variable]
        config = Config(
            retries={"mode": "standard"}, connect_timeout=15, max_pool_connections=2 * REQUESTS_AT_ONCE
        )
        try:
            self.client: S3Client = boto3.Session().client("s3", config=config)
        except (exceptions.BotoCoreError, ValueError) as error:
            raise StoreError(f"{error}. Correct the AWS_ variables or ~/.aws on the runner.") from error

    @contextmanager
    def asking(self) -> Iterator[None]:
        where = f"the bucket {self.name} at {self.client.meta.endpoint_url}"
        try:
            yield
        except NO_ANSWER as error:
            raise Unreachable(f"There was no answer from {where}: {error}") from error
        except exceptions.ClientError as error:
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            code = error.response.get("Error", {}).get("Code", "")
            said = f"{error.operation_name} on {where} failed with {code}"
            if words := error.response.get("Error", {}).get("Message", "").rstrip(". "):
                said += f": {words}"
            if status in BUSY or code in WORTH_REPEATING:
                raise Unreachable(f"{said}.") from error
            fix = KEY_FIX if status in (401, 403) else ""
            if code == "NoSuchBucket":
                fix = "Create the bucket, or correct its name or AWS_ENDPOINT_URL."
            raise S3Refusal(f"{said}. {fix}".strip(), status, code) from error
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError) as error:
            raise StoreError(f"There is no whole key for {where}. {KEY_FIX}") from error
        except exceptions.BotoCoreError as error:
            raise StoreError(f"Could not use {where}: {error}") from error

    def has_any(self, prefix: str) -> bool:
        """Raises if the bucket is absent, which a 404 for one object does not tell from an absent object."""
        with self.asking():
            page = self.client.list_objects_v2(Bucket=self.name, Prefix=prefix, MaxKeys=1)
        return bool(page.get("Contents") or page.get("IsTruncated"))

    def look_at(self, key: str) -> tuple[int, str | None] | None:
        """An object's size and the server's CRC-32 of it, or None if it is absent."""
        try:
            with self.asking():
                found = self.client.head_object(Bucket=self.name, Key=key, ChecksumMode="ENABLED")
        except S3Refusal as refusal:
            if refusal.status == 404:
                return None
            raise
        return found["ContentLength"], found.get("ChecksumCRC32")
