"""What one place says of a job, in Grid Engine's terms.

No single place explains a job: the mail has the usage, the script the limits, and `qhost` the machines.
So the places are joined first, and interpreted afterwards.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from msgspec import Struct
from msgspec.structs import asdict, replace

from bot.model import Job, Origin
from bot.schedulers.merging import merge


class Record(Struct, frozen=True):
    job: Job
    requests: dict[str, str] | None = None
    """The `-l` list, per slot."""
    requests_proven: bool = False
    """They are the scheduler's own account, not a script that may have changed since."""
    slots: int | None = None
    parallel_environment: str | None = None
    submitted_held: bool = False
    letters: str | None = None
    """The state as `qstat` abbreviates it."""
    waiting_tasks: str | None = None
    hold_by_staff: bool | None = None
    predecessors: tuple[str, ...] = ()
    scheduling: tuple[str, ...] = ()
    failure: str | None = None
    """The stage that failed, as `qacct` or a mail words it."""
    error: str | None = None
    """The node's own line about the failure."""
    killed_by: str | None = None
    denials: tuple[str, ...] = ()
    """Replies that there is no such job."""
    only_listed: bool = False
    """One row among others, which the asker may not mean."""


# These describe a state, and lapse when the job leaves it.
_OF_THE_STATE = ("failure", "error", "killed_by", "letters", "scheduling")
_QUEUED = ("waiting", "held")


def joined(records: Sequence[Record]) -> list[Record]:
    """One record for each id. What is said of a whole array, or of no job by name, goes to those that it fits."""
    by_id: dict[str | None, list[Record]] = defaultdict(list)
    for record in records:
        by_id[record.job.id].append(record)
    nameless = by_id.pop(None, [])
    arrays = {pieces[0].job.array for pieces in by_id.values() if pieces[0].job.task}
    shared = {array: [_shared_part(piece) for piece in by_id.get(array, [])[-9:]] for array in arrays}
    whole = [
        _join(shared.get(pieces[0].job.array, []) + pieces)
        for job_id, pieces in by_id.items()
        if job_id not in arrays or any(piece.waiting_tasks for piece in pieces)
    ]
    detailed = [place for place, record in enumerate(whole) if not record.only_listed] or range(len(whole))
    apart: dict[object, Record] = {}
    # `qacct | grep maxvmem` leaves a line for each run.
    several_runs = not whole and sum(bool(piece.job.used.virtual_memory) for piece in nameless) > 2
    for place, piece in enumerate(nameless):
        if several_runs and piece.job.used.virtual_memory:
            apart[place] = piece
        elif len(detailed) == 1 and _could_be_same(whole[detailed[0]].job, piece.job):
            whole[detailed[0]] = _join([piece, whole[detailed[0]]])
        else:
            key = (piece.job.state, piece.job.exit_status, piece.job.signal)
            apart[key] = _join([apart[key], piece]) if key in apart else piece
    return whole + list(apart.values())


def with_script(record: Record, script: Record) -> Record:
    both = _join([script, record])
    return replace(both, only_listed=record.only_listed)


def _shared_part(record: Record) -> Record:
    job = replace(record.job, id=None, origin=Origin.SCRIPT, state=None, reasons=())
    return replace(record, job=job, letters=None, waiting_tasks=None, failure=None, error=None, denials=())


def _could_be_same(job: Job, fragment: Job) -> bool:
    states = {job.state, fragment.state} - {None}
    statuses = {job.exit_status, fragment.exit_status} - {None}
    return (len(states) < 2 or states <= set(_QUEUED)) and len(statuses) < 2


def _join(pieces: list[Record]) -> Record:
    if len(pieces) == 1:
        return pieces[0]
    pieces = sorted(pieces, key=lambda piece: piece.job.origin)
    job = reduce(merge, (piece.job for piece in pieces))
    known = {}
    for piece in pieces:
        current = piece.job.state in (None, job.state) or {piece.job.state, job.state} <= set(_QUEUED)
        for name, value in asdict(piece).items():
            if value not in (None, ()) and (current or name not in _OF_THE_STATE):
                known[name] = value
    # A mail cuts the node's line short.
    errors = [piece.error for piece in pieces if piece.error and piece.error.startswith(known.get("error", "\0"))]
    return replace(
        Record(**known),
        job=job,
        error=max(errors, key=len, default=None),
        requests_proven=any(piece.requests_proven for piece in pieces),
        submitted_held=any(piece.submitted_held for piece in pieces),
        denials=tuple(dict.fromkeys(denial for piece in pieces for denial in piece.denials))[:9],
        only_listed=all(piece.only_listed for piece in pieces),
    )
