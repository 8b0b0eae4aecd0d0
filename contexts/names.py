"""Context names, and the names that the engine itself gives a meaning."""

from functools import lru_cache

from contexts.errors import KoiniiError, excerpt
from contexts.limits import MAX_NAME_LENGTH
from contexts.terms import Symbol, normal_text

UNIVERSE = "CxUniverse"
CORE = "CxCore"
SPEECH_ACTS = "CxSpeechActs"
ADJUDICATION = "CxAdjudication"
REGISTRY = "CxRegistry"
MAJORITY = "CxMajority"
BUILT_IN_CONTEXTS = frozenset({UNIVERSE, CORE, SPEECH_ACTS, ADJUDICATION, REGISTRY, MAJORITY})
# The layers above keep their records in contexts that start so. What is there is not a move.
RECORDS_PREFIX = "CxSystem"

REGISTERED = "registeredAgent"
SUPERSEDES = "supersedes"
KIP_RECORD = "kipRecord"

GENL_CX = "genlCx"
GENL = "genl"
DISJOINT = "disjoint"
FUNCTIONAL = "functional"
FOLLOWING = "targetFollowingPredicate"
ARITY = "arity"
EXCEPT = "except"
IMPLIES = "implies"
EXCEPT_WHEN = "exceptWhen"
DEFAULT_RULE = "set/defaultRule"
AND = "and"
NOT = "not"

THEORY_PREDICATES = frozenset(
    {GENL_CX, GENL, DISJOINT, FUNCTIONAL, FOLLOWING, ARITY, EXCEPT, IMPLIES, EXCEPT_WHEN}
)


def is_built_in(context: str) -> bool:
    return context in BUILT_IN_CONTEXTS or context.startswith(RECORDS_PREFIX)


def is_context_name(name: str) -> bool:
    first = name[2:3]
    # A script with no capitals, such as Chinese, may start with any letter.
    return (
        name.startswith("Cx")
        and first.isalpha()
        and not first.islower()
        and name.isalnum()
        and len(name) <= MAX_NAME_LENGTH
    )


def context_name(name: str | Symbol) -> str:
    if not isinstance(name, str | Symbol):
        raise _misnamed(name)
    return _checked_context(name)


def writable_context(name: str | Symbol) -> str:
    context = context_name(name)
    if context.startswith(RECORDS_PREFIX):
        raise KoiniiError(
            "reserved", f"Names that start with {RECORDS_PREFIX} are Koinii's own; choose another."
        )
    return context


@lru_cache(maxsize=4096)
def _checked_context(name: str | Symbol) -> str:
    text = normal_text(str(name))
    if not is_context_name(text):
        raise _misnamed(name)
    return text


def _misnamed(name: object) -> KoiniiError:
    cure = cure_for(name) or "write Cx, a capital, then letters and digits, as in CxDeploy"
    return KoiniiError("naming", f"{excerpt(repr(name))} is not a context name; {cure}.")


def cure_for(given: object) -> str | None:
    """What to say when an object, such as a channel, was given in place of its name."""
    return "pass its .name" if hasattr(given, "name") and not isinstance(given, Symbol) else None
