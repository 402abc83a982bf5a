import os
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_python():
    """Runs code in a new process, and gives what it printed."""

    def run(code, **variables):
        command, environment = [sys.executable, "-c", code], os.environ | variables
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
