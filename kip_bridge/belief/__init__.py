"""Epistemic projection: what the Assertions on record warrant, under a policy."""
