"""What Slack documents about an outgoing message."""

import json
import re

_NOTIFYING = re.compile(r"<[!@#]")
_LINK = re.compile(r"<(https?://[^<>|\s]+)>")
_BARE_MARK = re.compile(r"[<>]|&(?!amp;|lt;|gt;)")


def refusal(message):
    """Slack's error for this message, if any."""
    blocks = message.get("blocks") or []
    if not (blocks or message.get("text")):
        return "no_text"
    if len(message.get("text", "")) > 40_000:
        return "msg_too_long"
    if len(blocks) > 50 or not all(map(_valid, blocks)):
        return "invalid_blocks"
    if len(json.dumps(blocks, ensure_ascii=False)) > 13_000:
        return "msg_blocks_too_long"
    return None


def is_inert(message):
    """Nothing in it would notify anybody, or become a link with a label of its own."""
    texts = [{"text": message["text"], "verbatim": True}, *_mrkdwn(message)]
    texts = [text | {"text": _LINK.sub("", text["text"])} for text in texts]
    return all(
        text.get("verbatim") and not _NOTIFYING.search(text["text"]) and not _BARE_MARK.search(text["text"])
        for text in texts
    )


def links(message):
    return [url for text in _mrkdwn(message) for url in _LINK.findall(text["text"])]


def shown(message):
    """The text of the blocks, as a reader sees it."""
    texts = (text["text"] for text in _mrkdwn(message))
    return "\n".join(texts).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def buttons(message):
    rows = (block["elements"] for block in message["blocks"] if block["type"] == "actions")
    return [button for row in rows for button in row]


def _mrkdwn(message):
    for block in message.get("blocks") or []:
        for text in (block.get("text"), *block.get("elements", ())):
            if text and text["type"] == "mrkdwn":
                yield text


def _valid(block):
    elements = block.get("elements", [])
    match block["type"]:
        case "section":
            return _fits(block["text"]["text"], 3000)
        case "context":
            return 1 <= len(elements) <= 10 and all(_fits(text["text"], 3000) for text in elements)
        case "actions":
            distinct = len({button["action_id"] for button in elements})
            return 1 <= len(elements) == distinct <= 25 and all(map(_valid_button, elements))
        case "rich_text":
            return all(text["text"] for part in elements for text in part["elements"])
    return False


def _valid_button(button):
    label = button["text"]
    sizes = ((label["text"], 75), (button["value"], 2000), (button["action_id"], 255))
    return label["type"] == "plain_text" and all(_fits(text, limit) for text, limit in sizes)


def _fits(text, limit):
    return 1 <= len(text) <= limit
