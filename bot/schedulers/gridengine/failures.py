"""Why a job could not be started, from the stage that failed and the node's own line."""

import re

from bot.model import Reason
from knowledge.schema import Confidence

Meaning = tuple[str, str, str | None, Confidence]

# A mail cuts the line at 100 characters, so a path counts only if its end is there.
_OUTPUT = r"""can't (?:open (?:output )?file|stat\(\)) (?:"(?P<path>[^"]++)"|(?P<bare>/[^\s:]++):)?"""
_ERRORS: tuple[Meaning, ...] = (
    (r"No space left|quota exceeded", "disk.full", None, "likely"),
    (r"Stale (?:NFS )?file handle|Input/output error|Transport endpoint", "disk.unavailable", None, "likely"),
    (r'''can't open (?:input file "(?P<path>[^"]++)"|"?(?P<bare>[^\s"]++)"? as (?:dummy )?input)|as stdin_path''', "file.input-missing", None, "likely"),
    (rf"{_OUTPUT}[^/]{{0,40}}?(?<=: )No s", "file.output-unwritable", "missing_directory", "certain"),
    (rf"{_OUTPUT}[^/]{{0,40}}?(?<=: )Pe", "file.output-unwritable", "denied", "certain"),
    (_OUTPUT, "file.output-unwritable", None, "likely"),
    (r"can't chdir to (?:(?P<path>/[^:]*+):)?", "file.workdir-missing", None, "certain"),
    (r"unable to find shell", "env.bad-interpreter", "missing", "certain"),
    (r"execv.*Exec format error", "env.bad-interpreter", "no_shebang", "likely"),
    (r"execv.*Permission denied", "env.not-executable", None, "likely"),
    (r"execv\w*\(\S*/job_scripts/", "env.bad-interpreter", None, "likely"),
    (r"execv\w*\((?P<path>[^,]++),.*No such file", "env.command-not-found", "executable", "likely"),
    (r"exit_status of job start = 100", "exit.program-error", None, "likely"),
    (r"can't get password entry|exit_status of (?:prolog|pe_?start)|can't (?:create|make) (?:tmp)?dir", "node.failure", "launch", "likely"),
)  # fmt: skip
_STAGES: tuple[Meaning, ...] = (
    (r"opening (?:input/)?output file|^failed 26\b", "file.output-unwritable", None, "likely"),
    (r"searching requested shell|^failed 27\b", "env.bad-interpreter", None, "likely"),
    (r"changing into working directory|^failed 28\b", "file.workdir-missing", None, "certain"),
    (r"AFS|Kerberos", "auth.credential", "kerberos", "likely"),
    (r"application error", "exit.program-error", None, "likely"),
    (r"in pe_?start", "mpi.launch", None, "likely"),
    (r"before writing exit_status|in recogni[sz]ing job|shepherd|unexpected error file", "node.failure", None, "likely"),
    (r"(?:in|before) (?:epilog|pe_?stop)", "node.failure", None, "possible"),
    (r"before (?:job|writing|prolog|pe_?start)|in prolog|supplementary group|configured daemons", "node.failure", "launch", "likely"),
)  # fmt: skip


def launch_failure(failure: str | None, error: str | None) -> Reason | None:
    for line, meanings in (((error or "")[:2000], _ERRORS), (stage_line(failure), _STAGES)):
        for pattern, cause, case, confidence in meanings:
            if found := re.search(pattern, line):
                path = found.groupdict().get("path") or found.groupdict().get("bare")
                return Reason(cause, error or line, confidence, case, {"path": path})
    return Reason("node.failure", error, "possible", "launch") if error else None


def stage_line(failure: str | None) -> str:
    return f"failed {failure.removeprefix('failed ')}" if failure else ""
