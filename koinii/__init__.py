"""Koinii."""
