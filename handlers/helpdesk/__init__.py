"""The helpdesk channel: Request Tracker, and an API for any other."""
