"""Drivers that run the workloads on other engines, which are installed elsewhere."""
