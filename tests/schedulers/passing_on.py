"""A scheduler's text as people pass it on, for the tests of PBS, LSF and LoadLeveler."""

import html
import textwrap

from hypothesis import strategies

from bot import Message
from tests.support import DATA, offline_assistant


def rewrapped(text, width=72):
    return "\n".join(
        piece
        for line in text.split("\n")
        for piece in textwrap.wrap(
            line, width, expand_tabs=False, replace_whitespace=False, break_long_words=False, break_on_hyphens=False
        )
        or [""]
    )


def quoted(text):
    return "\n".join(f"> {line}" for line in text.split("\n"))


def as_html(text):
    body = html.escape(text).replace("\t", "&nbsp;" * 4).replace("  ", "&nbsp;&nbsp;").replace("\n", "<br>")
    return f"<html><body><div>{body}</div></body></html>"


FORMS = {
    "plain": str,
    "quoted": lambda text: "Can you look at this?\n\n" + quoted(text),
    "rewrapped": rewrapped,
    "narrow": lambda text: quoted(rewrapped(text, 60)),
    "html": as_html,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "trimmed": lambda text: "\n".join(line.rstrip() for line in text.split("\n")),
}


def sample(name):
    return (DATA / "mails" / name).read_text("utf-8")


def verdict(text):
    """The scheduler, and the first finding's cause and confidence."""
    facts = facts_in(text)
    first = offline_assistant().diagnoser.diagnose(facts)[0]
    return facts.scheduler, first.cause, first.confidence


def ids_in(text):
    return tuple(job.id for job in facts_in(text).jobs)


def assert_survives(text, scheduler):
    facts = facts_in(text, scheduler)
    assistant = offline_assistant()
    assert assistant.write(facts, assistant.diagnoser.diagnose(facts), "en").blocks


def facts_in(text, scheduler=None):
    return offline_assistant().read(Message(text, scheduler=scheduler))[0]


def job_in(text, scheduler=None):
    (job,) = facts_in(text, scheduler).jobs
    return job


@strategies.composite
def mangled(draw, texts):
    """Pieces of the texts, cut anywhere and joined with noise."""
    noise = strategies.text('0123456789-.:=<>[]"\\ \t\n²٣x', max_size=12)
    pieces = []
    for text in draw(strategies.lists(strategies.sampled_from(texts), min_size=1, max_size=3)):
        start, end = sorted(draw(strategies.integers(0, len(text))) for _ in range(2))
        pieces += [text[:start], draw(noise), text[draw(strategies.sampled_from((start, end))) :]]
    return "x\n" + "".join(pieces)
