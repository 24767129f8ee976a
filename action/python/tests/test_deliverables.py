from .job import JobTest, paths


class DeliverablesTest(JobTest):
    def test_results_are_delivered_beside_exactly_what_is_declared(self):
        self.assertEqual(paths(self.upload("adapter/*")), ["adapter/deep/weights.bin", "results.json"])

    def test_without_patterns_everything_is_delivered(self):
        self.assertEqual(len(self.upload()["files"]), 3)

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
