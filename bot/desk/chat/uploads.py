"""Fetches the files that came with a message, within the limits. They are read once, and never stored."""

from bot.desk.channels import Undeliverable
from bot.desk.chat.turn import Turn
from bot.model import Attachment, InputError

MOST_UPLOADS = 10


async def download(turn: Turn) -> tuple[Attachment, ...]:
    uploads, megabytes = turn.event.uploads, turn.desk.settings.desk.max_upload_mb
    if len(uploads) > MOST_UPLOADS:
        raise InputError("too_many_parts", count=MOST_UPLOADS)
    room, files = megabytes * 2**20, []
    if sum(max(0, upload.size) for upload in uploads) > room:
        raise InputError("too_large", count=megabytes)
    for upload in uploads:
        try:
            content = await turn.desk.chats[turn.event.person.channel].download(upload)
        except Undeliverable as error:
            raise InputError("unreadable", path=upload.name, reason=str(error)) from error
        # The size that a client states can be wrong.
        if (room := room - len(content)) < 0:
            raise InputError("too_large", count=megabytes)
        files.append(Attachment(upload.name, content))
    return tuple(files)
