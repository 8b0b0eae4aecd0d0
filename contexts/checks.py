"""What a sentence must be like to be stored."""

from contexts import names
from contexts.clashes import declared_opponents
from contexts.errors import KoiniiError, excerpt
from contexts.patterns import variables
from contexts.sentences import Literal
from contexts.sentex import Sentex
from contexts.spans import ALWAYS, Spans, both
from contexts.terms import Symbol, Term, handle_of
from contexts.theory import Traits
from contexts.view import View


def _is_symbol(term: Term) -> bool:
    return type(term) is Symbol


def _is_count(term: Term) -> bool:
    return type(term) is int and term >= 0


def _is_handle(term: Term) -> bool:
    return handle_of(term) is not None


# What the engine needs of the sentences that it acts on, with an example of each.
_FORMS = {
    names.GENL_CX: ((_is_symbol, _is_symbol), "(genlCx CxTeam CxShared)"),
    names.GENL: ((_is_symbol, _is_symbol), "(genl database service)"),
    names.DISJOINT: ((_is_symbol, _is_symbol), "(disjoint service person)"),
    names.FUNCTIONAL: ((_is_symbol,), "(functional port)"),
    names.FOLLOWING: ((_is_symbol,), "(targetFollowingPredicate bookmarks)"),
    names.ARITY: ((_is_symbol, _is_count), "(arity port 2)"),
    names.EXCEPT: ((_is_handle,), "(except (sentexHandle 7))"),
}
_TIMELESS = (names.GENL_CX, names.FOLLOWING, names.ARITY)


def check_form(view: View, literal: Literal) -> Traits:
    """Refuse a fact that is open, or that the vocabulary gives another shape."""
    positive, predicate = literal.positive, literal.predicate
    if not positive.ground:
        raise KoiniiError(
            "not-ground",
            f"{excerpt(positive)} has the variable {next(variables(positive))}; a stored fact has "
            "none. Give its value, or put the words in a string.",
        )
    traits = view.theory.traits(literal)
    if (wanted := traits.other_arity) is not None:
        raise KoiniiError(
            "arity",
            f"{predicate} takes {wanted} argument{'s' * (wanted != 1)}, but "
            f"{excerpt(positive)} has {len(positive.items) - 1}.",
        )
    if predicate in _FORMS:
        tests, example = _FORMS[predicate]
        arguments = positive.items[1:]
        if len(arguments) != len(tests) or not all(
            test(argument) for test, argument in zip(tests, arguments, strict=True)
        ):
            raise KoiniiError(
                "not-well-formed", f"{excerpt(positive)} should have the form of {example}."
            )
    return traits


def check_targets(view: View, literal: Literal) -> None:
    """Refuse a reply that names a sentex which is not there."""
    if not literal.negated and literal.predicate in view.theory.following.by_key:
        for handle in literal.positive.handles:
            require(view, handle)


def traits_if_storable(view: View, literal: Literal) -> Traits | None:
    """None for a conclusion that may not be stored. It is left out, not refused."""
    try:
        traits = check_form(view, literal)
        check_targets(view, literal)
    except KoiniiError as error:
        if error.code in ("not-ground", "arity", "not-well-formed", "not-found", "retracted"):
            return None
        raise
    return traits


def check_governing(view: View, literal: Literal, period: Spans) -> None:
    """Refuse a declaration that would make the theory unsound."""
    predicate, items = literal.predicate, literal.positive.items
    if predicate in _TIMELESS and period is not ALWAYS:
        raise KoiniiError(
            "bad-period", f"{predicate} holds for all time; leave out valid_from and valid_until."
        )
    if predicate == names.GENL_CX:
        for context in items[1:]:
            names.context_name(str(context))
    elif predicate == names.GENL:
        if str(items[1]) in view.theory.taxonomy.supertypes(str(items[2])):
            raise KoiniiError(
                "not-well-formed",
                f"{literal.text} would close a cycle, since {items[2]} is already a kind of "
                f"{items[1]}.",
            )
    elif predicate == names.DISJOINT and items[1] == items[2]:
        raise KoiniiError("not-well-formed", f"{items[1]} cannot be disjoint from itself.")
    elif predicate == names.ARITY:
        for mark in view.theory.arities.about(str(items[1])):
            if mark.text != literal.text:
                raise KoiniiError("arity", f"{literal.text} contradicts {mark.text}; retract that.")
    elif predicate == names.EXCEPT:
        require(view, literal.positive.handles[0])


def check_unopposed(view: View, literal: Literal, context: str, period: Spans) -> None:
    """Refuse a write whose own context sees a `disjoint` or `functional` opponent."""
    for kind, other, during in declared_opponents(view, literal, context, from_below=False):
        if both(both(during, period), other.held):
            raise KoiniiError(
                kind,
                f"{excerpt(literal.text)} cannot hold with {excerpt(other.text)} (handle "
                f"{other.handle}), by a {kind} declaration; retract or revise that first.",
            )


def check_handle(handle: object) -> int:
    if type(handle) is int:
        return handle
    if isinstance(handle, Sentex):
        return handle.handle
    # Such as NumPy's integers, which come out of a data frame of moves.
    if not isinstance(handle, bool) and hasattr(handle, "__index__"):
        return int(handle.__index__())
    raise KoiniiError(
        "bad-input", f"A handle is the integer that a move returned, not {excerpt(repr(handle))}."
    )


def require(view: View, handle: int, *, removed: bool = False) -> Sentex:
    """The sentex, or a refusal. With `removed`, one that has gone will do."""
    sentex = view.rows.ever(handle if type(handle) is int else check_handle(handle))
    if sentex is None:
        raise not_found(handle)
    if sentex.removed is not None and not removed:
        raise KoiniiError(
            "retracted",
            f"Handle {sentex.handle} is gone: {sentex.removal} in commit {sentex.removed}. "
            "Name one that still stands.",
        )
    return sentex


def not_found(handle: object) -> KoiniiError:
    return KoiniiError("not-found", f"There is no handle {excerpt(handle)}; check the number.")
