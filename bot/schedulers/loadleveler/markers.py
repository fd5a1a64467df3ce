"""What betrays LoadLeveler in a text."""

MARKERS = {
    r"(?i)load ?level+er|(?<![a-z])loadl(?![a-z])|ло[ау]?д[ -]?левел|לו[אע]?ד[ -]?לו{1,2}לר|לו[אע]?ד[ -]?לבלר": 3,
    r"(?i)(?<![a-z])ll(?:q|submit|status|cancel|class|hold|summary|modify|prio)(?![a-z])": 3,
    r"^[ \t]*+#\s*@\s*(?:queue\b|\w+\s*=)|\bLoadL_\w|\bLOADL_[A-Z]|LoadLeveler\s+[Jj]ob": 5,
    r"Job\s+Step\s+Id:|= Job Step |EVALUATIONS\s+FOR\s+JOB\s+STEP|job\s+step\(s\)\s+in\s+que|Wall\s+Clk\s+Hard\s+Limit|\bSchedd +InQ\b": 5,
    r"\bSubmitted +ST +PRI +Class\b|\bStarter Cpu +Leverage\b|^[a-z][\w.-]{0,200}\.\d+\.\d+ +\S+ +\d+/\d+ +\d\d:\d\d +[A-Z]{1,2} ": 5,
    r"\b(?:wall_clock_limit|Consumable(?:Cpus|Memory)|top-dog)\b|\(alloc\)|initiators\s+of\s+this\s+class|Not\s+enough\s+resources\s+to\s+start\s+now": 3,
    r"\bAIX\b|\b0509-\d{3}\b|bmaxdata|Status: (?:User|System) Hold": 1,
}
