import io
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from epm.manifest import file_key
from epm.stores import s3
from epm.stores.base import Settings
from epm.stores.s3_uploads import PART_BYTES
from tests.job import ISSUE, PYTHON_FOLDER, JobTest
from tests.store_contract import WEIGHTS, StoreContract

from .s3_servers import BUCKET, READER_ID, MinIO, SeaweedFS

IN_THREE_PARTS = os.urandom(2 * PART_BYTES + 5)


class S3Test(JobTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.kind()
        cls.addClassCleanup(cls.server.close)

    def setUp(self):
        super().setUp()
        self.client = self.server.client
        self.prefix = f"epm/{self._testMethodName}"
        self.stores = {"main": {"s3": f"{BUCKET}/{self.prefix}"}}
        self.env.update(self.server.environment(), AWS_MAX_ATTEMPTS="1", AWS_DEFAULT_REGION="")

    def tamper(self, manifest, changes):
        for path, content in changes.items():
            key = f"{self.prefix}/{file_key(manifest, path)}"
            if content is None:
                self.client.delete_object(Bucket=BUCKET, Key=key)
            else:
                self.client.upload_fileobj(io.BytesIO(content), BUCKET, key)

    def cut_off(self):
        deaf = socket.socket()
        self.addCleanup(deaf.close)
        deaf.bind(("127.0.0.1", 0))
        self.env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"

    def stored_count(self):
        objects = self.client.list_objects_v2(Bucket=BUCKET, Prefix=f"{self.prefix}/").get("Contents", [])
        return len(objects) + len(self.unfinished())

    def unfinished(self):
        return self.server.unfinished(f"{self.prefix}/")

    def opened(self):
        store = s3.S3Store(self.stores["main"]["s3"], Settings(self.root, 0))
        self.addCleanup(store.close)
        return store

    def is_read_back(self, manifest):
        store, reads = self.opened(), []
        store._bucket.client.meta.events.register("before-send.s3.GetObject", lambda **_: reads.append(1))
        self.assertEqual(store.check("", {file_key(manifest, WEIGHTS): manifest["files"][0]}), {})
        return bool(reads)

    def upload_in_parts(self):
        self.write(WEIGHTS, IN_THREE_PARTS)
        return self.upload("adapter")

    def write_long_upload(self, parts):
        os.truncate(self.output / WEIGHTS, parts * PART_BYTES)

    def wait_for_a_part(self):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for upload in self.server.unfinished(f"{self.prefix}/{ISSUE}"):
                where = {"Bucket": BUCKET, "Key": upload["Key"], "UploadId": upload["UploadId"]}
                if self.client.list_parts(**where).get("Parts"):
                    return
            time.sleep(0.01)
        self.fail("No upload began.")

    def begin_upload(self, key):
        self.client.create_multipart_upload(Bucket=BUCKET, Key=f"{self.prefix}/{key}")

    def unfinished_names(self):
        return sorted(upload["Key"].rpartition("/")[2] for upload in self.unfinished())


class OnAnyServer:
    def test_one_changed_byte_in_a_file_of_several_parts_is_found_and_repaired(self):
        manifest = self.upload_in_parts()
        self.assertEqual(self.answers(manifest), [])
        self.tamper(manifest, {WEIGHTS: IN_THREE_PARTS[:-1] + bytes([IN_THREE_PARTS[-1] ^ 1])})
        self.assertEqual(self.answers(manifest), [(WEIGHTS, "different")])
        self.assertEqual(self.answers(manifest, repair=True), [])
        self.assertTrue(self.fetch(manifest)[WEIGHTS] == IN_THREE_PARTS)
        self.assertEqual(self.unfinished(), [])

    def test_a_bucket_that_is_not_there_loses_no_cell_and_is_not_created(self):
        manifest = self.upload("results.json")
        manifest["stores"]["main"] = self.stores["main"] = {"s3": "no-such-bucket"}
        self.assertEqual(self.answers(manifest), [("results.json", "unchecked")])
        [obstacle] = self.preflight(names=["main"])
        self.assertIn("Create the bucket", obstacle["detail"])

    def test_needs_finds_files_and_folders(self):
        self.upload()
        cell = f"s3://{BUCKET}/{self.prefix}/{ISSUE}/7-1/cell"
        there = [f"s3://{BUCKET}", f"{cell}/{WEIGHTS}", f"{cell}/adapter", f"{cell}/adapter/"]
        absent = [f"{cell}/adap", f"{cell}/results.json/", "s3://no-such-bucket/data", "s3://a b"]
        found = self.preflight(*there, *absent)
        self.assertEqual([(each["what"], each["answer"]) for each in found], [(u, "missing") for u in absent])
        self.env["AWS_SECRET_ACCESS_KEY"] = "revoked"
        self.assertEqual([each["answer"] for each in self.preflight(*there[:2])], ["unchecked"] * 2)

    def test_sealing_aborts_what_the_killed_uploads_of_that_issue_left(self):
        self.begin_upload(f"{ISSUE}/7-1/cell/ours")
        self.begin_upload(f"{ISSUE}0/70-1/cell/theirs")
        self.preflight(names=["main"])
        self.assertEqual(self.unfinished_names(), ["ours", "theirs"])
        self.call("seal", manifests=[])
        self.assertEqual(self.unfinished_names(), ["theirs"])


class SeaweedFSTest(S3Test, OnAnyServer, StoreContract):
    kind = SeaweedFS

    def test_without_a_checksum_from_the_server_a_file_is_read_back(self):
        self.assertTrue(self.is_read_back(self.upload_in_parts()))

    def test_preflight_says_what_is_wrong_with_the_key(self):
        for variables, words in (
            ({"AWS_ACCESS_KEY_ID": READER_ID}, "AccessDenied.*Set AWS_ACCESS_KEY_ID"),
            ({"AWS_SECRET_ACCESS_KEY": "mistyped"}, "SignatureDoesNotMatch.*Set AWS_ACCESS_KEY_ID"),
            ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no whole key.*Set AWS_ACCESS_KEY_ID"),
            ({"AWS_PROFILE": "absent"}, "absent.*Correct the AWS_ variables"),
        ):
            with self.subTest(words), mock.patch.dict(self.env, variables):
                [obstacle] = self.preflight(names=["main"])
                self.assertEqual(obstacle["answer"], "unwritable")
                self.assertRegex(obstacle["detail"], words)

    def test_a_path_that_is_too_long_fails_alone(self):
        path = "/".join(["n" * 200] * 5)
        self.write(path, b"deep")
        [found] = self.verify(self.upload())["findings"]
        self.assertEqual(found["path"], path)
        self.assertIn("1024 bytes", found["detail"])

    def test_a_server_that_dies_in_mid_upload(self):
        self.write_long_upload(parts=24)
        self.timeout = 100
        with ThreadPoolExecutor() as pool:
            patient = pool.submit(self.upload, "adapter")
            self.wait_for_a_part()
            self.server.kill()
            try:
                self.assertFalse(patient.done())
                self.timeout = 0
                self.write("results.json", b"{}", folder="hasty")
                gave_up = self.upload(folder="hasty")
            finally:
                self.server.start()
            manifest = patient.result()
        self.assertEqual(self.answers(manifest), [])
        self.assertEqual(self.unfinished(), [])

        self.assertEqual(self.answers(gave_up), [("results.json", "missing"), ("manifest", "missing")])
        self.assertEqual(self.call("delivered", of=None)["manifests"], [manifest])
        self.assertEqual(self.answers(gave_up, repair=True), [])

    def test_a_cancelled_upload_leaves_no_parts_and_no_manifest(self):
        self.write_long_upload(parts=100)
        request = self.request(cells=[self.cell("adapter")])
        command = [sys.executable, "-B", "-m", "epm", "upload"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=PYTHON_FOLDER, env=self.env) as upload:
            upload.stdin.write(json.dumps(request).encode())
            upload.stdin.close()
            self.wait_for_a_part()
            upload.terminate()
        self.assertEqual((upload.returncode, self.unfinished()), (143, []))
        self.assertEqual(self.call("delivered", of=None)["manifests"], [])


class MinIOTest(S3Test, OnAnyServer):
    kind = MinIO

    def test_the_servers_checksum_spares_reading_back_until_the_parts_change(self):
        manifest = self.upload_in_parts()
        self.assertFalse(self.is_read_back(manifest))
        key = f"{self.prefix}/{file_key(manifest, WEIGHTS)}"
        self.client.put_object(Bucket=BUCKET, Key=key, Body=IN_THREE_PARTS)
        self.assertTrue(self.is_read_back(manifest))

    def test_a_checksum_is_not_believed_of_a_server_that_takes_a_wrong_one(self):
        self.write(WEIGHTS, IN_THREE_PARTS)
        store = self.opened()

        def make_right(params, **_):
            params.pop("ChecksumCRC32", None)

        store._bucket.client.meta.events.register("provide-client-params.s3.UploadPart", make_right)
        self.assertNotIn("crc32_of_parts", store.add(self.output / WEIGHTS, "weights"))
        store.commit("", {})

    def test_any_job_aborts_the_uploads_that_its_repository_left_a_day_ago(self):
        self.begin_upload("lab/project/issue-3/3-1/cell/forgotten")
        self.begin_upload("lab/project/backups/not-epms")
        with mock.patch.object(s3, "time", mock.Mock(time=lambda: time.time() + 25 * 3600)):
            self.opened().tidy(ISSUE, is_idle=False)
        self.assertEqual(self.unfinished_names(), ["not-epms"])
