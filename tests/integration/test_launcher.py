"""The ./pants launcher, and how it sets itself up."""

import os
import signal
import subprocess
import time

from harness import LAUNCHER


def test_set_up_survives_interruption_and_two_starts_at_once(tmp_path):
    cache = tmp_path / "a cache"
    (tmp_path / "pants.toml").write_text("")

    def start():
        return subprocess.Popen(
            [LAUNCHER, "--no-pantsd", "--version"],
            cwd=tmp_path,
            env={**os.environ, "PANTS_GPU_CACHE": str(cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    interrupted = start()
    while interrupted.poll() is None and not list(cache.glob("store/trees/*.partial")):
        time.sleep(0.02)
    os.killpg(interrupted.pid, signal.SIGKILL)
    interrupted.communicate()
    results = [process.communicate() for process in (start(), start())]
    assert [stdout for stdout, _ in results] == ["2.17.1\n"] * 2, results
    assert sum("Setting up" in stderr for _, stderr in results) == 1
