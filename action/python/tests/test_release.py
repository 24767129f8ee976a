import os
from pathlib import Path

from .job import JobTest


class ReleaseTest(JobTest):
    def release(self, manifest, output=None):
        self.call("release", manifests=[manifest], outputs={"cell": str(output or self.output)})

    def test_nothing_is_deleted_from_a_cell_that_failed(self):
        self.release(self.upload("results.json", "absent.bin"))
        self.assertTrue((self.output / "results.json").exists())

    def test_only_verified_copies_are_removed(self):
        elsewhere = self.root / "elsewhere"
        elsewhere.mkdir()
        (elsewhere / "data.bin").write_bytes(b"only copy")
        (self.output / "linked").symlink_to(elsewhere)
        manifest = self.upload("results.json", "linked", "adapter")
        late = self.output / "adapter/deep/weights.bin"
        before = late.stat()
        late.write_bytes(b"WEIGHTS")
        os.utime(late, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.release(manifest)
        self.assertFalse((self.output / "results.json").exists())
        for kept in (self.output / "scratch.tmp", elsewhere / "data.bin", late):
            self.assertTrue(kept.exists(), kept)

    def test_the_stores_own_copy_is_never_removed(self):
        manifest = self.upload("results.json")
        self.release(manifest, Path(manifest["files"][0]["location"]).parent)
        self.assertEqual(self.answers(manifest), [])
