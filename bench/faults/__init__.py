"""`make faults`: three bots carry mail and chat while all around them fails. It needs root, as the live tests do."""
