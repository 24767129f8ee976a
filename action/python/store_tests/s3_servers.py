"""Real S3 servers on loopback. As a program, it prints one's variables, and serves until its input ends."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

PROGRAMS = Path(__file__).parents[3] / ".ci/tools/s3-servers/bin"
KEY_ID, SECRET = "epm-test-writer", "not-a-real-secret"
READER_ID = "epm-test-reader"
BUCKET = "lab-files"
START_SECONDS = 120


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Server:
    def __init__(self):
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self._temporary.name)
        self.ports = free_ports(8)
        self.url = f"http://127.0.0.1:{self.ports[0]}"
        # So that nothing that these tests start can ask AWS, or a cloud machine's metadata address.
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(self.environment())
        config = Config(retries={"total_max_attempts": 1})
        self.client = boto3.Session().client("s3", config=config)
        try:
            self.start()
        except BaseException:
            self.close()
            raise

    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": "",
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def start(self):
        command, variables = self.command()
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={"HOME": str(self.folder), **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{(self.folder / 'log').read_text()[-3000:]}")
            time.sleep(0.2)

    def _is_ready(self):
        try:
            if BUCKET not in [bucket["Name"] for bucket in self.client.list_buckets().get("Buckets", [])]:
                self.client.create_bucket(Bucket=BUCKET)
            self.client.put_object(Bucket=BUCKET, Key="ready", Body=os.urandom(4096))
        except (BotoCoreError, ClientError):
            return False
        return True

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        if hasattr(self, "process"):
            self.kill()
        self._temporary.cleanup()

    def unfinished(self, prefix):
        uploads = self.client.list_multipart_uploads(Bucket=BUCKET).get("Uploads", [])
        return [upload for upload in uploads if upload["Key"].startswith(prefix)]


class SeaweedFS(Server):
    """This release keeps no checksums, so files are read back."""

    def kill(self):
        super().kill()
        # No flag moves these.
        for port in self.ports:
            for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                left.unlink()

    def command(self):
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": actions}
            for name, actions in ((KEY_ID, ["Admin"]), (READER_ID, ["Read", "List"]))
        ]
        (self.folder / "keys.json").write_text(json.dumps({"identities": identities}))
        parts = ("s3", "master", "volume", "filer")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        flags = {
            **dict(zip(names, self.ports)),
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": self.folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "volume.max": 100,
            "s3.config": "keys.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": self.folder / "s3.sock",
            "filer.localSocket": self.folder / "filer.sock",
        }
        return [
            PROGRAMS / "weed",
            "server",
            "-s3",
            *(f"-{name}={value}" for name, value in flags.items()),
        ], {}


class MinIO(Server):
    """It works out checksums, as AWS does."""

    def command(self):
        variables = {
            "MINIO_ROOT_USER": KEY_ID,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        address = f"127.0.0.1:{self.ports[0]}"
        return [
            PROGRAMS / "minio",
            "server",
            "--quiet",
            "--address",
            address,
            self.folder / "data",
        ], variables


if __name__ == "__main__":
    server = SeaweedFS()
    try:
        print(json.dumps(server.environment()), flush=True)
        sys.stdin.read()
    finally:
        server.close()
