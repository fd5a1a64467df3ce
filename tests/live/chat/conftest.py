import pytest

from tests.live.labs.synapse import homeserver_at, running_synapse


@pytest.fixture(scope="session")
def synapse():
    with running_synapse() as url:
        yield url


@pytest.fixture
async def matrix(synapse):
    async with homeserver_at(synapse) as homeserver:
        yield homeserver
