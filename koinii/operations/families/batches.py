"""Several operations as one."""

from typing import Annotated, Any

from contexts.errors import KoiniiError
from koinii.operations.caller import SPEAK, Caller
from koinii.operations.fields import Field
from koinii.operations.operation import Family
from koinii.operations.results.result import Json, Result
from koinii.operations.results.sentexes import EFFECTS, PREVIEW, Previewed

MAX_BATCH = 10_000

family = Family("Batches", SPEAK)

Operations = Annotated[
    list[dict[str, Any]],
    Field('The operations, in order. One with "as": "x" lets later ones give "x" for its handle.'),
]


@family.operation(Result("batch", lambda outcome, _: outcome, dict), "operations")
def batch(caller: Caller, operations: Operations) -> Json:
    """Run several operations as one commit: all or none."""
    # The table lists this module, and a script looks operations up in the table.
    from koinii.operations.labels import Script

    if len(operations) > MAX_BATCH:
        raise KoiniiError(
            "too-large",
            f"A batch holds at most {MAX_BATCH:,} operations; split it, or import a transcript.",
        )
    script, results = Script(caller), []
    with caller.kb.transaction():
        for number, body in enumerate(operations, 1):
            try:
                results.append(script.run(body))
            except KoiniiError as error:
                raise KoiniiError(error.code, f"Operation {number}: {error.message}") from None
    return {"results": results, "labels": script.labels}


@family.operation(PREVIEW, "operations", writes=False)
def preview(caller: Caller, operations: Operations) -> Previewed:
    """Show what a batch would change, and commit nothing."""
    with caller.kb.preview() as tried:
        results = batch(caller, operations)["results"]
        sight = caller.sight()
    effects = (
        [sentex for sentex in getattr(tried, effect) if sight is None or sentex.context in sight]
        for effect in EFFECTS
    )
    return Previewed._make([*effects, results])
