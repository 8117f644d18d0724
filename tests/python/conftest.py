"""Fixtures for tests that drive the built command and real ExecuTorch releases."""

import pytest
from support import Dimscope


@pytest.fixture(scope="session")
def dimscope():
    return Dimscope()
