"""What betrays LSF in a text."""

MARKERS = {
    r"(?i)(?<![a-z])(?:lsf|openlava)(?![a-z])|\bлсф\b|אל[ -]?אס[ -]?אף": 3,
    r"(?i)(?<![a-z])b(?:sub|jobs|kill|hist|acct|queues|hosts|peek|mod|stop|resume|requeue)(?![a-z])|\bls(?:hosts|load)\b": 3,
    r"^[ \t]*+#BSUB\b|\bLSB_[A-Z]|# LSBATCH|rusage\[|span\[(?:hosts|ptile)": 5,
    r"\bTERM_(?:[A-Z]+LIMIT|(?:FORCE_|REQUEUE_)?(?:OWNER|ADMIN)|SWAP|DEADLINE|PREEMPT|LOAD|WINDOW|RC|ZOMBIE|DATA|CHKPNT|BUCKET_KILL|CWD_NOTEXIST|EXTERNAL_SIGNAL|PRE_EXEC_FAIL)\b": 5,
    r"Job\s+<\d+(?:\[\d+\])?>|Job\s+\d+(?:\[\d+\])?:\s+<|was\s+submitted\s+from\s+host\s+<|Submitted\s+from\s+host\s+<|PENDING\s+REASONS:": 5,
    r"Resource\s+usage\s+summary:|Your\s+job\s+looked\s+like|Total\s+Requested\s+Memory|\bJOBID +USER +STAT\b|\bHOST_NAME +STATUS\b": 5,
    r"\b(?:PEND|[PUS]SUSP|UNKWN|ZOMBI)\b|Job\s+not\s+submitted\.|Exited\s+with\s+exit\s+code\s+\d+\.": 3,
    r"[Dd]ependency\s+condition\s+(?:not|invalid)|job\s+slot\s+limit|has\s+a\s+specified\s+start\s+time|New\s+job\s+is\s+waiting\s+for": 3,
}
