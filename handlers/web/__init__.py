"""The HTTP listener's own routes."""
