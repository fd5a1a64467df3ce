import asyncio

from bot.desk.right_of_way import RightOfWay


async def test_bulk_work_pauses_until_the_last_taker_is_through(monkeypatch):
    monkeypatch.setattr("bot.desk.right_of_way._LONGEST_PAUSE", 3600)
    way = RightOfWay()
    await way.give()
    with way.taken():
        with way.taken():
            bulk = asyncio.create_task(way.give())
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)
        assert not bulk.done()
    await asyncio.wait_for(bulk, 30)


async def test_a_taker_that_hangs_does_not_stop_bulk_work():
    way = RightOfWay()
    with way.taken():
        done, _ = await asyncio.wait([asyncio.create_task(way.give())], timeout=30)
    assert done
