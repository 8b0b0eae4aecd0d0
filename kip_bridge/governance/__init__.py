"""KIP under Koinii's grants, clearances and classifications.

visibility  which elements a `Sight` may read, and in what form
census      those verdicts, kept across commits for broad reads
witnesses   the readable moves that use an element
redaction   an element less its references to hidden ones
snapshot    a principal's reads
gate        a principal's channel, actors and grants
writes      the permission that each change needs
labels      classifying elements, and what goes in the audit trail
report      what DESCRIBE says of a caller's access and of trust
trust       the registry's trust, as BELIEF weighs it
"""
