import pytest

from tests.runs.scene import GOOD, GREEDY, by_verb, write_skill


@pytest.fixture
def peeler(server):
    """A skill that never fires as it stands, and a rewriter that offers a good wording among bad ones."""
    server.route = by_verb
    server.rewrite = lambda request: [GREEDY, "Helps with cooking.", GOOD]
    return write_skill()


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("trigtune.sampling.attempt.FIRST_PAUSE", 0.002)
    monkeypatch.setattr("trigtune.sampling.throttle.FIRST_PAUSE", 0.002)
