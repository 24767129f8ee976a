from .job import JobTest
from .loopback import Server


def answer(request):
    if request.path == "/moved":
        return 302, b"", {"Location": "/404"}
    if request.path == "/get%20only":
        return (200 if request.method == "GET" else 403), b"data"
    return int(request.path[1:]), b""


class PreflightTest(JobTest):
    def test_a_url_exists_is_missing_or_could_not_be_checked(self):
        server = Server(answer)
        self.addCleanup(server.close)
        found = self.preflight(
            *(f"{server.url}/{path}" for path in ("200", "get only", "moved", "403", "503"))
        )
        self.assertEqual(
            [(each["what"].rpartition("/")[2], each["answer"]) for each in found],
            [("moved", "missing"), ("403", "unchecked"), ("503", "unchecked")],
        )

    def test_what_cannot_be_understood_never_passes(self):
        found = self.preflight("gs://bucket/key", "epm://latest", "http://[", names=["hbu"])
        self.assertEqual(
            [each["answer"] for each in found], ["unwritable", "unchecked", "missing", "unchecked"]
        )
        self.assertIn("Use one of: main", found[0]["detail"])

    def test_a_client_that_is_not_installed_is_named_and_loses_nothing(self):
        for package in ("huggingface_hub", "wandb"):
            (self.root / f"{package}.py").write_text("raise ImportError('not here')")
        self.env["PYTHONPATH"] = str(self.root)
        self.stores.update(hub={"huggingface": "lab/models", "type": "model"}, runs={"wandb": "lab/runs"})
        hub, runs, url = self.preflight("hf://lab/models", names=["hub", "runs"])
        self.assertIn("pip install huggingface_hub", hub["detail"])
        self.assertIn("pip install wandb", runs["detail"])
        self.assertEqual(url["answer"], "unchecked")
        self.assertEqual(self.answers(self.upload(("scratch.tmp", "hub"))), [("scratch.tmp", "missing")])
