import os
import time

from tests.job import ISSUE, JobTest
from tests.store_contract import WEIGHTS, StoreContract

from .hub_server import READ_TOKEN, Hub, Repository, error, file_of


class HubStoreTest(StoreContract, JobTest):
    def setUp(self):
        super().setUp()
        self.hub = Hub()
        self.addCleanup(self.hub.close)
        self.env.update(self.hub.environment())
        self.stores = {"main": {"huggingface": "lab/outputs", "type": "dataset"}}

    @property
    def repository(self):
        return self.hub.repositories["dataset", "lab/outputs"]

    def tamper(self, manifest, changes):
        files = self.repository.commits[manifest["files"][0]["revision"]]
        for path, content in changes.items():
            key = f"{ISSUE}/7-1/{manifest['folder']}/{path}"
            del files[key]
            if content is not None:
                files[key] = file_of(path, content)

    def cut_off(self):
        self.env["HF_TOKEN"] = "hf_revoked"

    def stored_count(self):
        return len(self.repository.commits[self.repository.head])

    def test_a_sweep_goes_in_commits_of_100_files_and_each_link_is_pinned(self):
        for number in range(324):
            self.write("adapter.safetensors", b"%d" % number, folder=f"cell{number}")
        manifests = self.call("upload", cells=[self.cell(folder=f"cell{number}") for number in range(324)])
        sizes = [len(files) for files in self.repository.commits.values()]
        self.assertEqual(sizes, [0, 100, 200, 300, 400, 500, 600, 648])
        revision = manifests[5]["files"][0]["revision"]
        verified = self.call("verify", manifests=manifests, outputs={})
        self.assertEqual([each["findings"] for each in verified], [[]] * 324)
        self.assertEqual(
            manifests[5]["files"][0]["location"],
            f"{self.hub.url}/datasets/lab/outputs/blob/{revision}/{ISSUE}/7-1/cell5/adapter.safetensors",
        )

    def test_a_spent_commit_quota_fails_until_a_repair_gets_through(self):
        self.hub.commits_left, self.timeout = 0, 2
        manifest = self.upload("adapter")
        self.assertEqual(
            self.answers(manifest),
            [(WEIGHTS, "missing"), ("results.json", "missing"), ("manifest", "missing")],
        )
        self.assertIn("128 per hour", manifest["findings"][0]["detail"])
        self.hub.commits_left = 1
        self.assertEqual(self.answers(manifest, repair=True), [])

    def test_a_file_that_the_commit_silently_left_out_is_missing(self):
        self.write("model.ignored", b"model")
        manifest = self.upload()
        self.assertEqual(manifest["findings"], [])
        self.assertEqual(self.answers(manifest, repair=True), [("model.ignored", "missing")])

    def test_limits_conflicts_and_server_errors_are_waited_out(self):
        self.hub.faults = [("/commit/", error(status)) for status in (429, 412, 502)]
        manifest = self.upload()
        self.assertEqual((manifest["findings"], self.hub.faults), ([], []))
        self.hub.faults = [("/paths-info/", error(429, RateLimit='"api";r=0;t=3'))]
        started = time.monotonic()
        self.assertEqual(self.answers(manifest), [])
        self.assertGreater(time.monotonic() - started, 3)

    def test_an_outage_is_waited_out_past_four_tries(self):
        self.hub.faults = [("/commit/", error(503, **{"Retry-After": "0"}))] * 6
        self.assertEqual((self.upload("results.json")["findings"], self.hub.faults), ([], []))

    def test_an_outage_of_xet_is_waited_out_past_four_tries(self):
        del self.env["HF_HUB_DISABLE_XET"]
        self.env.update(HF_XET_TELEMETRY_ENABLED="0", HF_XET_CLIENT_RETRY_MAX_ATTEMPTS="0")
        self.timeout = 120
        self.write(WEIGHTS, os.urandom(200_000))
        self.hub.faults = [("/xorbs/", error(503))] * 4
        self.assertEqual((self.upload()["findings"], self.hub.faults), ([], []))

    def test_an_upload_waits_for_a_lost_connection_past_four_tries(self):
        self.timeout = 120
        self.hub.faults = [("/commit/", (200, b"", {"Content-Length": 1}))] * 4
        self.assertEqual((self.upload("results.json")["findings"], self.hub.faults), ([], []))

    def test_a_limit_is_named_and_not_blamed_on_the_token(self):
        for status, said, advice in (
            (403, "Private repository storage limit reached", "no storage left"),
            (400, "It would contain 100050 files, over the limit of 100000 files", "Name a new repository"),
            (400, "Your push was rejected because it contains too many files per directory", "an archive"),
        ):
            self.hub.faults = [("/commit/", error(status, message=said))]
            detail = self.upload("results.json")["findings"][0]["detail"]
            self.assertIn(advice, detail)
            self.assertNotIn("HF_TOKEN", detail)

    def test_a_limit_that_outlasts_its_patience_is_unchecked(self):
        manifest = self.upload("results.json")
        self.hub.faults = [("/paths-info/", error(429, RateLimit='"api";r=0;t=290'))]
        self.assertEqual(self.answers(manifest), [("results.json", "unchecked")])

    def test_paths_past_a_silent_cap_are_asked_for_again(self):
        self.hub.most_paths = 2
        self.assertEqual(self.answers(self.upload()), [])

    def test_a_revision_that_was_squashed_away_is_missing(self):
        manifest = self.upload("results.json")
        del self.repository.commits[self.repository.head]
        self.assertEqual(self.answers(manifest), [("results.json", "missing")])

    def test_many_revisions_are_pinned_to_the_newest_that_holds_each_file(self):
        for number in range(6):
            self.write("results.json", b"{}", folder=f"cell{number}")
        manifests = [self.upload(folder=f"cell{number}") for number in range(6)]
        head = self.repository.head
        del self.repository.commits[head][f"{ISSUE}/7-1/cell0/results.json"]
        verified = self.call("verify", manifests=manifests, outputs={})
        self.assertEqual([each["findings"] for each in verified], [[]] * 6)
        self.assertEqual(
            [each["manifest"]["files"][0]["revision"] for each in verified],
            [manifests[0]["files"][0]["revision"], *[head] * 5],
        )

    def test_with_xet_the_clients_own_hash_of_what_it_sent_is_compared(self):
        del self.env["HF_HUB_DISABLE_XET"]
        self.env["HF_XET_TELEMETRY_ENABLED"] = "0"
        self.write(WEIGHTS, os.urandom(200_000))
        self.assertEqual(self.verify(self.upload())["findings"], [])
        self.assertGreaterEqual(self.hub.xet_bytes, 200_000)
        self.assertEqual(self.hub.lfs, {})

    def test_a_new_repository_is_private_and_a_public_one_can_be_refused(self):
        self.preflight(names=["main"])
        self.assertTrue(self.repository.private)
        self.repository.private = False
        self.stores["main"]["private"] = True
        self.assertIn("is public", self.preflight(names=["main"])[0]["detail"])
        self.assertIn("is public", self.upload()["findings"][0]["detail"])
        self.assertEqual(self.stored_count(), 0)

    def test_a_token_that_only_reads_fails_preflight(self):
        self.hub.repositories["dataset", "lab/outputs"] = Repository()
        self.env["HF_TOKEN"] = READ_TOKEN
        [obstacle] = self.preflight(names=["main"])
        self.assertEqual(obstacle["answer"], "unwritable")
        self.assertIn("HF_TOKEN", obstacle["detail"])

    def test_what_is_said_to_be_on_the_hub_is_looked_for(self):
        data = self.hub.repositories["dataset", "lab/data"] = Repository()
        first = data.head
        data.commit({"splits/train.jsonl": file_of("train.jsonl", b"{}")})
        self.hub.repositories["model", "lab/open"] = Repository(private=False)
        self.hub.repositories["model", "lab/gated"] = Repository(private=False, gated=True)
        expected = {
            "hf://datasets/lab/data/splits/train.jsonl": None,
            "hf://datasets/lab/data/splits/": None,
            "hf://lab/open": None,
            "hf://datasets/lab/data/splits/test.jsonl": "missing",
            f"hf://datasets/lab/data@{first}/splits/train.jsonl": "missing",
            "hf://datasets/lab/data@refs/pr/1": "missing",
            "hf://lab/data": "missing",
            "hf://classifier": "missing",
            "hf://lab/gated": "unchecked",
        }
        answers = {each["what"]: each["answer"] for each in self.preflight(*expected)}
        self.assertEqual({url: answers.get(url) for url in expected}, expected)
        del self.env["HF_TOKEN"]
        found = self.preflight("hf://datasets/lab/data", "hf://lab/absent", "hf://lab/open")
        self.assertEqual([each["answer"] for each in found], ["unchecked", "unchecked"])
