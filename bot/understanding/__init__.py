"""A question in prose to its likely causes."""
