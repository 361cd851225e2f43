"""Benchmarks that run Skep beside other engines on the same files."""
