"""Fixtures for tests that drive the built command and real ExecuTorch releases."""

import json

import pytest
from support import SCRIPTS, Dimscope, run_python


@pytest.fixture(scope="session")
def dimscope():
    return Dimscope()


@pytest.fixture
def capture(tmp_path):
    def run(script, *arguments, release="1.6.0", options=()):
        trace = tmp_path / "trace.json"
        command = ["-m", "dimscope", "--no-verdict", *options, "-o", trace, SCRIPTS / script, *arguments]
        done = run_python(release, *command, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert json.loads(trace.read_text())["notes"] == []
        return trace

    return run
