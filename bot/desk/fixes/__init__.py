"""Fixes in chat: the buttons, the confirmation, the audit trail and the watch on the rerun."""
