from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from ..hashing import measure
from ..manifest import Entry, Hashes
from .base import ABSENT, Document, Fault, Settings, Store, StoreError, compare
from .s3_requests import REQUESTS_AT_ONCE, Bucket, S3Refusal
from .s3_uploads import (
    PART_BYTES,
    Batch,
    PartsChecksum,
    abort_unfinished,
    patiently,
    transfers_of,
    works_out_checksums,
)

LONGEST_KEY_BYTES = 1024
# Another machine may still be at work on a younger upload.
ABANDONED_SECONDS = 24 * 3600

Value = TypeVar("Value")


class S3Store(Store):
    """A prefix in a bucket. It has no revisions, and nothing here ever deletes an object."""

    def __init__(self, place: str, settings: Settings) -> None:
        name, _, prefix = place.partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._timeout = settings.timeout
        self._bucket = Bucket(name)
        self._transfers = transfers_of(self._bucket)
        self._batch = Batch(self._bucket, self._transfers)

    def close(self) -> None:
        # This cancels what is under way and aborts its parts. `shutdown(cancel=True)` mixes its arguments up.
        self._transfers.__exit__(StoreError, StoreError("stopped"), None)

    def _probe_key(self) -> str:
        return f"{self._prefix}.epm-probe-{os.urandom(8).hex()}"

    def probe(self) -> None:
        client, name, key = self._bucket.client, self._bucket.name, self._probe_key()
        self._bucket.has_any(self._prefix)
        self._bucket.look_at(key)
        # Beginning an upload takes the right to write, and makes no object.
        with self._bucket.asking():
            client.list_multipart_uploads(Bucket=name, MaxUploads=1)
            upload = client.create_multipart_upload(Bucket=name, Key=key)["UploadId"]
            client.abort_multipart_upload(Bucket=name, Key=key, UploadId=upload)

    @cached_property
    def _has_own_checksums(self) -> bool:
        return works_out_checksums(self._bucket, self._probe_key())

    def add(self, source: Path, key: str) -> Hashes:
        return self._start(self._batch, source, key)

    def add_in_order(self, source: Path, key: str) -> Hashes:
        alone = Batch(self._bucket, self._transfers)
        hashes = self._start(alone, source, key)
        # A log is sent again later, so it does not wait for a server that is away.
        alone.finish(0)
        return hashes

    def _start(self, batch: Batch, source: Path, key: str) -> Hashes:
        key = self._prefix + key
        if len(os.fsencode(key)) > LONGEST_KEY_BYTES:
            raise StoreError(
                f"S3 holds no path of over {LONGEST_KEY_BYTES} bytes, counting the prefix and the job's "
                "folder. Shorten it, or deliver it in an archive."
            )
        size = source.stat().st_size
        checksum = PartsChecksum(size) if size >= PART_BYTES and self._has_own_checksums else None
        batch.start(source, key)
        try:
            hashes = measure(source, checksum.update if checksum else None)
        except OSError:
            batch.drop(key)
            raise
        if checksum:
            hashes["crc32_of_parts"] = checksum.text()
        return hashes

    def commit(self, area: str, documents: Mapping[str, bytes]) -> str:
        self._batch.finish(self._timeout)
        # One by one and last, so that none is there before what it lists.
        for key, content in documents.items():
            patiently(self._timeout, partial(self._put, key, content))
        return ""

    def _put(self, key: str, content: bytes) -> None:
        with self._bucket.asking():
            self._bucket.client.put_object(Bucket=self._bucket.name, Key=self._prefix + key, Body=content)

    def tidy(self, area: str, *, is_idle: bool) -> None:
        issue = f"{self._prefix}{area}/"
        # An issue whose last job was killed has no later one to do this.
        any_issue = f"{self._prefix}{area.rpartition('/')[0]}/issue-"

        def is_abandoned(upload: Any) -> bool:
            age = time.time() - upload["Initiated"].timestamp() if "Initiated" in upload else 0
            is_old = age > ABANDONED_SECONDS and upload["Key"].startswith(any_issue)
            return bool(is_old or (is_idle and upload["Key"].startswith(issue)))

        with suppress(StoreError):
            abort_unfinished(self._bucket, is_abandoned)

    def check(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        return self._faults(files, read=True)

    def glance(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        return self._faults(files, read=False)

    def _faults(self, files: Mapping[str, Entry], *, read: bool) -> dict[str, Fault]:
        self._bucket.has_any(self._prefix)
        faults = _for_each(files, lambda key: self._fault(self._prefix + key, files[key], read))
        return {key: fault for key, fault in faults.items() if fault}

    def _fault(self, key: str, entry: Entry, read: bool) -> Fault | None:
        try:
            found = self._bucket.look_at(key)
            if not found:
                return ABSENT
            size, checksum = found
            # Another checksum may only mean other parts, as after a copy, so then the content decides.
            is_vouched_for = checksum is not None and checksum == entry.get("crc32_of_parts")
            must_read = read and size == entry["size"] and not is_vouched_for
            stored = self._read_back(key, size) if must_read else entry["sha256"]
        except S3Refusal as refusal:
            return Fault("unchecked", str(refusal))
        return compare(entry, size, "SHA-256", stored, entry["sha256"])

    def _read_back(self, key: str, size: int) -> str:
        if size < PART_BYTES:
            return hashlib.sha256(self._get(key)).hexdigest()
        sink = _Sha256Sink()
        self._download(key, sink)
        return sink.digest.hexdigest()

    def _get(self, key: str) -> bytes:
        with self._bucket.asking():
            content: bytes = self._bucket.client.get_object(Bucket=self._bucket.name, Key=key)["Body"].read()
        return content

    def _download(self, key: str, into: Any) -> None:
        with self._bucket.asking():
            self._transfers.download(self._bucket.name, key, into).result()

    def download(self, revision: str, targets: Mapping[str, Path]) -> None:
        def download_one(key: str) -> None:
            try:
                with targets[key].open("wb") as file:
                    self._download(self._prefix + key, file)
            except S3Refusal as refusal:
                raise StoreError(f"{self.location(revision, key)}: {refusal}") from refusal

        _for_each(targets, download_one)

    def documents(self, area: str, wanted: Callable[[str], bool]) -> dict[str, Document]:
        names = filter(wanted, self._children(area, "Contents[].Key"))
        return _for_each(names, lambda name: Document(self._get(f"{self._prefix}{area}/{name}"), ""))

    def jobs(self, issue_key: str) -> list[str]:
        return self._children(issue_key, "CommonPrefixes[].Prefix")

    def _children(self, key: str, which: str) -> list[str]:
        folder = f"{self._prefix}{key}/"
        with self._bucket.asking():
            pages = self._bucket.client.get_paginator("list_objects_v2")
            found = pages.paginate(Bucket=self._bucket.name, Prefix=folder, Delimiter="/").search(which)
            return [path.removeprefix(folder).rstrip("/") for path in found if path and path != folder]

    def location(self, revision: str, key: str) -> str:
        return f"s3://{self._bucket.name}/{self._prefix}{key}"


class _Sha256Sink:
    """It cannot seek, so the client hands it the parts in order, and holds only a few at a time."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        self.write = self.digest.update


def _for_each(keys: Iterable[str], ask: Callable[[str], Value]) -> dict[str, Value]:
    listed = list(keys)
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return dict(zip(listed, pool.map(ask, listed)))
