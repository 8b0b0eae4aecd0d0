"""A plausible request for each operation, with each of its optional fields in turn."""

from koinii.operations import OPERATIONS
from koinii.operations.fields import DEFAULT_LIMIT


def requests(claim, question):
    """`claim` is the handle of a disputed claim by Atlas, and `question` that of a question."""
    fact = {"entity": "Tern", "attribute": "berth", "value": 4, "source": "Harbour"}
    values = {
        "agent": "Atlas", "channel": "CxDeploy", "context": "CxDeploy", "other": "CxCore",
        "channels": ["CxDeploy", "CxCommons"], "limit": DEFAULT_LIMIT, "cursor": "1", "since": 1,
        "as_of": 5, "at": "2026-06-01", "valid_from": "2026-01-01", "valid_until": "2027-01-01",
        "sentence": "(up Prod)", "pattern": "(up ?what)", "words": "host", "stance": "for",
        "target": claim, "handle": claim, "upheld": claim, "dispute": claim, "cites": [question],
        "confidence": 0.5, "trust": 0.5, "after_seconds": 1, "strength": "monotonic",
        "permissions": ["read"], "level": "secret", "element": "C-1", "concept": "C-1",
        "operations": [{"op": "say", "agent": "Atlas", "text": "Hello.", "as": "it"}],
        "operation": "assert", "assertions": [fact], "policy": {"many_valued": ["berth"]},
        "command": "DESCRIBE SNAPSHOT", "parameters": {"n": 1}, "capsule": {}, "plan": {},
    }  # fmt: skip
    for name, operation in OPERATIONS.items():
        fields = operation.model.model_fields
        known = values | ({"target": question} if name == "answer" else {})
        given = {
            field: known.get(field, True if "bool" in str(info.annotation) else "Word")
            for field, info in fields.items()
        }
        needed = [field for field, info in fields.items() if info.is_required() or field == "agent"]
        base = {"op": name} | {field: given[field] for field in needed}
        yield base
        yield from (base | {field: given[field]} for field in fields if field not in needed)
