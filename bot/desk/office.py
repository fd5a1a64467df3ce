"""The back office: the records and services that conversations and channels share."""

from dataclasses import dataclass

from bot.assistant import STRANGER, Assistant
from bot.desk.attempts import DEAD_LETTERS, Lane
from bot.desk.channels import ChatOutlet
from bot.desk.escalation import Escalation
from bot.desk.fixes.offers import Offers
from bot.desk.fixes.trail import Trail
from bot.desk.incidents.board import Incidents
from bot.desk.leases import Leases
from bot.desk.memory import Memory
from bot.desk.outbox import Outbox
from bot.desk.people import People
from bot.desk.queue import Queue
from bot.desk.statistics import Statistics
from bot.desk.store import DAY
from bot.desk.threads import Threads
from bot.desk.watches import Watches
from bot.fixing.fixer import Fixer
from bot.model import Answer, Asker, Detail, Message


@dataclass(frozen=True)
class Fixes:
    fixer: Fixer
    offers: Offers
    trail: Trail


class Office:
    """Each part is handed the parts that it needs, and none knows the whole."""

    def __init__(self, assistant: Assistant, queue: Queue) -> None:
        self.assistant, self.settings = assistant, assistant.settings
        self.retention = self.settings.desk.retention_days * DAY
        """Seconds. Nothing about a job or a question may be stored for longer."""
        self.chats: dict[str, ChatOutlet] = {}
        """By `Person.channel`."""
        self.queue, self.store = queue, queue.store
        self._threads = Threads()
        self.in_thread = self._threads.run
        self.leases = Leases(self.store, self.settings.redis.lease)
        self.people = People(self.store, self.leases, self.settings, self.chats)
        self.watches = Watches(self.store, self.leases)
        self.memory = Memory(self.store, self.retention)
        self.outbox = Outbox(queue, self.people, self.memory, self.chats)
        self.statistics = Statistics(self.store, self.retention)
        self.escalation = Escalation(self.settings, self.chats, self.outbox)
        self.incidents = Incidents(assistant, self.store, self.leases, self._threads, self.retention)
        fixer = Fixer(assistant)
        offers = Offers(assistant, fixer, self.people, self.memory, self.incidents, self._threads)
        self.fixes = Fixes(fixer, offers, Trail(self.store, self.statistics, self.retention))

    async def answer(
        self,
        message: Message,
        asker: Asker = STRANGER,
        *,
        offline: bool = False,
        detail: Detail = "full",
        lane: Lane = "mail",
    ) -> Answer:
        """`Assistant.answer`, in a thread, led by what is known to be wrong with the cluster."""
        plain = await self.in_thread(
            lambda: self.assistant.answer(message, asker, offline=offline, detail=detail), lane
        )
        return await self.incidents.lead(plain, message.text, detail, lane)

    async def tidy(self) -> None:
        """Drops what is past its retention and has no time to live of its own."""
        await self.store.trim(DEAD_LETTERS, self.retention)
        await self.statistics.trim()
        await self.fixes.trail.trim()
        await self.incidents.trim()
        await self.watches.trim(self.retention)

    def close(self) -> None:
        self._threads.close()
