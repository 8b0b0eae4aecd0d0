"""The id of a Space, which comes from the name that it is served under."""

import re

from contexts.errors import KoiniiError
from kip_bridge.schema.values import brief
from kip_bridge.store.snapshot import Principal, not_found

DEFAULT_NAME = "default"
_PREFIX = "kip:space:"
_NAME = re.compile(r"[A-Za-z0-9._-]{1,64}")


def space_id_for(name: str) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        message = f"{brief(name)} cannot name a Space; use up to 64 letters, digits and . _ -"
        raise KoiniiError("bad-input", message)
    return _PREFIX + name


def check_space(principal: Principal, given: object) -> None:
    """A request may give the id, or the bare name."""
    own = principal.space_id
    if given not in (own, own.removeprefix(_PREFIX)):
        raise not_found(given, f"Space, other than {own}, named")
