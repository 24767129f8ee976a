import hashlib
import os
import tempfile
import unittest
from pathlib import Path

from epm.__main__ import OPERATIONS
from epm.delivery import find_finished, upload, verify
from epm.directory_store import DirectoryStore
from epm.metrics import read_metrics


class DeliveryTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.output = self.root / "outputs" / "cell"
        self.store = DirectoryStore(self.root / "store")
        self.write("results.json", b'{"loss": 0.25}')
        self.write("adapter/deep/weights.bin", b"weights")
        self.write("scratch.tmp", b"scratch")

    def write(self, path, content):
        (self.output / path).parent.mkdir(parents=True, exist_ok=True)
        (self.output / path).write_bytes(content)

    def upload(self, *delivers, job="1-2-1"):
        return upload(self.store, self.output, list(delivers), job=job, commit="c", parameters={})

    def answers(self, manifest, output=None):
        return [(found["path"], found["answer"]) for found in verify(self.store, manifest, output)]

    def finish(self, manifest):
        request = {"manifests": [manifest], "outputs": self.output.parent, "job": "1-2-1", "release": True}
        return OPERATIONS["verify"](self.store, request)

    def test_exactly_the_declared_files_are_stored_with_their_hashes(self):
        manifest = self.upload("results.json", "adapter/*")
        self.assertEqual([f["path"] for f in manifest["files"]], ["adapter/deep/weights.bin", "results.json"])
        self.assertEqual(manifest["files"][0]["sha256"], hashlib.sha256(b"weights").hexdigest())
        self.assertEqual(self.answers(manifest), [])

    def test_without_patterns_everything_is_delivered(self):
        self.assertEqual(len(self.upload()["files"]), 3)

    def test_an_unmatched_pattern_and_an_empty_file_fail(self):
        self.write("empty.bin", b"")
        manifest = self.upload("*.png", "empty.bin", "a**b")
        self.assertEqual(
            self.answers(manifest), [("*.png", "missing"), ("a**b", "missing"), ("empty.bin", "empty")]
        )

    def test_a_delivered_folder_includes_linked_folders_and_may_hold_an_empty_file(self):
        self.write("model/.done", b"")
        (self.output / "model/best").symlink_to("../adapter/deep")
        (self.output / "model/loop").symlink_to(".")
        manifest = self.upload("model")
        self.assertEqual([f["path"] for f in manifest["files"]], ["model/.done", "model/best/weights.bin"])
        self.assertEqual(self.answers(manifest), [])

    def test_missing_different_and_unchecked_are_told_apart(self):
        manifest = self.upload()
        self.store.path_of(manifest, "adapter/deep/weights.bin").write_bytes(b"WEIGHTS")
        self.store.path_of(manifest, "results.json").unlink()
        self.store.path_of(manifest, "scratch.tmp").unlink()
        self.store.path_of(manifest, "scratch.tmp").mkdir()
        self.assertEqual(
            [answer for _, answer in self.answers(manifest)], ["different", "missing", "unchecked"]
        )

    def test_a_damaged_copy_is_uploaded_again_while_the_original_exists(self):
        manifest = self.upload("results.json")
        self.store.path_of(manifest, "results.json").write_bytes(b"damaged")
        self.assertEqual(self.answers(manifest, self.output), [])

    def test_an_unwritable_store_fails(self):
        self.store.root.write_text("a file where the store should be")
        self.assertIn(("results.json", "missing"), self.answers(self.upload("results.json")))

    def test_l11_nothing_is_deleted_unless_everything_passes(self):
        self.finish(self.upload("results.json", "absent.bin"))
        self.assertTrue((self.output / "results.json").exists())

    def test_a_pass_removes_only_verified_copies(self):
        elsewhere = self.root / "elsewhere"
        elsewhere.mkdir()
        (elsewhere / "data.bin").write_bytes(b"only copy")
        (self.output / "linked").symlink_to(elsewhere)
        manifest = self.upload("results.json", "linked", "adapter")
        late = self.output / "adapter/deep/weights.bin"
        late.write_bytes(b"WEIGHTS")
        os.utime(late, (2e9, 2e9))
        self.assertEqual(self.finish(manifest), [[]])
        self.assertFalse((self.output / "results.json").exists())
        for kept in (self.output / "scratch.tmp", elsewhere / "data.bin", late):
            self.assertTrue(kept.exists(), kept)

    def test_a_cell_is_finished_only_while_it_still_verifies(self):
        self.upload("results.json", job="1-2-1")
        newer = self.upload("results.json", job="1-2-2")
        self.assertEqual(find_finished(self.store, ["1-2-1", "1-2-2"], "cell")["job"], "1-2-2")
        self.store.path_of(newer, "results.json").unlink()
        self.assertIsNone(find_finished(self.store, ["1-2-2"], "cell"))

    def test_metrics_keep_nan_and_never_invent_a_zero(self):
        self.write("results.json", b'{"a": {"b": 0.5}, "nan": NaN, "none": null, "n": 3, "ok": true}')
        metrics = read_metrics(self.output / "results.json")
        self.assertEqual(metrics, {"a.b": 0.5, "nan": "NaN", "n": 3, "ok": "true"})
        self.write("results.json", b"{")
        self.assertEqual(read_metrics(self.output / "results.json"), {"results.json": "not valid JSON"})
