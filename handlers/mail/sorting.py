"""Stores each mail as it comes, then reads them in batches: to a digest, to be answered, or passed on."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from email.message import Message as Headers

from msgspec import Struct
from msgspec.structs import replace
from prometheus_client import Counter

from bot.desk.desk import Desk
from bot.desk.notices.digests import INTAKE
from bot.desk.notices.events import without_secrets
from bot.desk.notices.service import Notices, Notification
from bot.desk.store import StoreError
from bot.intake import mime
from bot.model import Attachment, Job, Message
from bot.reply.redaction import masked
from handlers.mail.arrivals import Arrival, Kind, addressees, headers_of, is_address, kind_of
from handlers.mail.helpdesk import TicketCopies
from handlers.mail.letters import LOOP_HEADER
from handlers.mail.passing import Passer
from handlers.mail.questions import Questions
from handlers.mail.subjects import SUBJECTS, notifier

log = logging.getLogger(__name__)

MAILS = Counter("jobdoctor_mails", "Mails read, by their way in and their kind", ["way", "kind"])

_BATCH = 200
_LARGEST_IN_BATCH = 2**18
_LONGEST_ORIGINAL = 20_000
_IDLE_SECONDS = 0.2


class _Sorted(Struct, frozen=True):
    arrival: Arrival
    kind: Kind
    to: tuple[str, ...] = ()
    read: Notification | None = None


class Sorter:
    def __init__(self, desk: Desk, notices: Notices, questions: Questions, passer: Passer, own_address: str) -> None:
        self._desk, self._notices, self._questions, self._passer = desk, notices, questions, passer
        self._own_address, self._tickets = own_address, TicketCopies(desk)
        self._singly = desk.queue.task("mail.large", Arrival, lambda arrival: self._sort([arrival]))

    async def accept(self, arrival: Arrival) -> None:
        """Returns once the mail is stored."""
        if len(arrival.content) > _LARGEST_IN_BATCH:
            await self._singly.add(arrival, arrival.key)
        else:
            await self._desk.store.append(INTAKE, arrival)

    async def run(self) -> None:
        """In one process at a time. A batch that is cut short is sorted again, which repeats nothing."""
        while True:
            if batch := await self._desk.store.entries(INTAKE, Arrival, limit=_BATCH):
                await self._sort_batch(list(batch.values()))
                await self._desk.store.remove(INTAKE, *batch)
            if len(batch) < _BATCH:
                await asyncio.sleep(_IDLE_SECONDS)

    async def _sort_batch(self, arrivals: Sequence[Arrival]) -> None:
        try:
            await self._sort(arrivals)
        except StoreError:
            raise
        except Exception:
            # One bad mail must not stop all behind it. Alone, it is retried and then becomes a dead letter.
            log.exception("A batch of mails failed, so each is read by itself")
            for arrival in arrivals:
                await self._singly.add(arrival, arrival.key)

    async def _sort(self, arrivals: Sequence[Arrival]) -> None:
        proven: list[tuple[Arrival, Notification]] = []
        unproven: list[Notification] = []
        for mail in await self._desk.in_thread(lambda: list(map(self._read, arrivals))):
            arrival, vouched = mail.arrival, mail.arrival.way == "spool" or self._desk.settings.mail.trusted
            MAILS.labels(arrival.way, mail.kind).inc()
            if mail.kind == "personal":
                await self._questions.add(arrival)
            elif mail.kind == "ticket":
                await self._tickets.add(arrival)
            elif mail.kind == "notification" and not (mail.read or mail.to):
                await self._questions.helpdesk.hand_over(arrival)
            elif mail.kind == "notification":
                if mail.read and not (vouched and mail.to):
                    unproven.append(mail.read)
                for address in mail.to if vouched else ():
                    if mail.read and is_address(address):
                        proven.append((arrival, replace(mail.read, to=address)))
                    else:
                        await self._passer.pass_on(arrival, address)
        await self._notices.check(unproven)
        taken = await self._notices.take([notification for _, notification in proven]) if proven else []
        for (arrival, notification), is_taken in zip(proven, taken, strict=True):
            if not is_taken:
                await self._passer.pass_on(arrival, notification.to)

    def _read(self, arrival: Arrival) -> _Sorted:
        try:
            headers = headers_of(arrival.content)
            kind: Kind = (
                "ticket" if self._tickets.is_copy(arrival, headers) else kind_of(arrival, headers, self._own_address)
            )
            to = tuple(addressees(arrival, headers, self._own_address))
        except Exception:
            log.exception("A mail's headers cannot be read, so it is handled as a person's")
            return _Sorted(arrival, "personal")
        if kind == "automatic" and headers[LOOP_HEADER] == "passed":
            log.error("A mail that was passed on has come back. Let mails with %s: bypass the bot", LOOP_HEADER)
        if kind != "notification":
            return _Sorted(_keyed_by_content(arrival, headers), kind)
        read = self._notification(arrival)
        owner = self._desk.people.address(read.jobs[0].owner or "") if read else None
        return _Sorted(arrival, kind, to or ((owner,) if owner else ()), read)

    def _notification(self, arrival: Arrival) -> Notification | None:
        """None if it tells of no job. It is then passed on, so no fault here can cost a notification."""
        try:
            [mail, *_] = mime.parse_mails(arrival.content)
            body = next(mime.parts(mail))
            subject = body.subject or ""
            text = masked(f"Subject: {subject}\n\n{body.text}".strip()[:_LARGEST_IN_BATCH])
            file = Attachment(None, text.encode(errors="replace"))
            facts, _ = self._desk.assistant.read(Message(files=(file,), scheduler=notifier(subject)))
        except Exception as error:
            log.warning("A notification cannot be read: %r", error)
            return None
        job = _job_named_in(subject, facts.jobs)
        if job is None or (job.scheduler in SUBJECTS and not notifier(subject)):
            return None
        return Notification("", (without_secrets(job),), text[:_LONGEST_ORIGINAL], arrival.at)


def _job_named_in(subject: str, jobs: Sequence[Job]) -> Job | None:
    """A job's name or arguments can imitate another job's mail, so only the one in the subject counts."""
    jobs = [job for job in jobs if job.id and job.scheduler]
    named = [job for job in jobs if str(job.id) in subject]
    if not named and jobs and f"{jobs[0].array}_*" in subject:
        # An array's summary may come with the figures of just one task.
        return Job(jobs[0].scheduler, jobs[0].array, cluster=jobs[0].cluster, owner=jobs[0].owner)
    candidates = named or [job for job in jobs if job.state]
    return candidates[0] if len(candidates) == 1 else None


def _keyed_by_content(arrival: Arrival, headers: Headers) -> Arrival:
    """A mail server that missed our acknowledgement delivers the mail again, with one more `Received` line."""
    if "Message-ID" not in headers:
        return arrival
    identity = repr([str(headers[name]) for name in ("Message-ID", "From", "Subject")])
    return replace(arrival, key=hashlib.sha256(identity.encode()).hexdigest()[:32])
