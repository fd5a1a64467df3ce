import pytest

from bot.desk.desk import open_desk
from tests.desk.talk import talking
from tests.service import in_background, service_settings
from tests.support import offline_assistant


@pytest.fixture
async def desk(tmp_path):
    async with open_desk(service_settings(tmp_path), offline_assistant()) as desk, in_background(desk.run()):
        yield desk


@pytest.fixture
async def talk(tmp_path):
    async with talking(tmp_path) as talk:
        yield talk
