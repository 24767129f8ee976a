from .job import JobTest, paths


class DeliverablesTest(JobTest):
    def test_results_are_delivered_beside_exactly_what_is_declared(self):
        self.assertEqual(paths(self.upload("adapter/*")), ["adapter/deep/weights.bin", "results.json"])

    def test_without_patterns_everything_is_delivered(self):
        self.assertEqual(len(self.upload()["files"]), 3)

    def test_the_notes_of_a_download_from_the_hub_are_left_out(self):
        self.write("adapter/.cache/huggingface/download/weights.bin.lock", b"")
        self.write("adapter/.cache/huggingface/.gitignore", b"*")
        self.write("adapter/.cache/mine.bin", b"mine")
        for pattern in ("adapter", "adapter/*"):
            delivered = paths(self.upload(pattern))
            self.assertEqual(
                delivered, ["adapter/.cache/mine.bin", "adapter/deep/weights.bin", "results.json"]
            )

    def test_an_unmatched_pattern_and_an_empty_file_fail(self):
        self.write("empty.bin", b"")
        manifest = self.upload("*.png", "empty.bin", "a**b")
        self.assertEqual(
            self.answers(manifest, repair=True),
            [("*.png", "missing"), ("a**b", "missing"), ("empty.bin", "empty")],
        )
        self.assertEqual(self.finished("7-1"), [])

    def test_a_delivered_folder_includes_linked_folders_and_may_hold_an_empty_file(self):
        self.write("model/.done", b"")
        (self.output / "model/best").symlink_to("../adapter/deep")
        (self.output / "model/loop").symlink_to(".")
        manifest = self.upload("model")
        self.assertEqual(paths(manifest), ["model/.done", "model/best/weights.bin", "results.json"])
        self.assertEqual(self.answers(manifest), [])

    def test_a_dead_link_among_real_files_fails(self):
        (self.output / "adapter/model.safetensors").symlink_to("../gone")
        (self.output / "adapter/deep/loop").symlink_to("loop")
        dead = [("adapter/deep/loop", "missing"), ("adapter/model.safetensors", "missing")]
        for pattern in ("adapter/*", "adapter"):
            self.assertEqual(self.answers(self.upload(pattern), repair=True), dead)
        self.assertEqual(self.answers(self.upload("adapter/model.safetensors")), dead[1:])

    def test_a_name_that_is_not_utf8_fails_with_its_cause(self):
        self.write("caf\udce9.png", b"png")
        [found] = self.upload("*.png")["findings"]
        self.assertEqual(found["path"], "caf\\xe9.png")
        self.assertIn("not UTF-8", found["detail"])
