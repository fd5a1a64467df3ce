"""Tells an answer that has something to say from one that only guesses at a question."""

from bot.model import Answer


def only_guesses(answer: Answer) -> bool:
    """True if it declines, or offers choices with no job or output behind them."""
    if answer.query.intent == "other":
        return True
    sources = [finding.source for finding in answer.findings]
    grounded = any(source.sure or source.probe or source.evidence for source in sources)
    return bool(sources) and not grounded and not answer.query.job_ids and answer.query.intent != "lookup"
