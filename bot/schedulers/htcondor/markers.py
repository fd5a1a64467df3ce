"""What betrays HTCondor in a text."""

MARKERS = {
    r"(?i)(?<![a-z])(ht)?condor|кондор|קונדור|\bdagman\b": 3,
    r"(?i)Condor\s+job\s+\d+\.\d+|from\s+the\s+Condor\s+system|-- (Schedd|Submitter):": 5,
    r"^[ \t]*+0\d\d \(\d+\.\d+\.\d+\) ": 5,
    r"\b(ClusterId|JobStatus|HoldReason(Code)?|RequestMemory|PartitionableSlot|TotalSlotCpus|MemoryUsage)\b": 5,
    r"\bslot\d+(_\d+)?@|\bTARGET\.[A-Z]|Code \d+ Subcode \d+|Submitting job\(s\)": 5,
    r"(?i)\b(request_(memory|cpus|disk|gpus)|transfer_(in|out)put_files|should_transfer_files|universe *=)": 3,
    r"is\s+being\s+(put\s+on\s+hold|removed)|exited\s+normally\s+with\s+status|died\s+on\s+signal\s+\d": 3,
    r"[Nn]ormal termination \(|Job was (held|evicted|aborted)\b|[Hh]old reason:|\bPeriodic(Hold|Remove)\b|SYSTEM_PERIODIC": 3,
    r"Transfer\s+(in|out)put\s+files\s+failure|(STARTER|SHADOW)\s+(at|failed)|Cannot\s+access\s+initial\s+working": 3,
    r"gone\s+over\s+(cgroup\s+)?memory\s+limit|exceeded\s+allowed\s+(execute|job)\s+duration": 3,
    r"^ *\d+\.\d+ +\S+ +\d+/\d+ +\d\d:\d\d |\bBATCH_NAME\b": 3,
    r"(?i)^[ \t]*+(executable\s*+=|queue( \d+)?[ \t]*+$)": 1,
}
