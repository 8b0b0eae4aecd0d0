"""From a command that reads to the code that answers it."""

from contextlib import AbstractContextManager

from kip_bridge.call import Answer, Call
from kip_bridge.capsules.export import export
from kip_bridge.kql.find import find
from kip_bridge.language import ast
from kip_bridge.meta.statements import HANDLERS, REHEARSED
from kip_bridge.store.space import Space


def answer(call: Call) -> Answer:
    statement = call.command.statement
    if type(statement) is ast.Find:
        return find(call)
    if type(statement) is ast.Meta:
        return HANDLERS[statement.name](call, *statement.operands)
    assert type(statement) is ast.Export
    return export(call, statement)


def takes_write_lock(command: ast.Command) -> bool:
    statement = command.statement
    return command.language == "KML" or (
        type(statement) is ast.Meta and statement.name in REHEARSED
    )


def scope_for(space: Space, *commands: ast.Command) -> AbstractContextManager[None]:
    """The engine's transaction or snapshot, whichever the commands need."""
    return space.journal if any(map(takes_write_lock, commands)) else space.journal.reading
