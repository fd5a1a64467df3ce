import asyncio
from contextlib import AsyncExitStack

import pytest

from bot import Assistant, Message
from tests.live.labs import ROOT
from tests.live.labs.synapse import homeserver_at, running_synapse
from tests.service import service_settings, serving
from tests.slack.workspace import running_workspace


@pytest.fixture(scope="session")
def synapse():
    with running_synapse() as url:
        yield url


@pytest.fixture(scope="session")
def fitted_classifier():
    """Its folder, so that no service has to fit it as it starts."""
    ROOT.mkdir(mode=0o755, parents=True, exist_ok=True)
    Assistant(service_settings(ROOT)).answer(Message("Why is my job still waiting?"))
    return ROOT / "understanding"


@pytest.fixture
async def matrix(synapse):
    async with homeserver_at(synapse) as homeserver:
        yield homeserver


@pytest.fixture
async def slack():
    async with running_workspace() as workspace:
        yield workspace


@pytest.fixture
async def serve(tmp_path, slack, fitted_classifier):
    """Starts `jobdoctor serve`, without blocking the loop that Slack's stand-in and the Matrix users run on."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/understanding").symlink_to(fitted_classifier)
    async with AsyncExitStack() as stack:

        async def start(environment=None, **tables):
            manager = serving(tmp_path, environment, **({"redis": {"lease": 10}} | tables))
            service = await asyncio.to_thread(manager.__enter__)
            stack.push_async_callback(asyncio.to_thread, manager.__exit__, None, None, None)
            stack.callback(lambda: print(service.log))
            slack.request_url = f"{service.url}/slack/events"
            return service

        yield start
