"""Where a person's mail goes when the bot does not answer it."""

import logging
from typing import Protocol

from bot.desk.desk import Desk
from handlers.mail.arrivals import Arrival, is_address
from handlers.mail.passing import Passer

log = logging.getLogger(__name__)


class Helpdesk(Protocol):
    async def hand_over(self, arrival: Arrival) -> None:
        """Returns once the mail is stored. It may be called again with the same `arrival.key`."""


class HelpdeskByMail:
    """Redirects it, as it is, to `site.helpdesk` if that is an address, and else to the staff."""

    def __init__(self, desk: Desk, passer: Passer) -> None:
        site, self._passer = desk.settings.site, passer
        named = site.helpdesk if site.helpdesk and "@" in site.helpdesk and is_address(site.helpdesk) else None
        addresses = [named] if named else map(desk.people.address, site.staff)
        self.addresses = [address for address in addresses if address and address != desk.settings.mail.sender]

    async def hand_over(self, arrival: Arrival) -> None:
        if not self.addresses:
            log.warning("A mail for the helpdesk is dropped: set site.helpdesk to its address")
        for address in self.addresses:
            await self._passer.redirect(arrival, address)
