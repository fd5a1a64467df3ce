"""Slack: its events in, Block Kit out."""
