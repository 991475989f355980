"""Which tensor `lanewise compare` calls the first to diverge."""

import numpy as np
from harness import CompareTest, main, safetensors_of

# As Hugging Face's Llama names its modules, in the order in which they run.
RUN = [
    "model.embed_tokens",
    *(f"model.layers.{i}.{part}" for i in range(2) for part in ("input_layernorm", "self_attn", "mlp")),
    "model.norm",
    "lm_head",
]
FAULT = "model.layers.1.self_attn"
GOLDEN = {name: np.ones(2) for name in sorted(RUN)}
ACTUAL = {name: np.ones(2) + (RUN.index(name) >= RUN.index(FAULT)) for name in sorted(RUN)}
LINES = "\n".join(RUN) + "\n"


class Order(CompareTest):
    def setUp(self):
        super().setUp()
        self.sides = self.save("g.safetensors", GOLDEN), self.save("a.safetensors", ACTUAL)

    def assert_in_run_order(self, *arguments, **options):
        report = self.report(*arguments, status=1, **options)
        self.assertEqual([row["name"] for row in report["tensors"]], RUN)
        self.assertEqual(report["first_divergence"]["name"], FAULT)
        self.assertEqual(report["order"], {"by": "run", "placed": len(RUN), "unknown_names": []})

    def table(self, *options):
        return self.call("compare", *self.sides, *options, status=1).stdout

    def test_with_none_the_report_says_so(self):
        self.assertRegex(self.table(), r'(?s)First to diverge: lm_head .*"First" means by name')
        self.assertEqual(self.report(*self.sides, status=1)["order"]["by"], "name")
        self.assertNotIn("by name", self.table("--order", self.save("order", LINES.encode())))

    def test_a_file_as_people_save_it(self):
        for label, content in {
            "plain": LINES.encode(),
            "no last newline": LINES.strip().encode(),
            "Notepad": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
            "PowerShell": LINES.replace("\n", "\r\n").encode("utf-16"),
            "big-endian": ("\ufeff" + LINES).encode("utf-16-be"),
            "CR": LINES.replace("\n", "\r").encode(),
            "spaces and blank lines": LINES.replace("\n", " \t\n \n  ").encode(),
            "modules that run again": (LINES + "\n".join(reversed(RUN))).encode(),
        }.items():
            with self.subTest(label):
                self.assert_in_run_order(*self.sides, "--order", self.save("order", content))

    def test_from_a_pipe(self):
        self.assert_in_run_order(*self.sides, "--order", "/dev/stdin", input=LINES)

    def test_names_in_any_script(self):
        self.save("g.safetensors", {name: np.ones(1) for name in ("输入", "🙂", " é")})
        for encoding in ("utf-8", "utf-16"):
            order = self.save("order", "🙂\n输入\n é".encode(encoding))
            verdicts = self.verdicts("g.safetensors", "g.safetensors", "--order", order, status=0)
            self.assertEqual([name for name, _ in verdicts], ["🙂", "输入", " é"])

    def test_the_names_of_a_folders_files(self):
        for name, x in GOLDEN.items():
            self.save(f"golden/{name}.npy", x)
        order = self.save("order", LINES.replace("\n", ".npy\n").encode())
        self.assert_in_run_order("golden", "a.safetensors", "--order", order)

    def test_the_rest_follow_by_name(self):
        order = self.save("order", b"model.layers.0.mlp\nmodel.nrom\nmodel.embed_tokens\n")
        named = ["model.layers.0.mlp", "model.embed_tokens"]
        report = self.report(*self.sides, "--order", order, status=1)
        self.assertEqual([row["name"] for row in report["tensors"]], named + sorted(set(RUN) - set(named)))
        self.assertEqual(report["order"], {"by": "run", "placed": 2, "unknown_names": ["model.nrom"]})
        caveats = "the last 7 tensors, where \"first\" means by name.\nThe order has 1 unknown name: 'model.nrom'\n"
        self.assertIn(caveats, self.table("--order", order))

    def test_from_the_metadata_of_either_side(self):
        golden = self.save("ordered_g.safetensors", safetensors_of(GOLDEN, order=LINES))
        actual = self.save("ordered_a.safetensors", safetensors_of(ACTUAL, order=LINES))
        self.assert_in_run_order(golden, "a.safetensors")
        self.assert_in_run_order("g.safetensors", actual)

    def test_the_option_comes_before_goldens_order_and_that_before_actuals(self):
        golden = self.save("ordered.safetensors", safetensors_of(GOLDEN, order=LINES))
        backward = self.save("backward.safetensors", safetensors_of(ACTUAL, order="\n".join(reversed(RUN))))
        self.assert_in_run_order(golden, backward)
        self.assert_in_run_order(backward, "g.safetensors", "--order", self.save("order", LINES.encode()))

    def test_shards_and_steps(self):
        for shard, names in enumerate((RUN[::2], RUN[1::2])):
            self.save(f"shards/{shard}.safetensors", safetensors_of({n: GOLDEN[n] for n in names}, order=LINES))
        self.assert_in_run_order("shards", "a.safetensors")
        for step in (10, 2):
            self.save(f"steps/{step}.safetensors", safetensors_of(GOLDEN, order=LINES))
        names = [name for name, _ in self.verdicts("steps", "steps", status=0)]
        self.assertEqual(names, [f"{step}/{name}" for step in (2, 10) for name in RUN])

    def test_metadata_that_mean_something_else_are_no_order(self):
        golden = self.save("c.safetensors", safetensors_of(GOLDEN, order="C"))
        self.assertEqual(self.report(golden, "a.safetensors", status=1)["order"]["by"], "name")

    def test_bad_orders(self):
        for content, cause in (
            (b"", "order: names none of the tensors"),
            (", ".join(RUN).encode(), "one name a line, such as 'lm_head', but starts with 'model.embed_tokens, "),
            (LINES.encode("utf-16-le"), "save it as UTF-8"),
            (b"\xff\xfe\x00\xd8\n\x00", "not valid UTF-16"),
            (b"\n" * (2**24 + 1), "larger than 16777216 bytes"),
        ):
            with self.subTest(cause):
                self.refuses(cause, "compare", *self.sides, "--order", self.save("order", content))
        self.refuses("absent: No such file", "compare", *self.sides, "--order", "absent")
        listed = self.save("listed.safetensors", safetensors_of(GOLDEN, order=RUN))
        self.refuses("must be a string", "compare", listed, "a.safetensors")


if __name__ == "__main__":
    main()
