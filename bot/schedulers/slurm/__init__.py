"""Slurm: its formats, and its commands."""
