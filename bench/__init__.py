"""Benchmarks. Each module measures its subject beside a reference, in one run."""
