"""The command as a process: under limits on its cores and memory, and when a signal ends it."""

import os
import resource
import signal
import subprocess
import time
import unittest

import numpy as np
from harness import ProgramTest, main


class Threads(ProgramTest):
    @unittest.skipUnless(hasattr(os, "sched_setaffinity"), "this system has no affinity masks")
    def test_the_default_count_follows_the_affinity_mask(self):
        cores = sorted(os.sched_getaffinity(0))
        for allowed in (cores[-1:], cores):
            info = self.call("info", preexec_fn=lambda mask=allowed: os.sched_setaffinity(0, mask)).stdout
            self.assertRegex(info, rf"Threads: +{len(allowed)}\n")

    def test_threads_that_cannot_start_leave_their_work_to_the_others(self):
        if b"__asan_init" in self.program.read_bytes():
            self.skipTest("AddressSanitizer maps terabytes")

        def limit_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (30000 * 1024,) * 2)

        x = self.normal(1 << 21)
        self.save("x.npy", x)
        self.save("y.npy", np.where(np.arange(x.size) % 1024 == 0, x + 1, x))
        for threads in (5, 1024):
            result = self.call("compare", "x.npy", "y.npy", "--threads", threads, status=1, preexec_fn=limit_memory)
            self.assertIn("2048/2097152", result.stdout)
            self.call("run", "sin", "x.npy", "-o", "out.npy", "--threads", threads, preexec_fn=limit_memory)
            self.assert_close(self.load("out.npy"), np.sin(x))


class Signals(ProgramTest):
    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def start_and_stall(self, number, disposition):
        """The codes are written under a temporary name, and then the scales wait for a reader of their pipe."""
        before = self.names()
        words = ["run", "dynamic_quantize", "x.npy", "-o", "q.npy", "--scale-out", "pipe"]
        process = subprocess.Popen(
            [self.program, *words], cwd=self.folder, preexec_fn=lambda: signal.signal(number, disposition)
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        while self.names() == before:
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        return process

    def setUp(self):
        super().setUp()
        self.save("x.npy", np.array([127, -1] * 500, "f4"))
        self.save("q.npy", b"an earlier result")
        os.mkfifo(self.folder / "pipe")

    def assert_nothing_changed(self):
        self.assertEqual(self.names(), ["pipe", "q.npy", "x.npy"])
        self.assertEqual((self.folder / "q.npy").read_bytes(), b"an earlier result")

    def test_a_signal_while_writing_leaves_nothing(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE):
            with self.subTest(number.name):
                process = self.start_and_stall(number, signal.SIG_DFL)
                process.send_signal(number)
                self.assertEqual(process.wait(60), -number)
                self.assert_nothing_changed()

    def test_nor_does_a_limit_on_file_sizes(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        self.call("run", "abs", "x.npy", "-o", "q.npy", status=-signal.SIGXFSZ, preexec_fn=limit_file_size)
        self.assert_nothing_changed()

    def test_an_ignored_signal_stays_ignored_as_nohup_needs(self):
        process = self.start_and_stall(signal.SIGHUP, signal.SIG_IGN)
        process.send_signal(signal.SIGHUP)
        self.addCleanup(os.close, os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK))
        self.assertEqual(process.wait(60), 0)
        self.assert_same(self.load("q.npy"), np.array([127, -1] * 500, "i1"))


if __name__ == "__main__":
    main()
