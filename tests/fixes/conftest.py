import pytest

from tests.fixes.standin import OUTGROWN, RecordingQueue, talking_about


@pytest.fixture
def queue(monkeypatch):
    queue = RecordingQueue(OUTGROWN)
    monkeypatch.setattr("bot.schedulers.htcondor.actions.apply", queue.apply)
    return queue


@pytest.fixture
async def talk(tmp_path, queue):
    async with talking_about(tmp_path, queue) as talk:
        yield talk
