"""Attaching KIP to a knowledge base."""

from contexts.access.permissions import forbidden
from contexts.engine import Engine
from kip_bridge.bridge.bridge import Bridge
from kip_bridge.governance.labels import keep_trail
from kip_bridge.reading_copy import forget_copy
from kip_bridge.search.index import keep_current
from kip_bridge.store.space import Space

_ATTRIBUTE = "_kip_bridge"


def space_of(engine: Engine) -> Space:
    """The engine's Space. Its tables are made on first use, and everyone shares the object."""
    if engine.owner is not engine:
        raise forbidden(f"{engine.principal} cannot make the owner's calls")
    return bridge_of(engine).space


def bridge_of(engine: Engine) -> Bridge:
    """The bridge of the owner's engine. The first ever mirrors the moves made until then."""
    engine = engine.owner
    with engine.reading:
        bridge: Bridge | None = getattr(engine, _ATTRIBUTE, None)
        if bridge is None:
            space = Space(engine)
            space.observers += [keep_current, keep_trail]
            bridge = Bridge(space)
            # Kept on the engine, so that the two are collected together.
            setattr(engine, _ATTRIBUTE, bridge)
            engine.find_mirror = bridge.if_attached
        attached = bridge.if_attached()
        if attached:
            bridge.attach()
    if not attached:
        with engine.writing:
            bridge.attach()
            forget_copy(engine)
    return bridge
