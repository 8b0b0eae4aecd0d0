"""Dialogue simulation."""
