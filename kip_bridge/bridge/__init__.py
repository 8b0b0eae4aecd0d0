"""The two-way bridge between KIP and speech acts. docs/kip-bridge.md has the mapping.

| File | Job |
| --- | --- |
| bridge.py | When each direction runs. |
| claims.py, sentences.py | An Assertion supports a claim; the sentence of a Proposition. |
| mirrors.py, propositions.py | A move is mirrored as an Assertion; the Proposition of a sentence. |
| symbols.py, predicates.py, actors.py | What each side calls the other's things. |
| pairs.py, periods.py, tables.py | Which Assertion goes with which sentex, and over what time. |
| purging.py, dependants.py | What a purge erases among the sentexes. |
"""
