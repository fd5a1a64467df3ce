import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.live.labs.synapse import homeserver_at, running_synapse
from tests.service import serving
from tests.slack.workspace import running_workspace


@pytest.fixture(scope="session")
def synapse():
    with running_synapse() as url:
        yield url


@pytest.fixture
async def matrix(synapse):
    async with homeserver_at(synapse) as homeserver:
        yield homeserver


@pytest.fixture
async def slack():
    async with running_workspace() as workspace:
        yield workspace


@pytest.fixture
async def serve(tmp_path, slack):
    """Starts `jobdoctor serve`, without blocking the loop that Slack's stand-in and the Matrix users run on."""
    async with AsyncExitStack() as stack:

        async def start(environment=None, **tables):
            manager = serving(tmp_path, environment, **({"redis": {"lease": 10}} | tables))
            service = await asyncio.to_thread(manager.__enter__)
            stack.push_async_callback(asyncio.to_thread, manager.__exit__, None, None, None)
            stack.callback(lambda: print(service.log))
            slack.request_url = f"{service.url}/slack/events"
            return service

        yield start
