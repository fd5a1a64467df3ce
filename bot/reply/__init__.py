"""Findings and entries to a channel-neutral answer."""
