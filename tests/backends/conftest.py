import asyncio

import pytest

from tests.backends.rig import Rig


@pytest.fixture
def rig(server):
    with asyncio.Runner() as runner:
        rig = Rig(runner)
        yield rig
        rig.close()


@pytest.fixture
def live(rig, router):
    """The rig, with each live router in turn."""
    return rig.open(router)


@pytest.fixture
def api(rig):
    return rig.open("api")


@pytest.fixture
def claude_code(rig, claude):
    return rig.open("claude-code")
