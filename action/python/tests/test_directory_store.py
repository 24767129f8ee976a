import json
import os
from pathlib import Path

from .job import ISSUE, JobTest, Refused
from .store_contract import WEIGHTS, StoreContract


class DirectoryStoreTest(StoreContract, JobTest):
    def tamper(self, manifest, changes):
        for path, content in changes.items():
            file = self.root / "store" / ISSUE / manifest["job"] / "cell" / path
            file.unlink() if content is None else file.write_bytes(content)

    def cut_off(self):
        # Unlike a permission, a loop stops root too.
        (self.root / "store").rename(self.root / "moved")
        (self.root / "store").symlink_to("store")

    def stored_count(self):
        return len(list((self.root / "store").iterdir()))

    def test_a_killed_uploads_file_goes_once_it_is_old_or_the_run_is_sealed(self):
        manifest = self.upload("results.json")
        old, fresh = (self.root / "store" / ISSUE / "7-1" / f".epm-partial-{name}" for name in "ab")
        for partial in (old, fresh):
            partial.write_bytes(b"half")
        os.utime(old, (0, 0))
        self.preflight(names=["main"])
        self.assertEqual((old.exists(), fresh.exists()), (False, True))
        self.call("seal", manifests=[manifest])
        self.assertFalse(fresh.exists())

    def test_the_manifest_lies_beside_its_files(self):
        manifest = self.upload("results.json")
        job = self.root / "store" / ISSUE / "7-1"
        self.assertEqual(json.loads((job / "cell.manifest.json").read_bytes()), manifest)
        self.assertEqual(manifest["files"][0]["location"], str(job / "cell/results.json"))

    def test_an_unwritable_store_fails_and_a_later_check_delivers(self):
        (self.root / "store").write_text("a file where the store should be")
        [obstacle] = self.preflight(names=["main"])
        self.assertEqual(obstacle["answer"], "unwritable")
        manifest = self.upload("results.json")
        self.assertEqual(
            self.answers(manifest, repair=True), [("results.json", "missing"), ("manifest", "missing")]
        )
        (self.root / "store").unlink()
        self.assertEqual(self.answers(manifest, repair=True), [])
        self.assertEqual(len(self.finished("7-1")), 1)

    def test_a_file_that_changed_since_is_no_repair(self):
        manifest = self.upload()
        self.tamper(manifest, {WEIGHTS: None})
        self.write(WEIGHTS, b"changed")
        self.assertEqual(self.answers(manifest, repair=True), [(WEIGHTS, "missing")])

    def test_a_store_that_moved_is_checked_where_it_is(self):
        self.upload()
        self.stores["main"]["directory"] = str((self.root / "store").rename(self.root / "moved"))
        self.assertIn("/moved/", self.finished("7-1")[0]["files"][0]["location"])

    def test_an_older_job_counts_when_the_newer_manifest_is_damaged(self):
        self.upload(job="7-1")
        newer = self.upload(job="7-2")
        newer["files"][0]["path"] = "../../7-1/cell/" + WEIGHTS
        for content in ("{", "[]", json.dumps(newer)):
            (self.root / "store" / ISSUE / "7-2/cell.manifest.json").write_text(content)
            self.assertEqual([each["job"] for each in self.finished("7-1", "7-2")], ["7-1"])

    def test_a_fetched_file_is_a_copy_and_a_right_one_is_left(self):
        manifest = self.upload("results.json")
        stored, fetched = Path(manifest["files"][0]["location"]), self.root / "input/results.json"
        fetched.parent.mkdir()
        fetched.symlink_to(stored)
        self.fetch(manifest)
        self.assertFalse(os.path.samefile(stored, fetched))
        stored.unlink()
        self.assertEqual(list(self.fetch(manifest)), ["results.json"])
        with self.assertRaisesRegex(Refused, "delivered no file other.bin"):
            self.fetch(manifest, paths=["other.bin"])

    def test_a_cell_that_failed_is_never_sealed(self):
        with self.assertRaisesRegex(Refused, "did not pass"):
            self.call("seal", manifests=[self.upload("absent.bin")])

    def test_sealed_outputs_that_were_deleted_do_not_exist(self):
        manifest = self.upload()
        self.call("seal", manifests=[manifest])
        self.tamper(manifest, {WEIGHTS: None})
        [obstacle] = self.preflight("epm://7")
        self.assertEqual(obstacle["answer"], "missing")
        self.assertIn(WEIGHTS, obstacle["detail"])
