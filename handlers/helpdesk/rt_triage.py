"""Finds new tickets in Request Tracker and triages them, and opens tickets for `human`."""

import asyncio
import hashlib
import logging
import re
from typing import Any

from bot.desk.attempts import Postpone
from bot.desk.channels import Letter, TryLater, Undeliverable
from bot.desk.desk import Desk
from bot.desk.store import DAY
from bot.desk.triage.examining import examine, within_reply_limit
from bot.desk.triage.note import NoteWriter
from bot.desk.triage.tickets import NOTE_MARK, Ticket
from bot.model import Attachment
from bot.reply.plain import as_text, blocks_as_text
from handlers.helpdesk.rt import Part, RequestTracker, quoted

log = logging.getLogger(__name__)

REPLY_MARK = "[jobdoctor reply]"
_AUTOMATIC = re.compile(
    r"^(?:Auto-Submitted: *auto|Precedence: *(?:bulk|list|junk)|List-Id:|X-RT-Loop-Prevention:|X-Jobdoctor:)",
    re.IGNORECASE | re.MULTILINE,
)


class RtTriage:
    def __init__(self, desk: Desk, rt: RequestTracker) -> None:
        self._desk, self._rt, self._settings = desk, rt, desk.settings.helpdesk
        self._writer, self._turns = NoteWriter(desk.assistant), asyncio.Semaphore(4)
        self._tickets = desk.queue.task("triage.rt", int, self._attend)
        self._openings = desk.queue.task("triage.rt-open", Letter, self._open, "chat")

    async def watch(self) -> None:
        while True:
            try:
                await self.look()
            except (TryLater, Undeliverable) as error:
                log.warning("Cannot look for new tickets: %s", error)
            await asyncio.sleep(self._settings.interval)

    async def look(self) -> None:
        queues, days = (
            " OR ".join(f"Queue = {quoted(name)}" for name in self._settings.queues),
            self._settings.max_age_days,
        )
        async for number in self._rt.search(f"Status = 'new' AND Created > '{days} days ago' AND ({queues})"):
            if not await self._desk.store.exists(seen := f"triage:rt:{number}"):
                await self._tickets.add(number, str(number))
                await self._desk.store.put(seen, True, (days + 1) * DAY)

    async def open_ticket(self, letter: Letter) -> None:
        """Returns once the request is stored. Its `Reply-To` becomes the requester."""
        await self._openings.add(letter, letter.key)

    async def check(self) -> list[tuple[bool, str]]:
        results = []
        try:
            version = (await self._rt.call("GET", "rt"))["Version"]
            queues = await self._rt.call("GET", "queues/all", fields="Name", per_page=100)
        except (TryLater, Undeliverable) as error:
            return [(False, f"{error}. Check helpdesk.rt_url and helpdesk.rt_token.")]
        results.append((True, f"Request Tracker {version} accepts the token."))
        visible = {str(item.get("Name")).lower() for item in queues["items"]}
        for name in dict.fromkeys([*self._settings.queues, *(rule.queue for rule in self._settings.rules)]):
            if name and name.lower() not in visible:
                results.append((False, f"RT shows no queue {name}. Check its name, and grant SeeQueue on it."))
        return results

    async def _attend(self, number: int) -> None:
        if await self._desk.outbox.paused():
            raise Postpone(10)
        async with self._turns, self._desk.leases.lock(f"triage:rt:{number}"):
            await self._triage(number)

    async def _triage(self, number: int) -> None:
        # RT itself says what was done, so neither a crash nor a lost store repeats it.
        parts = await self._rt.parts(number)
        if any(NOTE_MARK.encode() in part.content for part in parts):
            return
        people = {f"fields[{role}]": "EmailAddress" for role in ("Requestor", "Cc")}
        record = await self._rt.call("GET", f"ticket/{number}", **people)
        ticket = _ticket(record, parts)
        verdict = await examine(self._desk, ticket)
        replied, untouched = any(REPLY_MARK.encode() in part.content for part in parts), record["Status"] == "new"
        refused = await self._rt.edit(number, verdict.routing, self._settings.category_field) if untouched else []
        due = verdict.may_reply and untouched and not replied
        if due and verdict.draft and await within_reply_limit(self._desk, ticket):
            try:
                await self._rt.write(number, "correspond", f"{as_text(verdict.draft)}\n\n{REPLY_MARK}")
                replied = True
            except Undeliverable:
                refused.append("ReplyToTicket")
        if refused:
            log.warning("RT refused on ticket %d: %s", number, ", ".join(refused))
        note = self._writer.note("", verdict, replied=replied, refused=refused)
        await self._rt.write(number, "comment", blocks_as_text(note.blocks, note.right_to_left))

    async def _open(self, letter: Letter) -> None:
        # RT cannot be told that a request is a repeat, so the subject carries a reference to look for.
        reference = hashlib.sha256(letter.key.encode()).hexdigest()[:12]
        if [number async for number in self._rt.search(f"Subject LIKE {quoted(reference)}")]:
            return
        report = blocks_as_text(letter.reply.blocks, letter.reply.right_to_left)
        ticket = {
            "Queue": self._settings.queues[0],
            "Subject": f"{letter.subject[:150]} ({reference})",
            "Content": f"{NOTE_MARK}\n\n{report}",
            "ContentType": "text/plain",
        }
        requester = {"Requestor": letter.headers["Reply-To"]} if "Reply-To" in letter.headers else {}
        await self._rt.call("POST", "ticket", ticket | requester)


def _ticket(record: dict[str, Any], parts: list[Part]) -> Ticket:
    opening = [part for part in parts if part.transaction == parts[0].transaction]
    bodies = [part for part in opening if not part.name and part.kind.startswith("text/") and part.content]
    plain = [part for part in bodies if part.kind == "text/plain"]
    files = [part for part in opening if part.content and (part.name or part.kind == "message/rfc822")]
    attached = [Attachment(part.name, part.content) for part in files if part.kind.startswith(("text/", "message/"))]
    attached += [
        Attachment(p.name, p.content) for p in files if p.kind.startswith("application/") and b"\0" not in p.content
    ]
    attached += [] if plain else [Attachment("message.html", part.content) for part in bodies]
    subject, text = record.get("Subject") or "", "\n\n".join(part.content.decode(errors="replace") for part in plain)
    return Ticket(
        f"#{record['id']}",
        subject,
        f"Subject: {subject}\n\n{text}" if attached else text,
        tuple(attached),
        # A group, or a user whose address is hidden, is a reader too.
        tuple(str(each.get("EmailAddress") or each["id"]) for each in (*record["Requestor"], *record["Cc"])),
        automatic=any(_AUTOMATIC.search(part.headers) for part in opening[:1]),
    )
