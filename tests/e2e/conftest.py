"""Fixtures for tests of the real programs, which are in the folder that SCHEDULERD_BIN names."""

import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon  # noqa: E402


@pytest.fixture
def new_daemon():
    """Makes daemons that have not been started. All that they start is ended after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(Daemon(**options))


@pytest.fixture
def daemon(new_daemon):
    """A daemon with folders of its own. Write its jobs, then start it."""
    return new_daemon()
