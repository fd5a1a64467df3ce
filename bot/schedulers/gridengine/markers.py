"""What betrays Grid Engine in a text."""

MARKERS = {
    r"(?i)grid[ -]?engine|(?<![a-z])(so?ge|uge)(?![a-z])|\buniva\b|open cluster scheduler|грид[ -]?[эеи]нд?жин|גריד[ -]?אנג": 3,
    r"(?i)(?<![a-z])q(acct|host|conf|mod|rsh|login|quota|master|resub)(?![a-z])|\bqstat +(-xml|-j|-g +c|-explain)|\bqalter +-w": 3,
    r"(?i)(?<![a-z])(qsub|qstat)(?![a-z])": 2,
    r"(?i)(?<![a-z])([hs]_(vmem|rt|cpu|rss|data|stack|fsize)|(m_)?mem_free|maxvmem|eqw|hqw|qw|nslots|hold_jid)(?![a-z])|-pe +\w+ +\d": 3,
    r"^[ \t>]*+#\$[ \t]*+-\w": 5,
    r"Job(-array\s+task)?\s+[\d.]{1,21}\s+\(.{1,200}?\)\s+(Started|Complete|Aborted|Killed|Suspended|Continued|Rescheduled|Migrates|Set\s+in\s+error|was\s+killed\s+by)\b": 5,
    r"Max\s+vmem\s+=|Wallclock\s+Time\s+=|died\s+through\s+signal|assumedly\s+(after|before)\s+job|(qmaster|execd)\s+enforced": 5,
    r"\b(jobnumber|ru_wallclock|granted_pe)\s|\b(job_number|sge_o_\w+|hard resource_list|scheduling info):|error reason\s+\d+:": 5,
    r"job-ID\s+prior|queuename\s+qtype|HOSTNAME\s+ARCH\s+NCPU|<(JB_job_number|unknown_jobs|comunication_error|queue_info)|^qname\s": 5,
    r"Your\s+job(-array)?\s+[\d.:-]+\s+\(\"|Unable\s+to\s+(run\s+job|read\s+script\s+file)|Following\s+jobs\s+do\s+not\s+exist": 5,
    r"error: job id \d+ not found|^verification: |resource quota rule|commlib error|has registered the job|^\S+ has deleted job \d|/job_scripts/\d": 3,
    r"dropped\s+because\s+(it\s+is|of)|cannot\s+run\s+(in\s+(queue|PE)|at\s+host|globally)\s|exceeds\s+job\s+(hard|soft)\s+limit|exceeded\s+(hard|soft)\s+wallclock": 3,
    r"\d \d\.\d{5} .{1,60} \d\d/\d\d/\d{4} |^failed +\d+ +: |^exit_status +\d|\ball\.q\b|\w\.q@\w": 3,
}
