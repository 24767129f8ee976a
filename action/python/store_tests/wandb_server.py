"""A fake for Weights & Biases, written from what `wandb` sends and expects.

It answers each GraphQL operation by name, and does not validate the query.
"""

import base64
import gzip
import hashlib
import json
import re
from dataclasses import dataclass, field

from tests.loopback import Server

ENTITY, PROJECT = "lab", "runs"
WRITE_KEY, READ_KEY, STRANGER_KEY = "a" * 40, "b" * 40, "c" * 40
TIME = "2026-01-01T00:00:00"
PROJECT_NODE = {"id": "p", "internalId": "p", "name": PROJECT, "entity": {"id": "e", "name": ENTITY}}
MOST_PER_PAGE = 3


def md5(content):
    return base64.b64encode(hashlib.md5(content).digest()).decode()


def page(nodes, variables, **more):
    start = int(variables.get("cursor") or 0)
    end = min(len(nodes), start + min(variables.get("perPage") or MOST_PER_PAGE, MOST_PER_PAGE))
    return {
        "totalCount": len(nodes),
        "pageInfo": {"__typename": "PageInfo", "endCursor": str(end), "hasNextPage": end < len(nodes)},
        "edges": [
            {"node": nodes[at], "cursor": str(at + 1), **{name: each[at] for name, each in more.items()}}
            for at in range(start, end)
        ],
    }


@dataclass
class Artifact:
    id: str
    collection: str
    type: str
    version: int
    run: str
    state: str = "PENDING"
    # The digest of each file, by name.
    files: dict = field(default_factory=dict)

    def node(self):
        return {
            "__typename": "Artifact",
            "id": self.id,
            "artifactSequence": self.sequence(),
            "versionIndex": self.version,
            "artifactType": {"name": self.type},
            **dict.fromkeys(["description", "metadata", "historyStep", "commitHash", "updatedAt"]),
            "ttlDurationSeconds": 0,
            "ttlIsInherited": True,
            "tags": [],
            "state": self.state,
            "size": 0,
            "digest": self.id,
            "fileCount": len(self.files),
            "createdAt": TIME,
            "aliases": [{**self.alias(), "artifactCollection": self.sequence()}],
        }

    def sequence(self):
        return {"__typename": "ArtifactSequence", "name": self.collection, "project": PROJECT_NODE}

    def alias(self):
        return {"__typename": "ArtifactAlias", "id": self.id, "alias": f"v{self.version}"}


class Wandb(Server):
    def __init__(self):
        self.runs = {}
        self.artifacts = {}
        # By digest.
        self.blobs = {}
        self.manifests = {}
        self.commits_artifacts = True
        # Answers to give first: each an operation's name, and a reply.
        self.faults = []
        self.unknown_operations = set()
        super().__init__(self.route)

    def environment(self):
        return {"WANDB_BASE_URL": self.url, "WANDB_API_KEY": WRITE_KEY, "WANDB_ERROR_REPORTING": "false"}

    def route(self, request):
        body = (
            gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body
        )
        kind, _, rest = request.path[1:].partition("/")
        if kind == "graphql":
            login = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
            return self.graphql(json.loads(body), login.decode().removeprefix("api:"))
        if kind == "files":
            return self.file_stream(rest.split("/")[2], json.loads(body))
        if kind == "manifests":
            return 200, self.manifests.setdefault(rest, body)
        if kind == "storage":
            self.blobs[md5(body)] = body
            return 200, b""
        if kind == "artifactsV2":
            [digest] = re.findall(r"/([0-9a-f]{32})(?=/|$)", rest)
            return 200, self.blobs[base64.b64encode(bytes.fromhex(digest)).decode()]
        return 404, {}

    def file_stream(self, run, update):
        if update.get("complete"):
            self.runs[run]["state"] = "failed" if update.get("exitcode") else "finished"
        return 200, {"exitcode": None, "limits": {}}

    def graphql(self, request, key):
        kind, name = re.search(r"(query|mutation)\s+(\w+)", request["query"]).groups()
        for fault in self.faults:
            if fault[0] == name:
                self.faults.remove(fault)
                return fault[1]
        if key not in (WRITE_KEY, READ_KEY, STRANGER_KEY):
            return 401, {"errors": [{"message": "user is not logged in"}]}
        if kind == "mutation" and key != WRITE_KEY:
            return 403, {
                "errors": [{"message": "permission denied", "extensions": {"code": "PERMISSION_ERROR"}}]
            }
        handler = getattr(self, "on_" + re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower(), None)
        if not handler:
            self.unknown_operations.add(name)
            return 400, {"errors": [{"message": f"The fake does not know {name}."}]}
        data = handler(request.get("variables") or {})
        return 200, {"data": {"project": None} if key == STRANGER_KEY and "project" in data else data}

    def on_viewer(self, _):
        return {
            "viewer": {"id": "u", "entity": ENTITY, "username": "ada", "flags": "{}", "teams": {"edges": []}}
        }

    on_get_default_entity = on_viewer

    def on_server_features_query(self, _):
        return {"serverInfo": {"features": []}}

    def on_upsert_bucket(self, variables):
        name = variables.get("name") or variables["id"]
        inserted = name not in self.runs
        run = self.runs.setdefault(name, {"state": "running", "group": variables.get("groupName")})
        run.update(
            id=name, name=name, displayName=name, sweepName=None, tags=[], user={"name": "ada"}, config="{}"
        )
        return {"upsertBucket": {"bucket": {**run, "project": PROJECT_NODE}, "inserted": inserted}}

    def on_create_run_files(self, variables):
        files = [{"name": name, "uploadUrl": f"{self.url}/storage/run"} for name in variables["files"]]
        return {"createRunFiles": {"runID": variables["run"], "uploadHeaders": [], "files": files}}

    def on_run_stopped_status(self, _):
        return {"project": {"run": {"stopped": False}}}

    def on_run(self, variables):
        return {"project": {"run": self.runs.get(variables["name"])}}

    def on_runs(self, variables):
        groups = json.loads(variables["filters"]).get("group", {}).get("$in")
        runs = [run for run in self.runs.values() if groups is None or run["group"] in groups]
        return {"project": {"runCount": len(runs), "readOnly": False, "runs": page(runs, variables)}}

    def on_delete_run(self, variables):
        del self.runs[variables["id"]]
        return {"deleteRun": {"clientMutationId": None}}

    def on_run_output_artifacts(self, variables):
        nodes = [each.node() for each in self.artifacts.values() if each.run == variables["run"]]
        return {"project": {"run": {"artifacts": page(nodes, variables)}}}

    def versions(self, collection):
        return [each for each in self.artifacts.values() if each.collection == collection]

    def find(self, name):
        collection, version = name.split(":v")
        return next((each for each in self.versions(collection) if each.version == int(version)), None)

    def on_fetch_artifact_digest_algorithm(self, _):
        return {"project": {"artifactType": None}}

    def on_artifact_type(self, variables):
        versions = self.versions(variables["name"].split(":")[0])
        return {"project": {"artifact": {"artifactType": {"name": versions[0].type}} if versions else None}}

    def on_create_artifact(self, variables):
        given = variables["input"]
        collection, identity = given["artifactCollectionName"], f"artifact{len(self.artifacts)}"
        self.artifacts[identity] = Artifact(
            identity, collection, given["artifactTypeName"], len(self.versions(collection)), given["runName"]
        )
        sequence = {"latestArtifact": None}
        return {
            "createArtifact": {"artifact": {"id": identity, "state": "PENDING", "artifactSequence": sequence}}
        }

    def on_create_artifact_manifest(self, variables):
        identity = variables["artifactID"]
        file = {"id": identity, "uploadUrl": f"{self.url}/manifests/{identity}", "uploadHeaders": []}
        return {"createArtifactManifest": {"artifactManifest": {"id": identity, "file": file}}}

    def on_update_artifact_manifest(self, variables):
        created = self.on_create_artifact_manifest({"artifactID": variables["artifactManifestID"]})
        return {"updateArtifactManifest": created["createArtifactManifest"]}

    def on_create_artifact_files(self, variables):
        edges = []
        for file in variables["input"]["artifactFiles"]:
            self.artifacts[file["artifactID"]].files[file["name"]] = file["md5"]
            node = {"uploadUrl": f"{self.url}/storage/artifact", "uploadHeaders": [], "storagePath": "s"}
            edges.append({"node": {**node, "artifact": {"id": file["artifactID"]}}})
        return {"createArtifactFiles": {"files": {"edges": edges}}}

    def on_commit_artifact(self, variables):
        artifact = self.artifacts[variables["artifactID"]]
        if self.commits_artifacts:
            artifact.state = "COMMITTED"
        return {"commitArtifact": {"artifact": {"id": artifact.id, "digest": artifact.id}}}

    def on_artifact_by_id(self, variables):
        return {"artifact": self.artifacts[variables["id"]].node()}

    def on_fetch_artifact_manifest(self, variables):
        return {
            "artifact": {
                "currentManifest": {"file": {"directUrl": f"{self.url}/manifests/{variables['id']}"}}
            }
        }

    def on_artifact_membership_by_name(self, variables):
        artifact = self.find(variables["name"])
        membership = artifact and {
            "__typename": "ArtifactCollectionMembership",
            "id": artifact.id,
            "versionIndex": artifact.version,
            "createdAt": TIME,
            "aliases": [artifact.alias()],
            "artifactCollection": artifact.sequence(),
            "artifact": artifact.node(),
        }
        return {"project": {"artifactCollectionMembership": membership}}

    def on_artifact_membership_files(self, variables):
        files = [
            {
                "__typename": "File",
                "id": name,
                "name": name,
                "sizeBytes": len(self.blobs[digest]),
                "digest": digest,
                "md5": digest,
                "directUrl": "",
                **dict.fromkeys(["url", "storagePath", "mimetype", "updatedAt"]),
            }
            for name, digest in self.find(f"{variables['collection']}:{variables['alias']}").files.items()
        ]
        membership = {"files": page(files, variables)}
        return {
            "project": {
                "artifactCollection": {"__typename": "ArtifactSequence", "artifactMembership": membership}
            }
        }

    def on_project_artifacts(self, variables):
        versions = self.versions(variables["collection"])
        listed = [each for each in versions if each.state == json.loads(variables["filters"])["state"]]
        found = page(
            [each.node() for each in listed], variables, version=[f"v{each.version}" for each in listed]
        )
        collection = {"__typename": "ArtifactSequence", "artifacts": found} if versions else None
        return {"project": {"artifactType": {"artifactCollection": collection}}}

    def on_artifact_type_artifact_collections(self, variables):
        fields = {"description": None, "createdAt": TIME, "updatedAt": None, "tags": {"edges": []}}
        collections = [
            {**each.sequence(), **fields, "id": each.id, "type": {"name": each.type}}
            for each in self.artifacts.values()
            if each.version == 0 and each.type == variables["type"]
        ]
        return {"project": {"artifactType": {"artifactCollections": page(collections, variables)}}}
