"""Cognitive Capsules: memory as a portable, digest-sealed artifact. See docs/capsules.md.

| File | Job |
| --- | --- |
| api.py, statements.py, rights.py | The Python calls, the META statements, and who may use them. |
| artifacts.py, integrity.py, signatures.py | Strict JSON, the digest, and Ed25519. |
| shapes.py, references.py | What a Capsule must be like, and the ids that its records name. |
| export.py, closure.py, records.py, moves.py | What goes in, and in what form. |
| importing.py, packages.py, identity.py | The import; its schema; which element a record is. |
| arrival.py, updates.py | New elements, and later versions. |
| replay.py, cast.py | The conversation, and its agents and channels. |
| transaction.py, ledger.py, quarantine.py | The write, and what is remembered of it. |
"""
