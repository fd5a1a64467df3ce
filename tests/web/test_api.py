from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from bot.desk.desk import open_desk
from bot.schedulers.fetching import Fetcher
from bot.settings import FetchSettings
from handlers.web import public
from tests.desk.talk import HELD, ListedCluster
from tests.service import service_settings

TOKENS = {name: {"token": name.ljust(24, "x"), "account": name} for name in ("alice", "bob")}
TOKENS["staff"] = {"token": "staff".ljust(24, "x"), "staff": True}


@asynccontextmanager
async def api(folder, **http):
    async with open_desk(service_settings(folder, http={"tokens": TOKENS, **http})) as desk:
        desk.assistant.fetcher = Fetcher([ListedCluster(HELD)], FetchSettings(cache=0))
        application = web.Application()
        application.add_routes(public.routes(desk))
        async with TestClient(TestServer(application)) as client:
            yield client


async def post(client, body, token=None):
    headers = {"Authorization": f"Bearer {token.ljust(24, 'x')}"} if token else {}
    response = await client.post("/api/v1/answers", json=body, headers=headers)
    return response.status, await response.json()


async def test_a_paste_is_answered_in_the_language_asked_for(tmp_path):
    async with api(tmp_path) as client:
        status, answer = await post(client, {"text": "Condor job 8.0\ndied on signal 11", "lang": "he"})
    assert (status, answer["findings"][0]["cause"]) == (200, "exit.segfault")
    assert answer["query"] == {"intent": "diagnose", "lang": "he", "scheduler": "htcondor", "job_ids": ["8.0"]}


@pytest.mark.parametrize(("token", "sees"), [("alice", True), ("staff", True), ("bob", False), (None, False)])
async def test_only_the_owner_s_and_staff_s_tokens_fetch_a_job(tmp_path, token, sees):
    async with api(tmp_path) as client:
        status, answer = await post(client, {"text": "job 11.0"}, token)
    assert (status, "605 MB" in answer["text"]) == (200, sees)


async def test_each_refusal_is_json_with_its_own_code(tmp_path):
    async with api(tmp_path, max_text_kb=1, requests_per_minute=5) as client:
        replies = [await post(client, {"text": "11.0"}, "unknown")]
        for body in (
            {"text": 5},
            {"text": "11.0", "lang": "xx"},
            {"text": " "},
            {"text": "x" * 2000},
            {"text": "11.0"},
        ):
            replies.append(await post(client, body))
    assert [(status, reply["code"]) for status, reply in replies] == [
        (401, "bad_token"),
        (400, "bad_request"),
        (400, "bad_request"),
        (400, "bad_input"),
        (413, "too_large"),
        (429, "too_fast"),
    ]


async def test_the_description_and_an_entry_s_stable_link_are_served(tmp_path):
    async with api(tmp_path) as client:
        description = await (await client.get("/api/v1/openapi.json")).json()
        entry = await client.get("/kb/memory.limit-exceeded?lang=de")
        assert "Mehr Arbeitsspeicher verbraucht" in await entry.text()
        assert (await client.get("/kb/no.such-cause")).status == 404
    assert "post" in description["paths"]["/api/v1/answers"]
