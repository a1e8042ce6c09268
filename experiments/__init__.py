"""Drivers of tables, figures and benchmarks."""
