"""Cognitive Capsules: memory as a portable, digest-sealed artifact."""
