"""Benchmarks. Each also checks the result of what it times."""
