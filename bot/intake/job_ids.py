"""Finds the jobs that a person names, and leaves versions, sizes and counts alone."""

import re
from collections.abc import Iterable

from knowledge.schema import Language

_NUMBER = r"[0-9]{1,12}"
_HOST = r"[a-z][a-z0-9-]{0,62}(?:\.[a-z][a-z0-9-]{0,62}){0,6}"
# Every scheduler's form: 11.0, 518, 2720300_12, 421004[17].head.example.org, ll01.example.org.20688.1
_ID = rf"(?:{_HOST}\.{_NUMBER}(?:\.{_NUMBER})?|{_NUMBER}(?:[._]{_NUMBER}|(?:\[[0-9]{{0,9}}\])?(?:\.{_HOST})?))"
_CANDIDATE = re.compile(rf"(?<![A-Za-z0-9_./:=$+@~\[])(?<![A-Za-z0-9][-,]){_ID}(?![A-Za-z0-9_/%+]|[.:,-][0-9A-Za-z])")
_LONG_FORM = re.compile(
    rf"[1-9]\d{{4,8}}(?<!000)|\d{{3,}}(?:_\d+|\[\d*\].*)|\d{{4,}}\.(?:\d{{1,4}}|{_HOST})|{_HOST}\.\d{{3,}}\.\d+"
)
_FILE_SUFFIX = re.compile(r"\.(out|err|log|txt|sh|sub|csv|tif|png|dat|gz|py|h5|root|o\d*|e\d*|so(\.\d+)*)$")
_COMMAND = r"condor_[a-z_]+|s(?:acct|cancel|queue|eff|control \w+(?: job)?)|q(?:stat|acct|del|alter|rls|hold)|b(?:jobs|kill|hist|acct)|ll\w+"
_IN_OUTPUT = re.compile(
    r"(?:\w\.[oe]|\bslurm-|/job_scripts/|/spool/\S{0,40}/job|\b(?:job(?: ?id)?|ClusterId)[ =<]{1,3})"
    r"([0-9]{3,9}(?:_[0-9]{1,9})?)(?!\w|\.[0-9]{1,9}\.)",
    re.IGNORECASE,
)
_SIZE_UNIT = r"[kmgt]i?b?|[kmg]bytes|[кмгт]б?|ghz|x|gpus?|cpus?"
_POSTCODE = re.compile(r"(?:(?<![^\n])|(?<=, ))[0-9]{5,7} [A-ZÄÖÜ][a-zäöüß]{2,30}$", re.MULTILINE)
_NEAR = 60
_OUTPUT_READ = 20_000
MAX_IDS = 50


def unpadded(job_id: str) -> str:
    return re.sub(r"(?<![^._\[])0+(?=\d)", "", job_id)


def is_job_id(text: str) -> bool:
    return re.fullmatch(_ID, text) is not None


def id_in_output(text: str) -> tuple[str, ...]:
    """The job that an error line or an output file's name gives away, if there is just one."""
    found = {unpadded(job_id) for job_id in _IN_OUTPUT.findall(text[-_OUTPUT_READ:])}
    return tuple(found) if len(found) == 1 else ()


class JobIdFinder:
    def __init__(self, languages: Iterable[Language]) -> None:
        languages = list(languages)

        def any_of(field: str) -> str:
            return "|".join(pattern for language in languages for pattern in getattr(language, field))

        def compiled(pattern: str) -> re.Pattern[str]:
            return re.compile(pattern, re.IGNORECASE)

        self._after_job_word = compiled(
            rf"(?:(?<!\w)(?:{any_of('job_words')})|(?:{_COMMAND})(?: +-[\w:-]+)*)[ \n#№:=.(<*'\"`-]{{0,4}}$"
        )
        self._after_other_number = compiled(rf"(?<!\w)(?:{any_of('number_words')})[ :=-]{{0,3}}$")
        self._unit = compiled(rf"[ -]?(?:{_SIZE_UNIT}|{any_of('unit_words')})(?!\w)")
        self._trouble = compiled(rf"(?:\W+\w+){{0,2}}\W+(?:{any_of('trouble_words')})")
        self._joiner = compiled(rf"[ ,;&]+(?:(?:{any_of('list_words')})[ -]?)?")

    def find(self, prose: str) -> tuple[str, ...]:
        found: dict[str, None] = {}
        previous: re.Match[str] | None = None
        for candidate in _CANDIDATE.finditer(prose):
            if self._names_a_job(prose, candidate, previous):
                found[unpadded(candidate[0])] = None
                previous = candidate
        return tuple(found)[:MAX_IDS]

    def _names_a_job(self, prose: str, candidate: re.Match[str], previous: re.Match[str] | None) -> bool:
        text, start, end = candidate[0], candidate.start(), candidate.end()
        before, after = prose[max(0, start - _NEAR) : start], prose[end : end + _NEAR]
        if _FILE_SUFFIX.search(text) or self._unit.match(after):
            return False
        if self._after_job_word.search(before) or prose.strip(" ?\n") == text:
            return True
        if previous and self._joiner.fullmatch(prose, previous.end(), start):
            return _shape(text) == _shape(previous[0]) and abs(len(text) - len(previous[0])) <= 2
        if self._after_other_number.search(before) or _is_setting(text) or _POSTCODE.match(prose, start):
            return False
        could_be_one = re.fullmatch(r"\d+\.\d+|\d{4,}", text) and not re.search(r"[A-Z]\w* $", before[1:])
        return bool(_LONG_FORM.fullmatch(text) or (could_be_one and self._trouble.match(after)))


def _is_setting(text: str) -> bool:
    """Limits and sizes are round in binary or in hours; one id in a few hundred is."""
    return (text.isdigit() and any(int(text) % step == 0 for step in (512, 1800, 500))) or text in ("32767", "65535")


def _shape(job_id: str) -> str:
    return re.sub(r"\d+", "0", job_id)
