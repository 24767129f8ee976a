"""Sends files to a bucket in parallel parts, and leaves no parts behind, since those are billed unseen."""

from __future__ import annotations

import base64
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from s3transfer.futures import TransferFuture
from s3transfer.manager import TransferConfig, TransferManager
from s3transfer.utils import ChunksizeAdjuster

from .base import StoreError, Unreachable
from .s3_requests import REQUESTS_AT_ONCE, Bucket, S3Refusal

if TYPE_CHECKING:
    from mypy_boto3_s3.type_defs import MultipartUploadTypeDef

# The AWS command line's own, so that a copy made with it keeps its checksum.
PART_BYTES = 8 << 20
LONGEST_PAUSE_SECONDS = 30


def transfers_of(bucket: Bucket) -> TransferManager:
    config = TransferConfig(
        multipart_threshold=PART_BYTES,
        multipart_chunksize=PART_BYTES,
        max_request_concurrency=REQUESTS_AT_ONCE,
        # Pieces of a download that wait for the disk or the hash. The default would hold 256 MiB.
        max_io_queue_size=100,
    )
    return TransferManager(bucket.client, config)


class PartsChecksum:
    """S3's checksum of a file that came in parts: the CRC-32 of the parts' CRC-32s, and their count."""

    def __init__(self, size: int) -> None:
        self._part_bytes = ChunksizeAdjuster().adjust_chunksize(PART_BYTES, size)
        self._parts: list[int] = []
        self._room = 0

    def update(self, data: memoryview) -> None:
        while data:
            if not self._room:
                self._parts.append(0)
                self._room = self._part_bytes
            piece, data = data[: self._room], data[self._room :]
            self._parts[-1] = zlib.crc32(piece, self._parts[-1])
            self._room -= len(piece)

    def text(self) -> str:
        whole = zlib.crc32(b"".join(part.to_bytes(4, "big") for part in self._parts))
        return f"{base64.b64encode(whole.to_bytes(4, 'big')).decode()}-{len(self._parts)}"


def works_out_checksums(bucket: Bucket, key: str) -> bool:
    """A server might only repeat the checksum that it is told. One that refuses a wrong one has its own."""
    client, name = bucket.client, bucket.name
    try:
        with bucket.asking():
            upload = client.create_multipart_upload(Bucket=name, Key=key, ChecksumAlgorithm="CRC32")[
                "UploadId"
            ]
            try:
                client.upload_part(
                    Bucket=name, Key=key, UploadId=upload, PartNumber=1, Body=b"epm", ChecksumCRC32="AAAAAA=="
                )
            finally:
                client.abort_multipart_upload(Bucket=name, Key=key, UploadId=upload)
    except S3Refusal as refusal:
        return refusal.code in ("BadDigest", "XAmzContentChecksumMismatch")
    except Unreachable:
        pass
    return False


def abort_unfinished(bucket: Bucket, is_abandoned: Callable[[MultipartUploadTypeDef], bool]) -> None:
    with bucket.asking():
        # With no prefix, since MinIO lists nothing for one that is not a whole key.
        pages = bucket.client.get_paginator("list_multipart_uploads").paginate(Bucket=bucket.name)
        uploads = [upload for page in pages for upload in page.get("Uploads", []) if is_abandoned(upload)]
    for upload in uploads:
        with suppress(StoreError), bucket.asking():
            bucket.client.abort_multipart_upload(
                Bucket=bucket.name, Key=upload["Key"], UploadId=upload["UploadId"]
            )


def patiently(seconds: float, attempt: Callable[[], object]) -> None:
    """The client's own retries last seconds, and a server's restart can take minutes."""
    deadline, pause = time.monotonic() + seconds, 1
    while True:
        try:
            attempt()
            return
        except Unreachable:
            if time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


class Batch:
    """Uploads that go on in the background until `finish`."""

    def __init__(self, bucket: Bucket, transfers: TransferManager) -> None:
        self._bucket = bucket
        self._transfers = transfers
        self._uploads: dict[str, tuple[Path, TransferFuture]] = {}

    def start(self, source: Path, key: str) -> None:
        self._uploads[key] = source, self._transfers.upload(str(source), self._bucket.name, key)

    def drop(self, key: str) -> None:
        self._uploads.pop(key)[1].cancel()

    def finish(self, seconds: float) -> None:
        try:
            patiently(seconds, self._attempt)
        finally:
            for key in list(self._uploads):
                self.drop(key)

    def _attempt(self) -> None:
        broken = {key for key, (_, upload) in self._uploads.items() if upload.done() and self._broke(upload)}
        if broken:
            # The client could not abort them while the server was away.
            with suppress(S3Refusal):
                abort_unfinished(self._bucket, lambda upload: upload["Key"] in broken)
        for key in broken:
            self.start(self._uploads[key][0], key)
        with self._bucket.asking():
            for _, upload in self._uploads.values():
                upload.result()

    def _broke(self, upload: TransferFuture) -> bool:
        try:
            with self._bucket.asking():
                upload.result()
        except Unreachable:
            return True
        return False
