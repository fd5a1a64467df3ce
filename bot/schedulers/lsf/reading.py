"""Runs LSF's readers over each document, the strictest formats first."""

import re
from collections.abc import Sequence

from bot.model import Document, Job, Machine
from bot.schedulers.contract import Reading
from bot.schedulers.lsf.listings import take_hosts, take_listings
from bot.schedulers.lsf.records import joined, take_records
from bot.schedulers.lsf.reports import SUBJECT, take_reports
from bot.schedulers.lsf.submission import take_replies, take_script
from bot.schedulers.process_trees import take_escape, with_escape
from bot.schedulers.sheet import Sheet

_CUT_EVENT = re.compile(r"^\w{3} \w{3} [ \d]\d [\d: ]{5,14}: .*+(?:\n[ ]{20,}+.*+)++", re.MULTILINE)


def read(documents: Sequence[Document]) -> Reading:
    sheets = [Sheet(document) for document in documents]
    ids = {subject[1] for sheet in sheets for subject in SUBJECT.finditer(sheet.text)}
    only_id = ids.pop() if len(ids) == 1 else None
    jobs: list[Job] = []
    machines: list[Machine] = []
    escape = take_escape(sheets, "sbatchd")
    for sheet in sheets:
        jobs += take_records(sheet)
        # What is left of a long listing whose first lines were not pasted.
        sheet.text = _CUT_EVENT.sub(lambda event: joined(event[0]), sheet.text)
        jobs += take_reports(sheet, only_id) + take_script(sheet) + take_replies(sheet) + take_listings(sheet)
        machines += take_hosts(sheet)
    return Reading(tuple(with_escape(jobs, escape)), tuple(sheet.rest() for sheet in sheets), tuple(machines))
