"""The homeserver's refusals in the desk's terms, and the few requests that matrix-nio lacks."""

import asyncio
import hashlib
import json
from typing import Any

from nio import AsyncClient, ErrorResponse, SyncResponse

from bot.desk.channels import TryLater, Undeliverable

Json = dict[str, Any]

_FINAL = (400, 403, 404, 413)


class Unauthorised(TryLater):
    """The token was revoked, or the request needs the password."""


class Client(AsyncClient):  # type: ignore[misc]
    async def create_matrix_response(
        self, response_class: Any, transport_response: Any, data: Any = None, save_to: Any = None
    ) -> Any:
        """Checking the state of thousands of rooms takes so long that on the event loop it would cost the lease."""
        if response_class is not SyncResponse:
            return await super().create_matrix_response(response_class, transport_response, data, save_to)
        response = await asyncio.to_thread(SyncResponse.from_dict, await self.parse_body(transport_response))
        response.transport_response = transport_response
        return response


def checked(response: Any) -> Any:
    """matrix-nio returns refusals as values."""
    if isinstance(response, ErrorResponse):
        status = response.transport_response.status if response.transport_response else 0
        body = {"errcode": response.status_code, "error": response.message, "retry_after_ms": response.retry_after_ms}
        raise refusal(status, body)
    return response


def refusal(status: int, body: Json) -> Exception:
    reason = f"the homeserver answered {status} {body.get('errcode') or ''} {body.get('error') or ''}".strip()
    if status == 401:
        return Unauthorised(reason)
    if status in _FINAL:
        return Undeliverable(reason)
    return TryLater(reason, (body.get("retry_after_ms") or 5000) / 1000 if status == 429 else None)


def authorisation(client: AsyncClient) -> dict[str, str]:
    return {"Authorization": f"Bearer {client.access_token}"}


async def post(client: AsyncClient, path: str, body: Json) -> Json:
    headers = authorisation(client) | {"Content-Type": "application/json"}
    async with await client.send("POST", f"/_matrix/client/v3/{path}", json.dumps(body), headers) as response:
        answer: Json = await response.json() if response.content_type == "application/json" else {}
        if not response.ok:
            raise refusal(response.status, answer)
        return answer


async def published_keys(client: AsyncClient, user: str) -> Json:
    """The user's `device_keys`, `master_keys` and `self_signing_keys`."""
    answer = await post(client, "keys/query", {"device_keys": {user: []}})
    if answer.get("failures"):
        raise TryLater(f"the homeserver of {user} cannot be reached")
    return {kind: answer.get(kind, {}).get(user, {}) for kind in ("device_keys", "master_keys", "self_signing_keys")}


def transaction(*parts: object) -> str:
    """The homeserver takes a repeated transaction for the same event."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
