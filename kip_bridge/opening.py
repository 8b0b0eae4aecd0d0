"""Attaching KIP to a knowledge base."""

from contexts.engine import Engine
from kip_bridge.store.space import EXTENSION, Space

_ATTRIBUTE = "_kip_space"


def space_of(engine: Engine) -> Space:
    """The engine's Space. Its tables are made on first use, and everyone shares the object."""
    with engine.reading:
        space: Space | None = getattr(engine, _ATTRIBUTE, None)
        if space is None:
            space = Space(engine)
            # Kept on the engine, so that the two are collected together.
            setattr(engine, _ATTRIBUTE, space)
        attached = engine.extension_version(EXTENSION) > 0
        if attached:
            space.create_tables()
    if not attached:
        with engine.writing:
            space.create_tables()
    return space
