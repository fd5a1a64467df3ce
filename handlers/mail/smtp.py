"""Hands mails to the site's mail server."""

import ssl
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

import aiosmtplib

from bot.desk.channels import TryLater, Undeliverable

_PORTS = {"smtp": 25, "smtps": 465, "smtp+starttls": 587}
_TIMEOUT = 30


class Relay:
    def __init__(self, url: str, ca_bundle: Path | None) -> None:
        self._url, self._ca_bundle = urlsplit(url), ca_bundle
        self._port = self._url.port or _PORTS[self._url.scheme]
        self.place = f"{self._url.hostname}:{self._port}"

    async def send(self, sender: str, recipient: str, content: bytes) -> None:
        try:
            async with self._client() as client:
                await client.sendmail(sender, [recipient], content)
        except aiosmtplib.SMTPRecipientsRefused as error:
            raise _refusal(error.recipients[0]) from error
        except aiosmtplib.SMTPDataError as error:
            raise _refusal(error) from error
        except (aiosmtplib.SMTPException, OSError) as error:
            # A refused login or sender is the site's to mend, and the mail should still be there by then.
            raise TryLater(f"SMTP at {self.place}: {error}") from error
        except ValueError as error:
            raise Undeliverable(f"not an address: {error}") from error

    async def check(self) -> tuple[bool, str]:
        try:
            async with self._client() as client:
                await client.noop()
        except (aiosmtplib.SMTPException, OSError) as error:
            return False, f"SMTP at {self.place} fails ({error}). Check mail.smtp_url and mail.ca_bundle."
        return True, f"SMTP at {self.place} answers."

    def _client(self) -> aiosmtplib.SMTP:
        url = self._url
        # A password never travels in the clear.
        start_tls = url.scheme == "smtp+starttls" or (url.scheme == "smtp" and url.password is not None)
        return aiosmtplib.SMTP(
            hostname=url.hostname,
            port=self._port,
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            use_tls=url.scheme == "smtps",
            start_tls=start_tls,
            tls_context=self._tls if start_tls or url.scheme == "smtps" else None,
            timeout=_TIMEOUT,
        )

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self._ca_bundle)


def _refusal(error: aiosmtplib.SMTPResponseException) -> Exception:
    return (Undeliverable if error.code >= 500 else TryLater)(f"SMTP: {error.code} {error.message}")
