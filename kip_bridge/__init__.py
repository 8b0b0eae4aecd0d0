"""KIP 2.0 on sentexes.

>>> import koinii, kip_bridge
>>> nexus = kip_bridge.Nexus(koinii.open())
>>> nexus.run('CREATE CONCEPT ?alice { TYPE "Person" NAME "Alice" }')["handles"]
{'alice': 'C-1'}
>>> nexus.run('FIND(?person.name) WHERE { ?person {type: "Person"} }')
['Alice']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kip_bridge.errors import KipError

if TYPE_CHECKING:
    from kip_bridge.capsules.api import Capsules
    from kip_bridge.capsules.signatures import SigningKey
    from kip_bridge.nexus import Nexus

__all__ = ["Capsules", "KipError", "Nexus", "SigningKey"]
_HOMES = {"Capsules": "capsules.api", "Nexus": "nexus", "SigningKey": "capsules.signatures"}


def __getattr__(name: str) -> Any:
    """A process that only mirrors moves need not load the languages."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
