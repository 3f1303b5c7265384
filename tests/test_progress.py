import os
import sys

from opihouse.progress import with_progress


def test_work_goes_on_when_the_reader_of_the_log_has_gone(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb", buffering=0) as pipe:

        class Stderr:
            isatty, flush = pipe.isatty, pipe.flush

            def write(self, text):
                pipe.write(text.encode())

        monkeypatch.setattr(sys, "stderr", Stderr())
        assert with_progress(range(3), 3, "Counting") == [0, 1, 2]
