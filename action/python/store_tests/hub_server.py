"""A fake for the Hugging Face Hub, written from what `huggingface_hub` sends and expects."""

import base64
import hashlib
import json
import re
import time
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from tests.loopback import Server

WRITE_TOKEN, READ_TOKEN = "hf_write", "hf_read"
TREE_PAGE = 1000
REPOSITORY = r"(?P<name>[\w.-]+/[\w.-]+)"
API = rf"/api/(?P<kind>model|dataset)s/{REPOSITORY}"
SITE = rf"/(?:(?P<kind>dataset)s/)?{REPOSITORY}"


class File(NamedTuple):
    content: bytes
    size: int
    # The one that the client declared. Only LFS files have it.
    sha256: str = ""


def file_of(path, content):
    return File(
        content, len(content), hashlib.sha256(content).hexdigest() if is_lfs(path, len(content)) else ""
    )


def is_lfs(path, size):
    return path.endswith((".bin", ".safetensors")) or size > 10_000_000


def error(status, code="", message="", **headers):
    return status, {"error": message}, {"X-Error-Code": code, "X-Error-Message": message, **headers}


@dataclass
class Repository:
    private: bool = True
    gated: bool = False
    # Each commit's files, oldest first.
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})

    @property
    def head(self):
        return next(reversed(self.commits))

    def commit(self, files):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit] = {**self.commits[self.head], **files}
        return commit


class Hub(Server):
    def __init__(self):
        self.repositories = {}
        self.lfs = {}
        self.xet_bytes = 0
        # Paths with this ending are ignored, as by a .gitignore.
        self.ignored = ".ignored"
        self.most_paths = 1000
        self.commits_left = 128
        # Answers to give first: each a part of a path, and a reply.
        self.faults = []
        super().__init__(self.route)

    def environment(self):
        return {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_UPDATE_CHECK": "1",
            "HF_HUB_DISABLE_XET": "1",
        }

    def route(self, request):
        path = urlsplit(request.path).path
        for fault in self.faults:
            if fault[0] in path:
                self.faults.remove(fault)
                return fault[1]
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if path.startswith("/storage/"):
            self.lfs[path.removeprefix("/storage/")] = request.body
            return 200, b""
        if path.startswith("/xet/"):
            return self.xet(request)
        if path == "/api/repos/create":
            return self.create(json.loads(request.body), token)
        for pattern, handler, writes in (
            (rf"{API}(?:/revision/(?P<revision>[^/]+))?", self.about, False),
            (rf"{API}/auth-check", self.allow, False),
            (rf"{API}/auth-check/write", self.allow, True),
            (rf"{API}/paths-info/(?P<revision>[^/]+)", self.paths_info, False),
            (rf"{API}/tree/(?P<revision>[^/]+)/(?P<path>.+)", self.tree, False),
            (rf"{API}/preupload/(?P<revision>[^/]+)", self.preupload, True),
            (rf"{API}/commit/(?P<revision>[^/]+)", self.commit, True),
            (rf"{API}/xet-write-token/(?P<revision>[^/]+)", self.xet_token, True),
            (rf"{SITE}\.git/info/lfs/objects/batch", self.lfs_batch, True),
            (rf"{SITE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", self.resolve, False),
        ):
            if match := re.fullmatch(pattern, path):
                parts = {name: unquote(value) for name, value in match.groupdict().items() if value}
                return self.in_repository(request, parts, token, handler, writes)
        return error(404)

    def in_repository(self, request, parts, token, handler, writes):
        repository = self.repositories.get((parts.get("kind", "model"), parts["name"]))
        is_known = token in (WRITE_TOKEN, READ_TOKEN)
        if not repository or (repository.private and not is_known):
            return error(404 if is_known else 401, "RepoNotFound", "Repository not found")
        if writes and token != WRITE_TOKEN:
            return error(403 if is_known else 401, message="You need a write token")
        revision = parts.get("revision", "main")
        revision = repository.head if revision == "main" else revision
        if revision not in repository.commits:
            return error(404, "RevisionNotFound", "Invalid rev id")
        return handler(request, repository, revision, parts)

    def create(self, body, token):
        if token != WRITE_TOKEN:
            return error(403 if token == READ_TOKEN else 401, message="You need a write token")
        name = f"{body['organization']}/{body['name']}"
        key = body.get("type", "model"), name
        status = 409 if key in self.repositories else 200
        self.repositories.setdefault(
            key, Repository(private=body.get("private", body.get("visibility") == "private"))
        )
        return status, {"url": f"{self.url}/{'datasets/' * (key[0] == 'dataset')}{name}"}

    def about(self, request, repository, revision, parts):
        return 200, {"id": parts["name"], "sha": revision, "private": repository.private}

    def allow(self, request, repository, revision, parts):
        return error(403, "GatedRepo", "Not in the authorized list") if repository.gated else (200, {})

    def paths_info(self, request, repository, revision, parts):
        paths = parse_qs(request.body.decode())["paths"][: self.most_paths]
        return 200, [item for path in paths if (item := describe(repository.commits[revision], path))]

    def tree(self, request, repository, revision, parts):
        files, prefix = repository.commits[revision], parts["path"] + "/"
        names = sorted({path[len(prefix) :].split("/")[0] for path in files if path.startswith(prefix)})
        if not names:
            return error(404, "EntryNotFound", "No such folder")
        url = urlsplit(request.path)
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        end = start + TREE_PAGE
        link = {"Link": f'<{self.url}{url.path}?cursor={end}>; rel="next"'} if end < len(names) else {}
        return 200, [describe(files, prefix + name) for name in names[start:end]], link

    def preupload(self, request, repository, revision, parts):
        def mode(path, size, **_):
            known = repository.commits[revision].get(path)
            return {
                "path": path,
                "uploadMode": "lfs" if is_lfs(path, size) else "regular",
                "shouldIgnore": path.endswith(self.ignored),
                "oid": known and (known.sha256 or blob_id(known.content)),
            }

        return 200, {"files": [mode(**file) for file in json.loads(request.body)["files"]]}

    def lfs_batch(self, request, repository, revision, parts):
        objects = json.loads(request.body)["objects"]
        for each in objects:
            if each["oid"] not in self.lfs:
                each["actions"] = {"upload": {"href": f"{self.url}/storage/{each['oid']}"}}
        return 200, {"transfer": "basic", "objects": objects}

    def commit(self, request, repository, revision, parts):
        if self.commits_left == 0:
            message = "You have exceeded the rate limit for repository commits (128 per hour)."
            return error(429, message=message, RateLimit='"api";r=900;t=200')
        files = {}
        for line in map(json.loads, request.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                content = base64.b64decode(value["content"])
                files[value["path"]] = File(content, len(content))
            elif line["key"] == "lfsFile":
                if value["oid"] not in self.lfs and not self.xet_bytes:
                    return error(400, message="An LFS pointer points to a file that does not exist")
                files[value["path"]] = File(self.lfs.get(value["oid"], b""), value["size"], value["oid"])
        self.commits_left -= 1
        commit = repository.commit(files)
        site = f"{self.url}/{'datasets/' * (parts['kind'] == 'dataset')}{parts['name']}"
        return 200, {"commitOid": commit, "commitUrl": f"{site}/commit/{commit}"}

    def resolve(self, request, repository, revision, parts):
        file = repository.commits[revision].get(parts["path"])
        if not file:
            return error(404, "EntryNotFound", "No such file")
        return (
            200,
            file.content,
            {"X-Repo-Commit": revision, "ETag": f'"{file.sha256 or blob_id(file.content)}"'},
        )

    def xet_token(self, request, repository, revision, parts):
        expires = int(time.time()) + 3600
        headers = {
            "X-Xet-Cas-Url": f"{self.url}/xet",
            "X-Xet-Access-Token": "x",
            "X-Xet-Token-Expiration": expires,
        }
        return 200, {"casUrl": f"{self.url}/xet", "accessToken": "x", "exp": expires}, headers

    def xet(self, request):
        """Takes Xet's chunks without decoding them, so a file sent this way cannot be downloaded."""
        if "/xorbs/" in request.path:
            self.xet_bytes += len(request.body)
            return 200, {"was_inserted": True}
        return (200, {"result": 1}) if request.path in ("/xet/shards", "/xet/v1/shards") else error(404)


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def describe(files, path):
    if path not in files:
        is_folder = any(other.startswith(f"{path}/") for other in files)
        return {"type": "directory", "path": path, "oid": "0" * 40} if is_folder else None
    content, size, sha256 = files[path]
    if not sha256:
        return {"type": "file", "path": path, "size": size, "oid": blob_id(content)}
    pointer = f"oid sha256:{sha256}\nsize {size}\n".encode()
    lfs = {"oid": sha256, "size": size, "pointerSize": len(pointer)}
    return {"type": "file", "path": path, "size": size, "oid": blob_id(pointer), "lfs": lfs}
