"""Python's values as the fields of an operation."""

import json
from collections.abc import Mapping
from datetime import date
from numbers import Real
from typing import Any

from contexts.checks import check_handle
from contexts.clashes import Clash
from contexts.errors import KoiniiError, excerpt
from contexts.instants import to_datetime, to_instant, to_iso
from contexts.sentences import as_term
from contexts.sentex import Sentex
from contexts.terms import Symbol, show, to_term, too_deep
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.lifecycle import DisputeLike
from koinii.remote.pending import Pending


def sentence_field(sentence: Any) -> Any:
    return sentence if sentence is None or isinstance(sentence, str) else show(as_term(sentence))


def content_fields(name: str, content: Any) -> dict[str, Any]:
    """Text stays text, and anything else goes as a term."""
    if isinstance(content, str):
        return {name: content}
    return {name: show(to_term(content)), "term": True}


def handle_field(handle: Any) -> Any:
    return handle if isinstance(handle, Pending) else check_handle(handle)


def dispute_fields(dispute: DisputeLike | None) -> dict[str, Any]:
    if isinstance(dispute, Dispute):
        # It stands for every claim with every counterclaim.
        return {
            "dispute": [claim.handle for claim in dispute.claims],
            "against": [claim.handle for claim in dispute.counterclaims],
        }
    if isinstance(dispute, Clash):
        return {"dispute": [dispute.first.handle, dispute.second.handle]}
    if isinstance(dispute, list | tuple) and not isinstance(dispute, Sentex):
        return {"dispute": [handle_field(side) for side in dispute]}
    return {"dispute": None if dispute is None else handle_field(dispute)}


def encoded(fields: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(fields, default=_plain, separators=(",", ":")).encode()
    except RecursionError:
        raise too_deep() from None
    except (TypeError, ValueError) as error:
        raise KoiniiError("bad-input", f"This cannot be sent to a server: {error}.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Pending):
        return value.reference()
    if isinstance(value, Symbol):
        return str(value)
    if isinstance(value, date):
        return to_iso(to_datetime(to_instant(value)))
    if hasattr(value, "__index__"):
        return int(value)
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(excerpt(repr(value)))
