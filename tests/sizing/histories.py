"""Past runs, written out as each scheduler lists them. A run is (name, peak in MB, seconds) and perhaps a state."""

import re

from bot import Asker, Message
from bot.reply.plain import as_json
from tests.support import offline_assistant

QUESTION = "How much memory and time should I ask for?"
STRANGER = Asker()


def answered(text, assistant=None, asker=STRANGER):
    return (assistant or offline_assistant()).answer(Message(text), asker)


def ask(listing, question=QUESTION):
    return as_json(answered(f"{question}\n\n{listing}"))


def edits(answer):
    return [step["command"] for step in answer["findings"][0]["steps"] if step["kind"] == "edit"]


def megabytes(answer):
    return int(re.search(r"(\d+)[Mm]", edits(answer)[0])[1])


def _clock(seconds):
    return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"


def sacct(runs, requested=16000):
    rows = ["JobID|JobName|State|ExitCode|AllocCPUS|ReqMem|MaxRSS|Elapsed"]
    for number, (name, peak, seconds, *state) in enumerate(runs, 5000):
        state = state[0] if state else "COMPLETED"
        code, step = (
            {"OUT_OF_MEMORY": "0:125", "FAILED": "1:0"}.get(state, "0:0"),
            state.replace("TIMEOUT", "CANCELLED"),
        )
        rows += [
            f"{number}|{name}|{state}|{code}|1|{requested}M||{_clock(seconds)}",
            f"{number}.batch|batch|{step}|{code}|1||{round(peak * 1024)}K|{_clock(seconds)}",
            f"{number}.extern|extern|COMPLETED|0:0|1||92K|{_clock(seconds)}",
        ]
    return "\n".join(rows)


def condor_long(runs, version="25.3.1"):
    return "\n".join(
        f'ClusterId = {number}\nProcId = 0\nCmd = "/home/ada/{name}"\nJobStatus = 4\nExitCode = 0\nMemoryUsage = {peak}\n'
        f'RequestMemory = 16000\nRemoteWallClockTime = {seconds}.0\nCondorVersion = "$CondorVersion: {version} $"\n'
        for number, (name, peak, seconds) in reversed(list(enumerate(runs, 5000)))
    )


def condor_af(runs, above):
    rows = [f"{number}.0 {peak} {seconds}.0" for number, (_, peak, seconds) in enumerate(runs, 5000)]
    return "\n".join([above, *reversed(rows)])


def condor_log(runs):
    return "".join(
        f"005 ({number}.000.000) 2026-03-01 10:00:00 Job terminated.\n\t(1) Normal termination (return value 0)\n"
        "\tPartitionable Resources :    Usage  Request Allocated\n"
        f"\t   Memory (MB)          : {peak:8}    16000     16000\n\t   TimeExecute (s)      : {seconds:8}\n...\n"
        for number, (_, peak, seconds) in enumerate(runs, 5000)
    )


def qacct(runs, slots=1):
    return "".join(
        f"{'=' * 62}\nqname        all.q\nowner        ada\njobname      {name}\njobnumber    {number}\nslots        {slots}\n"
        f"failed       0\nexit_status  0\nru_wallclock {seconds}s\nmaxvmem      {peak}.000M\n"
        for number, (name, peak, seconds) in enumerate(runs, 5000)
    )


def pbs_mails(runs):
    return "\n".join(
        f"PBS Job Id: {number}.head\nJob Name:   {name}\nExecution terminated\nExit_status=0\n"
        f"resources_used.mem={peak * 1024}kb\nresources_used.vmem={peak * 4096}kb\nresources_used.walltime={_clock(seconds)}\n"
        for number, (name, peak, seconds) in enumerate(runs, 5000)
    )


def bacct(runs):
    return f"{'-' * 78}\n".join(
        f"\nJob <{number}>, Job Name <{name}>, User <ada>, Project <default>, Status <DONE>, Queue <normal>, Command <./{name}>\n"
        "Sun Mar  1 10:00:00: Submitted from host <login1>, CWD <$HOME>;\nSun Mar  1 10:00:10: Dispatched to <node01>;\n"
        f"Sun Mar  1 {_clock(36010 + seconds)}: Completed <done>.\n\nAccounting information about this job:\n"
        "     CPU_T     WAIT     TURNAROUND   STATUS     HOG_FACTOR    MEM    SWAP\n"
        f"    100.00       10 {seconds + 10:14}     done         0.9000  {peak}M      0M\n"
        for number, (name, peak, seconds) in enumerate(runs, 5000)
    )
