import subprocess

from epm.stores.base import Settings
from epm.stores.git import GitStore

from .job import ISSUE, JobTest
from .store_contract import WEIGHTS, StoreContract


class GitStoreTest(StoreContract, JobTest):
    def setUp(self):
        super().setUp()
        self.remote = self.root / "remote.git"
        self.git("init", "--bare", "-b", "outputs", self.remote, cwd=self.root)
        self.stores = {"main": {"git": str(self.remote), "branch": "outputs"}}

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *arguments]
        result = subprocess.run(command, cwd=cwd or self.remote, env=self.env, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip()

    def push(self, changes):
        clone = self.root / "clone"
        self.git("clone", self.remote, clone)
        for path, content in changes.items():
            file = clone / ISSUE / "7-1/cell" / path
            file.unlink() if content is None else file.write_bytes(content)
        self.git("commit", "-am", "Change", cwd=clone)
        self.git("push", cwd=clone)

    def tamper(self, manifest, changes):
        # A commit cannot change, so the manifest is pointed at a bad one.
        self.push(changes)
        for entry in manifest["files"]:
            entry["revision"] = self.git("rev-parse", "outputs")

    def cut_off(self):
        self.remote.rename(self.root / "moved.git")

    def stored_count(self):
        return len(self.git("for-each-ref").splitlines()) + int(self.git("count-objects").split()[0])

    def test_a_batch_is_one_commit_by_epm(self):
        self.write("results.json", b"{}", folder="other")
        self.call("upload", cells=[self.cell(), self.cell(folder="other")])
        self.assertEqual(self.git("log", "--format=%an"), "epm")
        self.git("fsck", "--strict")

    def test_the_pinned_commit_outlives_a_later_change(self):
        manifest = self.upload()
        self.push({WEIGHTS: None})
        self.assertEqual(self.answers(manifest), [])

    def test_a_commit_that_is_gone_is_missing(self):
        manifest = self.upload("results.json")
        self.git("update-ref", "-d", "refs/heads/outputs")
        self.git("gc", "--prune=now")
        self.assertEqual(self.answers(manifest), [("results.json", "missing")])

    def test_a_refused_push_is_reported_with_the_reason(self):
        hook = self.remote / "hooks/pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\necho file too large >&2\nexit 1\n")
        hook.chmod(0o755)
        self.assertIn("file too large", self.upload("results.json")["findings"][0]["detail"])

    def test_a_path_that_git_would_drop_fails_alone(self):
        self.write("code/.git/HEAD", b"ref")
        self.assertEqual(self.answers(self.upload()), [("code/.git/HEAD", "missing")])

    def test_preflight_refuses_an_absent_repository_and_a_checked_out_branch(self):
        self.git("init", "-b", "outputs", self.root / "tree")
        self.stores["absent"] = {"git": str(self.root / "absent.git"), "branch": "outputs"}
        self.stores["tree"] = {"git": str(self.root / "tree"), "branch": "outputs"}
        absent, tree = self.preflight(names=["absent", "tree"])
        self.assertEqual(absent["answer"], "unwritable")
        self.assertIn("checked out", tree["detail"])

    def test_files_go_to_the_store_that_each_pattern_names(self):
        self.stores = {"disk": {"directory": str(self.root / "store")}, **self.stores}
        self.upload(("adapter", "main"))
        [manifest] = self.finished("7-1")
        self.assertEqual(
            [(entry["path"], entry["store"], entry["revision"]) for entry in manifest["files"]],
            [(WEIGHTS, "main", self.git("rev-parse", "outputs")), ("results.json", "disk", "")],
        )

    def test_a_file_on_github_has_a_link(self):
        store = GitStore("git@github.com:lab/outputs.git", "outputs", Settings(self.root, 0))
        self.assertEqual(store.location("abc", "a/b c"), "https://github.com/lab/outputs/blob/abc/a/b%20c")
