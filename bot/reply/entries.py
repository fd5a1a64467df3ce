"""One entry in full, for someone who browses and has no job in mind."""

from bot.model import Answer, Block, Finding, Query
from bot.reply.sections import SectionWriter
from knowledge.schema import Scheduler
from knowledge.text import Span
from knowledge.writer import Writer


def whole_entry(cause: str, writer: Writer, lang: str, scheduler: Scheduler | None) -> Answer:
    """With no scheduler, each one's own steps follow the general ones."""
    library, query = writer.library, Query("howto", lang, scheduler)
    words = SectionWriter(writer, query, "full")
    section = words.section(Finding(cause, "likely"))
    entry = section.entry
    blocks = [Block("headline", entry.title, cause=cause), Block("paragraph", entry.explanation)]
    blocks += [Block("step", s.text, s.command, number, s.kind, cause) for number, s in enumerate(entry.steps, 1)]
    for other in () if scheduler else library.cause(cause).schedulers:
        steps = [step for step in words.entry(section.finding, other).steps if step not in entry.steps]
        blocks += [Block("headline", (Span(library.schedulers[other].name, "value"),))] if steps else []
        blocks += [Block("step", s.text, s.command, number, s.kind, cause) for number, s in enumerate(steps, 1)]
    if entry.staff:
        blocks.append(Block("note", entry.staff))
    if entry.lang != lang:
        blocks.append(Block("note", words.say("answer.untranslated", language=library.language(entry.lang).name)))
    return Answer(query, (section.summary(),), tuple(blocks), library.language(lang).right_to_left)
