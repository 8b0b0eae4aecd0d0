"""What an agent may claim: anything that forges no move and changes no rule for others."""

from contexts import names
from contexts.engine import Engine
from contexts.errors import KoiniiError
from contexts.rules import split_rule, unwrap_rule
from contexts.sentences import Literal
from contexts.table import fold_predicate
from contexts.terms import List, Symbol
from koinii.vocabulary import OP_OF, RESERVED

_RULE_FORMS = (names.IMPLIES, names.DEFAULT_RULE, names.EXCEPT_WHEN)


def permitted_claim(engine: Engine, literal: Literal) -> Literal:
    """`literal` as an agent may store it, or a refusal."""
    if literal.predicate not in _RULE_FORMS or literal.negated:
        _check_fact(engine, literal)
        return literal
    _, rule, defeasible = unwrap_rule(literal)
    _, conclusion = split_rule(rule.positive)
    if conclusion.predicate == names.GENL:
        raise KoiniiError("reserved", "An agent's rule cannot conclude genl; claim each edge.")
    _check_fact(engine, conclusion)
    # A strict rule could turn one monotonic fact into a conclusion that defeats anyone.
    return literal if defeasible else Literal(List((Symbol(names.DEFAULT_RULE), literal.positive)))


def _check_fact(engine: Engine, literal: Literal) -> None:
    predicate = literal.predicate
    if predicate in RESERVED:
        raise _reserved(predicate)
    if predicate == names.GENL:
        for name in map(str, literal.positive.items[1:]):
            if name in RESERVED:
                raise _reserved(name)
    if predicate not in engine.table.known_predicates:
        _check_spelling(engine, predicate)


def _reserved(predicate: str) -> KoiniiError:
    cure = f"make the {OP_OF[predicate]} move" if predicate in OP_OF else "the owner can assert it"
    return KoiniiError("reserved", f"An agent cannot claim {predicate}; {cure}.")


def _check_spelling(engine: Engine, predicate: str) -> None:
    """Two spellings of one predicate would let agents disagree without ever clashing."""
    folded = fold_predicate(predicate)
    stored = engine.store.rows("SELECT name FROM predicates WHERE folded = ?", (folded,))
    alike = [row[0] for row in stored if engine.rows.ever_used(row[0], live=True)]
    alike += [name for name in RESERVED if fold_predicate(name) == folded]
    if alike and predicate not in alike:
        raise KoiniiError(
            "similar-predicate",
            f"{predicate} differs from the known predicate {alike[0]} only by case or "
            f"underscores; use {alike[0]}, or a clearly different name.",
        )
