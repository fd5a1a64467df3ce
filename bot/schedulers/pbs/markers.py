"""What betrays Torque or OpenPBS in a text."""

MARKERS = {
    r"(?i)(?<![a-z])(?:(?:open)?pbs(?:pro|nodes|dsh)?|torque|tracejob|checkjob|showq|showstart|moab|maui)(?![a-z])": 3,
    r"(?i)\b(?:пбс|торк(?:е|а|у|ом|ью)?)\b|טורק(?![א-ת])|פי[ -]?בי[ -]?אס": 3,
    r"\bq(?:sub|stat|del|alter|hold|rls)\b": 2,
    r"PBS\s+(?:JOB|Job\s+Id:)|PBS:\s+job\s+killed|Aborted\s+by\s+PBS|^[ \t]*+#PBS\b|\bpbs_mom\b|\bPBS_[A-Z]": 5,
    r"\b(?:resources_used|Resource_List|Hold_Types|Job_Owner|Variable_List|exec_vnode|resources_available)\b|\bExit_status\b": 5,
    r"^[ \t]*+Job Id: \d+(?:\[\d*\])?\.\w|\bjob_state\"? ?[=:] ?\"?[A-Z]\b|\bTime Use +S +Queue|\bSessID +NDS\b|^[ \t]++ntype = ": 5,
    r"(?:Not\s+Running|Can\s+Never\s+Run):|qsub:\s+(?:submit\s+error|Unknown\s+queue|Job\s+(?:exceeds|violates|rejected)|would\s+exceed|Bad\s+UID|cannot\s+connect\s+to\s+server)": 5,
    r"Job\s+exceeded\s+(?:its|some|resource|a\s+memory)|deleted\s+(?:at\s+request\s+of|as\s+result\s+of)|Post\s+job\s+file|File\s+stage\s+in": 5,
    r"Begun\s+execution|Execution\s+terminated|Cgroup\s+mem(?:ory|sw)?\s+limit\s+exceeded|too\s+many\s+failed\s+attempts\s+to\s+run": 3,
    r"\bppn=\d|\bselect=\d|\bncpus=\d|-l +walltime=|\bdepend ?= ?after|\b(?:cput|pvmem|pmem)\b|\bqstat +-(?:fx|xf)\b|\bqsub +-I\b": 3,
    r"^\d+(?:\[\d*\])?\.[a-z]\S* +\S+ +\S+ +[\d:]+ +[A-Z] +\S+ *$": 3,
}
