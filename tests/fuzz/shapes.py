"""Inputs that grow in one way each: in depth, in number or in length. Each is a function of a count."""

from tests.support import REPOSITORY

HELD = (REPOSITORY / "examples/held-for-memory.eml").read_text("utf-8")
_FROM = "From a@example.org Mon Dec 28 10:00:00 2026\n"
_HEAD = "From: a@example.org\nSubject: help\n"
_SUBMIT = "executable = /bin/true\n"


def _each(template, head="", tail=""):
    """`@N` stands for each copy's number."""
    return lambda count: head + "".join(template.replace("@N", str(1000 + n)) for n in range(count)) + tail


def _nested(opening, closing, head="", middle="x"):
    return lambda count: head + opening * count + middle + closing * count


def _joined(*shapes):
    return lambda count: "".join(shape(count) for shape in shapes)


_ENDED = "Condor job @N.0\n\t/a/run.sh\nexited normally with status 1\n\n"
_MIXED = f"{_HEAD}Content-Type: multipart/mixed; boundary=b\n\n"

# By reader, and then by name.
SHAPES = {
    "explain": {
        "deep quoting": _nested("> ", "", middle="Segmentation fault"),
        "a staircase of quotes": lambda count: "".join(">" * (n % 200) + " my job fails\n" for n in range(count)),
        "forwards": _each("---------- Forwarded message ---------\nFrom: a@example.org\nSubject: Re: job @N\n\nhi\n"),
        "an mbox": lambda count: f"{_FROM}{HELD}\n" * (count // 10),
        "an mbox of robots": _each(f"{_FROM}{_HEAD}Auto-Submitted: auto-replied\n\naway\n\n", tail=f"{_FROM}{HELD}"),
        "attachments": _each("--b\nContent-Disposition: attachment; filename=@N.err\n\nKilled\n", _MIXED),
        "multiparts inside each other": _each("Content-Type: multipart/mixed; boundary=@N\n\n--@N\n", _HEAD),
        "headers": _each("X-Header-@N: value\n", _HEAD, "\nKilled"),
        "a folded header": _each(" =?utf-8?q?a@N?=\n", _HEAD, "\nKilled"),
        "parameters": _each(' ; a@N="b;c"', f"{_HEAD}Content-Type: text/plain", "\n\nKilled"),
        "an open quote in a parameter": _each(";;;;;;;;", f'{_HEAD}Content-Type: text/plain; a="', "\n\nKilled"),
        "html depth": _nested("<blockquote><b>", "</b></blockquote>", "<html>"),
        "html line breaks": _each("a<br>" * 5, "<html><pre>"),
        "html end tags": _joined(_each("<div>", "<html>a"), _each("</p></a>")),
        "html attributes": _each(' a@N="1"', "<html><p", ">Killed"),
        "job ids": _each("@N.0, ", "why are jobs "),
        "jobs with mails": _each(_ENDED),
        "jobs and nameless endings": _joined(_each(_ENDED), _each("Your condor job\nexited with status @N\n\n")),
        "events": _each(
            "012 (@N.000.000) 2026-12-25 11:10:18 Job was held.\n\tCannot open /a/@N\n\tCode 14 Subcode 2\n...\n"
        ),
        "one job's runs": _each(
            "001 (011.000.000) 2026-12-25 11:10:18 Job executing on host: <10.0.0.1:9618?alias=n@N>\n...\n"
        ),
        "ads": _each('ClusterId = @N\nProcId = 0\nJobStatus = 5\nHoldReason = "reason @N"\n\n'),
        "a deep expression": _nested("(", ")", "ClusterId = 1\nProcId = 0\nJobStatus = 1\nRequirements = "),
        "many conditions": _each(
            "(A@N > 1) && ", "ClusterId = 1\nProcId = 0\nJobStatus = 1\nRequirements = ", "true\n"
        ),
        "accounting rows": _each(
            "@N|n@N|FAILED|1:0|node@N\n@N.batch|batch|FAILED|1:0|node@N\n", "JobID|JobName|State|ExitCode|NodeList\n"
        ),
        "array tasks": _each("7_@N|a|FAILED|@N:0|node@N\n", "JobID|JobName|State|ExitCode|NodeList\n"),
        "a huge array": lambda count: f"JobID|State\n7_[1-{count}000000]|PENDING\n",
        "a huge node list": lambda count: f"JobID|State|NodeList\n7|NODE_FAIL|n[1-{count}000000]\n",
        "dependencies": _each("JobId=@N JobName=a\n   JobState=PENDING Reason=Dependency Dependency=afterok:1@N\n\n"),
        "one long number": _each("@N", "PBS Job Id: 1.head\nPBS: job killed: mem "),
        "distinct errors": _each("bash: tool@N: command not found\n"),
        "one long word": _each("a@N/"),
        "guesses": _each("maybe it is not a Segmentation fault "),
        "marks on one letter": _joined(_each("\u0301", "my job a"), _each("\u0316")),
    },
    "sizing": {
        "programs": _each("@N|p@N|COMPLETED|@NM|00:10:00\n", "JobID|JobName|State|MaxRSS|Elapsed\n"),
        "runs": _each("@N|align|COMPLETED|@NM|00:10:00\n", "JobID|JobName|State|MaxRSS|Elapsed\n"),
    },
    "check htcondor": {
        "a macro that holds itself": lambda count: f"{_SUBMIT}a = {'$(a)' * count}\ninput = $(a)\nqueue\n",
        "a macro in many names": _joined(
            _each("$(a)", f"{_SUBMIT}a = "), _each("$(a),", "\ntransfer_input_files = ", "\nqueue\n")
        ),
        "queues": _each("arguments = @N\nname@N = 1\nqueue\n", _SUBMIT),
        "misspelt keys": _each("request_memroy@N = 1\n", _SUBMIT, "queue\n"),
        "numbered inputs": _each("$(Process) ", f"{_SUBMIT}arguments = ", "\nqueue 999999999\n"),
        "continued lines": _each("a = b \\\n\n", _SUBMIT, "queue\n"),
    },
    "check slurm": {
        "blank lines": _each("\n\n", "#!/bin/bash\n#SBATCH -c 1\n", "true"),
        "faults": _each("#SBATCH --mem=1.5G --zz@N\n", "#!/bin/bash\n"),
        "faults and files": _each("#SBATCH --time=1h -o /no/@N/out\n", "#!/bin/bash\n"),
        "options in one line": _each(" -z1", "#!/bin/bash\n#SBATCH"),
        "here-documents": _each("cat <<E@N\nE@N\n", "#!/bin/bash\n#SBATCH -c 1\n"),
        "numbered inputs": _each("cat a@N.$SLURM_ARRAY_TASK_ID\n", "#!/bin/bash\n#SBATCH --array=1-999999\n"),
    },
    "script edits": {
        "conditions": _each('(A@N == "(") && ', "requirements = ", "true\nqueue\n"),
        "continued lines": _each("a@N, \\\n", "transfer_input_files = ", "b\nqueue\n"),
        "directives": _each("#SBATCH --mem=@N\n#$ -l h_vmem=@N\n", "#!/bin/bash\n"),
    },
    "batch": {"depth": _nested("[", "]", middle="1"), "digits": _each("@N", '{"id": ', "}")},
    "settings": {
        "depth": _nested("[", "]", "site.staff = ", "1"),
        "dotted keys": _each("a.", tail="b = 1"),
        "accounts": _each('"slack:U@N" = "user@N"\n', "[desk.accounts]\n"),
    },
    "faq": {
        "sections": _each("## Question @N\nAnswer.\n\n"),
        "open marks": _each("[a *b <c _d ![e]("),
        "open comments": _each("<!-- causes: a\n"),
        "open front matter": _each("a: b\n - c\n", "---\n"),
    },
    "mail sorting": {
        "comments in an address": _nested("(", ")", f"{_HEAD}To: ", "a@example.org"),
        "tokens": _each("eyJ-", f"{_HEAD}\n"),
        "keys": _each("-----BEGIN PRIVATE KEY-----password=", f"{_HEAD}\n"),
    },
}
