"""Checking a knowledge base with all the layers that keep tables in it."""

from contexts import integrity
from contexts.access.permissions import forbidden
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.integrity.findings import CheckReport, Layer
from koinii.shortlists import checking as shortlists


def check(engine: Engine, repair: bool, progress: integrity.Progress | None) -> CheckReport:
    if engine.principal is not None:
        raise forbidden(f"{engine.principal} cannot check the knowledge base")
    with engine.reading:
        if engine.journal.depth or (repair and engine.reading.depth > 1):
            raise KoiniiError(
                "in-transaction", "A check cannot run inside a transaction; end it first."
            )
        layers = _layers(engine)
    return integrity.check(engine, layers, repair=repair, progress=progress)


def _layers(engine: Engine) -> list[Layer]:
    if not any(name.startswith("kip_") for name in engine.store.names()):
        return shortlists.layers_in(engine)
    from kip_bridge.integrity import layers_in

    return shortlists.layers_in(engine) + layers_in(engine)
