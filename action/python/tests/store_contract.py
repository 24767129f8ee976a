"""What every kind of store must do. A test class adds the means to look into its store and to harm it."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from .job import Refused, paths

WEIGHTS = "adapter/deep/weights.bin"


class StoreContract:
    def tamper(self, manifest, changes):
        """Make the revision in `manifest` hold other content for these paths, or none."""
        raise NotImplementedError

    def cut_off(self):
        """Make the store unreadable."""
        raise NotImplementedError

    def stored_count(self):
        raise NotImplementedError

    def test_the_declared_files_come_back_as_they_were(self):
        odd = "adapter/a b#%ü=1,[2].txt"
        self.write(odd, b"one\r\ntwo\n")
        self.write("adapter/.done", b"")
        manifest = self.upload("adapter")
        self.assertEqual(self.verify(manifest)["findings"], [])
        self.assertEqual(manifest["files"][2]["sha256"], hashlib.sha256(b"weights").hexdigest())
        self.assertEqual(
            self.fetch(manifest),
            {
                "adapter/.done": b"",
                odd: b"one\r\ntwo\n",
                WEIGHTS: b"weights",
                "results.json": b'{"loss": 0.25}',
            },
        )

    def test_missing_and_different_are_told_apart_and_repaired(self):
        manifest = self.upload()
        self.tamper(manifest, {WEIGHTS: b"WEIGHTS", "results.json": None, "scratch.tmp": b"SCRATCH"})
        self.assertEqual(
            self.answers(manifest),
            [(WEIGHTS, "different"), ("results.json", "missing"), ("scratch.tmp", "different")],
        )
        with self.assertRaisesRegex(Refused, "weights.bin"):
            self.fetch(manifest, paths=[WEIGHTS])
        self.assertEqual(self.finished("7-1"), [])

        repaired = self.verify(manifest, repair=True)
        self.assertEqual(repaired["findings"], [])
        self.assertEqual(paths(repaired["manifest"]), paths(manifest))
        self.assertEqual(self.fetch(self.finished("7-1")[0], paths=[WEIGHTS]), {WEIGHTS: b"weights"})

    def test_a_store_that_cannot_be_asked_is_neither_missing_nor_a_reason_to_retrain(self):
        manifest = self.upload("results.json")
        self.cut_off()
        self.assertEqual(self.answers(manifest), [("results.json", "unchecked")])
        with self.assertRaises(Refused):
            self.finished("7-1")

    def test_machines_upload_at_once_and_the_newest_job_counts(self):
        jobs = ["7-2", "7-9", "7-10"]
        with ThreadPoolExecutor() as pool:
            manifests = list(pool.map(lambda job: self.upload("adapter", job=job), jobs))
        verified = self.call("verify", manifests=manifests, outputs={})
        self.assertEqual([each["findings"] for each in verified], [[], [], []])
        [kept] = self.finished(*jobs, "7-11")
        self.assertEqual((kept["job"], kept["metrics"]), ("7-10", {"loss": 0.25}))
        self.assertEqual([each["job"] for each in self.call("delivered", of=None)["manifests"]], ["7-10"])

    def test_another_issue_sees_outputs_only_once_they_are_sealed(self):
        self.write("table.csv", b"1,2", folder="summary")
        manifests = self.call("upload", cells=[self.cell(), self.cell(folder="summary", stage="report")])
        self.assertEqual(self.call("sealed", stage=None), [])
        self.call("seal", manifests=manifests)
        [report] = self.call("sealed", stage="report", job="8-1")
        self.assertEqual(self.fetch(report), {"table.csv": b"1,2"})
        found = self.preflight("epm://7", "epm://7/report", "epm://7/plot", "epm://6")
        self.assertEqual(
            [(each["what"], each["answer"]) for each in found],
            [("epm://7/plot", "missing"), ("epm://6", "missing")],
        )

    def test_logs_are_kept_and_replaced_and_finish_no_cell(self):
        names = ["seed=1,a.log", "@setup.log"]
        folder = self.root / "outputs" / "cell.to-store"
        self.write(names[0], b"so far", folder=folder.name)
        self.write(names[1], b"", folder=folder.name)
        self.assertEqual(sorted(self.call("keep_logs", folders=[str(folder)])), sorted(names))
        self.assertEqual(self.finished("7-1"), [])

        self.write(names[0], "so far, and the énd".encode(), folder=folder.name)
        self.assertEqual(paths(self.upload("results.json")), ["results.json"])
        self.assertEqual(
            self.call("logs", jobs=["7-1", "7-2"], names=[*names, "absent.log"]),
            [{names[0]: "so far, and the énd", names[1]: ""}, {}],
        )
        self.assertFalse(folder.exists())

    def test_preflight_leaves_no_file(self):
        self.assertEqual(self.preflight(names=["main"]), [])
        self.assertEqual(self.stored_count(), 0)
