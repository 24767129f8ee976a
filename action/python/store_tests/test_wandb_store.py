import subprocess
import sys

from tests.job import JobTest
from tests.store_contract import StoreContract

from .wandb_server import READ_KEY, STRANGER_KEY, Wandb, md5

STEP = """
import wandb
with wandb.init(settings=wandb.Settings(x_disable_stats=True, x_disable_meta=True)) as run:
    run.log({"loss": 0.25})
    run.log_artifact("results.json", name="scores", type="metrics")
"""


class WandbStoreTest(StoreContract, JobTest):
    def setUp(self):
        super().setUp()
        self.wandb = Wandb()
        self.addCleanup(self.wandb.close)
        self.addCleanup(lambda: self.assertEqual(self.wandb.unknown_operations, set()))
        self.env.update(self.wandb.environment())
        self.stores = {"main": {"wandb": "lab/runs"}}

    def tamper(self, manifest, changes):
        files = self.wandb.find(manifest["files"][0]["revision"]).files
        for path, content in changes.items():
            digest = files.pop(f"cell/{path}")
            if content is not None:
                files[f"cell/{path}"] = md5(content)
                self.wandb.blobs.update({digest: content, md5(content): content})

    def cut_off(self):
        self.env["WANDB_API_KEY"] = STRANGER_KEY

    def stored_count(self):
        return len(self.wandb.runs) + len(self.wandb.artifacts)

    def test_an_artifact_passes_only_while_it_is_committed(self):
        self.timeout, self.wandb.commits_artifacts = 5, False
        manifest = self.upload("results.json")
        self.assertIn("PENDING, not committed", manifest["findings"][0]["detail"])
        self.wandb.commits_artifacts = True
        repaired = self.verify(manifest, repair=True)
        manifest = repaired["manifest"]
        self.assertEqual(repaired["findings"], [])
        for state in ("PENDING", "DELETED"):
            self.wandb.find(manifest["files"][0]["revision"]).state = state
            [found] = self.verify(manifest)["findings"]
            self.assertEqual(found["answer"], "missing")
            self.assertIn(f"{state}, not committed", found["detail"])
        self.wandb.artifacts.clear()
        self.assertEqual(self.answers(manifest), [("results.json", "missing")])

    def test_the_runs_that_a_step_logs_must_finish_and_commit_their_artifacts(self):
        variables = {"WANDB_ENTITY": "lab", "WANDB_PROJECT": "runs", "WANDB_RUN_GROUP": "ours"}
        env = {**self.env, **variables}
        subprocess.run(
            [sys.executable, "-c", STEP], cwd=self.output, env=env, check=True, capture_output=True
        )
        [run], [scores] = self.wandb.runs.values(), self.wandb.artifacts.values()
        self.wandb.runs["other"] = {**run, "name": "other", "group": "theirs", "state": "crashed"}
        manifest = self.upload("results.json", runs={"store": "main", "group": "ours"})
        self.assertEqual(self.answers(manifest), [])

        self.timeout, run["state"], scores.state = 3, "crashed", "PENDING"
        self.assertEqual(
            [found["detail"] for found in self.verify(manifest)["findings"]],
            ["the run is crashed, not finished", "one of its artifacts is PENDING, not committed"],
        )

    def test_a_rate_limit_is_waited_out_and_the_steps_settings_do_not_apply(self):
        self.env.update(WANDB_MODE="disabled", WANDB_RUN_ID="theirs")
        limited = 429, {"error": "rate limit exceeded"}, {"Retry-After": "1"}
        self.wandb.faults = [("CreateArtifact", limited), ("ArtifactMembershipByName", limited)]
        self.assertEqual(self.answers(self.upload("results.json")), [])
        self.assertEqual(self.wandb.faults, [])
        self.assertNotIn("theirs", self.wandb.runs)

    def test_a_key_that_is_absent_wrong_or_read_only_fails_preflight(self):
        for key in ("", "d" * 40, READ_KEY):
            with self.subTest(key=key):
                self.env["WANDB_API_KEY"] = key
                [obstacle] = self.preflight(names=["main"])
                self.assertEqual(obstacle["answer"], "unwritable", obstacle)
                self.assertIn("WANDB_API_KEY", obstacle["detail"])
