"""What betrays Slurm in a text."""

MARKERS = {
    r"(?i)slurm|сл[уёею]рм|סלו?רם|סלארם": 3,
    r"(?i)(?<![a-z])s(batch|run|alloc|queue|acct(mgr)?|control|cancel|info|eff|prio|share|stat|report)(?![a-z])": 3,
    r"(?i)Job_id=\d+|Submitted\s+batch\s+job|slurmstepd|\bs(batch|run|alloc): [a-z]|^#SBATCH|/slurm_script": 5,
    r"\b(JobState|ArrayTaskId|MCS_label|NumCPUs|MinMemory(Node|CPU)|CfgTRES|PartitionName|ReservationName|StepId)=": 5,
    r"(?i)NODELIST\(REASON\)|\b(AllocCPUS|ReqMem|JobIDRaw|MaxRSS\b[^\n]{0,80}JobID|JobID\b[^\n]{0,200}(MaxRSS|ExitCode))|\bTIMELIMIT\s+NODES|NODELIST\|": 5,
    r"\bJobID[ |\t]++(JobName|State|User|Partition|Elapsed)|\bJOBID[ |]++PARTITION|TIMESTAMP\s+NODELIST|\bJOBID\|": 5,
    r"core-walltime|Memory Efficiency:|State: [A-Z_]+ \(exit code|Max memory usage per node|Wallclock Accuracy|Exit state:": 5,
    r"\b(JOB|STEP)\s+[\d.]+\s+(ON\s+\S+\s+)?CANCELLED\s+AT|DUE\s+TO\s+TIME\s+LIMIT|Batch\s+job\s+submission\s+failed": 5,
    r"\b(OUT_OF_ME(MORY|\+)|NODE_FAIL|BOOT_FAIL|CANCELLED( by \d|\+)|JobHeld(User|Admin)|DependencyNeverSatisfied|JobArrayTaskLimit)": 3,
    r"\b((QOS|Assoc)(Max|Grp|Min)[A-Z]\w+|ReqNodeNotAvail|Partition(TimeLimit|NodeLimit|Config|Down)|BadConstraints|BeginTime|InvalidQOS)": 3,
    r"Nodes[ _]required[ _]for[ _]job|launch[ _]failed[ _]requeued|\((Priority|Resources|Dependency)\)|\b(AccountNotAllowed|MaxMemPerLimit)": 3,
    r"(?<![\w-])--(mem-per-cpu|cpus-per-task|ntasks|gres|mail-type|partition|nodelist|mem=|qos)|\bGrpTRES|\bSLURM_": 3,
    r"\b(COMPLETED|FAILED|TIMEOUT|CANCELLED|PENDING|RUNNING|PREEMPTED)[ |]++\d{1,3}:\d{1,3}\b|\bPD +\d+:\d\d |\d\.(batch|extern)\b": 3,
    r"^Subject: (\w{2,4}: )*Job [\w-]+\.\d+(_\d+)?: [A-Z]|Your (array )?job \d+(_\d+)? has \w+ on ": 3,
    r"\b(TIMEOUT|PENDING|PD|CG|COMPLETING)\b|\b\d{3,}_\d+\b|oom[-_]kill event": 1,
}
