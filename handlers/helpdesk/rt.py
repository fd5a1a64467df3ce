"""Request Tracker 5's REST2 interface, as a user with few rights sees it."""

import base64
import re
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from msgspec import Struct

from bot.desk.channels import TryLater, Undeliverable
from bot.desk.triage.tickets import Routing

PAGE = 100
_EMPTY_PAGES = 3
_TIMEOUT = aiohttp.ClientTimeout(total=60)


class Part(Struct, frozen=True):
    transaction: int
    name: str | None
    kind: str
    headers: str
    content: bytes


def quoted(text: str) -> str:
    """As a string in TicketSQL."""
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


class RequestTracker:
    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/").removesuffix("/REST/2.0") + "/REST/2.0/"
        self._headers = {"Authorization": f"token {token}"}

    async def call(self, method: str, path: str, body: object = None, **query: str | int) -> Any:
        try:
            async with aiohttp.request(
                method,
                self._url + path,
                json=body,
                params=query,
                headers=self._headers,
                timeout=_TIMEOUT,
                allow_redirects=False,
            ) as response:
                if response.status in (400, 403, 404):
                    raise Undeliverable(f"RT answers {response.status} to {method} {path}")
                if response.status >= 300:
                    raise TryLater(f"RT answers {response.status} to {method} {path}")
                return await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise TryLater(f"RT does not answer: {type(error).__name__}") from error

    async def search(self, query: str) -> AsyncIterator[int]:
        """Pages by id, since tickets leave the result while it is read."""
        last = 0
        while True:
            found = await self.call("GET", "tickets", query=f"({query}) AND id > {last}", orderby="id", per_page=PAGE)
            if not found["items"]:
                return
            for item in found["items"]:
                yield (last := int(item["id"]))

    async def parts(self, ticket: int) -> list[Part]:
        """Of all messages, oldest first. RT names no last page, and hidden records can leave earlier ones empty."""
        ids: set[int] = set()
        page = last_filled = 0
        while (page := page + 1) <= last_filled + _EMPTY_PAGES:
            listed = await self.call("GET", f"ticket/{ticket}/attachments", page=page, per_page=PAGE)
            if new := {int(item["id"]) for item in listed["items"]} - ids:
                ids, last_filled = ids | new, page
        return [_part(await self.call("GET", f"attachment/{number}")) for number in sorted(ids)]

    async def write(self, ticket: int, action: str, text: str) -> None:
        """`action` is `comment`, for staff only, or `correspond`, which mails the requester."""
        await self.call("POST", f"ticket/{ticket}/{action}", {"Content": text, "ContentType": "text/plain"})

    async def edit(self, ticket: int, routing: Routing, category_field: str | None) -> list[str]:
        """Returns the fields that RT refused. It answers 200 either way, so only reading back tells."""
        wanted = {"Priority": routing.priority, "Queue": routing.queue}
        changes: dict[str, Any] = {name: value for name, value in wanted.items() if value is not None}
        if category_field and routing.category:
            changes["CustomFields"] = {category_field: routing.category}
        if not changes:
            return []
        try:
            await self.call("PUT", f"ticket/{ticket}", changes)
        except Undeliverable:
            return [category_field or name if name == "CustomFields" else name for name in changes]
        now = await self.call("GET", f"ticket/{ticket}", **{"fields[Queue]": "Name"})
        stored = {"Priority": now["Priority"], "Queue": now["Queue"].get("Name")}
        refused = [
            name for name in stored if name in changes and str(stored[name]).lower() != str(changes[name]).lower()
        ]
        values = {field.get("name"): field["values"] for field in now.get("CustomFields", ())}
        if category_field and routing.category and routing.category not in values.get(category_field, ()):
            refused.append(category_field)
        return refused


def _part(record: dict[str, Any]) -> Part:
    return Part(
        int(record["TransactionId"]["id"]),
        record.get("Filename") or None,
        record.get("ContentType") or "",
        record.get("Headers") or "",
        base64.b64decode(record.get("Content") or ""),
    )
