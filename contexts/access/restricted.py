"""The engine as one principal finds it: hidden rows are absent, and every write is denied
unless it is made inside `permitted`."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from contexts.access.grants import load_access
from contexts.access.permissions import READ, Access, forbidden
from contexts.access.sight import Sight
from contexts.checks import check_unopposed
from contexts.engine import Engine, Retraction
from contexts.errors import KoiniiError
from contexts.names import DISJOINT, FUNCTIONAL
from contexts.rows import Rows
from contexts.sentences import Literal
from contexts.sentex import DEFAULT, Sentex
from contexts.spans import ALWAYS, Spans
from contexts.theory import Theory
from contexts.view import View


class RestrictedEngine(Engine):
    """It reads through its own guarded rows, and hands permitted writes to the owner's engine,
    because reasoning must see everything."""

    principal: str

    def __init__(self, owner: Engine, principal: str, purpose: str = READ) -> None:
        """It sees the channels in which the principal holds both `read` and `purpose`."""
        self.owner = owner
        self._purpose = purpose
        self.principal = principal
        self.store, self.journal, self.reading = owner.store, owner.journal, owner.reading
        self.table, self.supports = owner.table, owner.supports
        self.rows = Rows(owner.store, guard=lambda sentexes: self.sight.permitted(sentexes))
        self._permits = 0

    @property
    def access(self) -> Access:
        known = self._governed
        if self.principal not in known:
            known[self.principal] = load_access(self.store, self.principal)
        access: Access = known[self.principal]
        return access

    @property
    def sight(self) -> Sight:
        known = self._governed
        sight: Sight | None = known.get((Sight, self.principal, self._purpose))
        if sight is None:
            key = (self.access.readable_for(self._purpose), self.access.clearance)
            if key not in known:
                known[key] = Sight(self.owner, *key)
            sight = known[Sight, self.principal, self._purpose] = known[key]
        return sight

    @property
    def _governed(self) -> dict[Any, Any]:
        """A cache that any change to the grants, classifications or theory empties."""
        journal = self.journal
        state, known = journal.cache.get(Access, (None, {}))
        if state != journal.cache_state:
            known = {}
            journal.cache[Access] = (journal.cache_state, known)
        return known  # type: ignore[no-any-return]

    @property
    def _views(self) -> dict[Any, Any]:  # type: ignore[override]
        return self.sight.views.setdefault(self.principal, {})  # type: ignore[no-any-return]

    @property
    def present(self) -> View:
        """Its theory is shared by all who see the same, since loading one reads every edge."""
        sight = self.sight
        views = sight.views.setdefault(self.principal, {})
        if View not in views:
            if Theory not in sight.views:
                sight.views[Theory] = Theory(Rows(self.store, guard=sight.permitted))
            views[View] = View(self.rows, sight.views[Theory])
        view: View = views[View]
        return view

    def can_read(self, context: str) -> bool:
        return self.sight.reaches(context)

    def require(self, permission: str, channel: str) -> None:
        with self.reading:
            self.access.require(permission, channel)

    def require_somewhere(self, permission: str) -> None:
        with self.reading:
            if not self.access.readable_for(permission):
                raise forbidden(f"{self.principal} lacks the permission {permission}")

    @property
    def writing(self) -> AbstractContextManager[None]:
        return self._writing_if_permitted()

    @contextmanager
    def _writing_if_permitted(self) -> Iterator[None]:
        with self.journal:
            self._check_permit()
            yield

    @contextmanager
    def permitted(self, permission: str, channel: str, agent: str | None = None) -> Iterator[None]:
        # Checked under the write lock, so a revocation that committed first always counts.
        with self.journal:
            access = self.access
            access.require(permission, channel)
            access.require(READ, channel)
            if agent is not None and agent not in access.agents:
                raise forbidden(f"{self.principal} is not bound to the agent {agent}")
            self._permits += 1
            try:
                yield
            finally:
                self._permits -= 1

    def _check_permit(self) -> None:
        if not self._permits:
            raise forbidden(f"{self.principal} cannot make the owner's calls")

    def assert_(
        self,
        literal: Literal,
        context: str,
        creator: str | None = None,
        level: int = DEFAULT,
        period: Spans = ALWAYS,
        confidence: float | None = None,
        *,
        checked: int | None = None,
    ) -> int:
        self._check_permit()
        try:
            return self.owner.assert_(
                literal, context, creator, level, period, confidence, checked=checked
            )
        except KoiniiError as error:
            # These refusals quote another sentex, which may be hidden.
            if error.code not in (DISJOINT, FUNCTIONAL, "not-stratified") or self.sight.complete:
                raise
            code = error.code
        check_unopposed(self.present, literal, context, period)
        raise KoiniiError(code, f"This write is refused ({code}); ask the owner why.")

    def retract_all(
        self, sentexes: Sequence[Sentex], by: str | None = None, removal: str = "retracted"
    ) -> Retraction:
        self._check_permit()
        whole = self.owner.retract_all(sentexes, by, removal)
        return whole.only(self.rows.permitted(whole.removed))

    def _owner_only(self, *_: Any, **__: Any) -> Any:
        raise forbidden(f"{self.principal} cannot make the owner's calls")

    # A layer that checks permissions itself makes these calls on `owner`.
    add_record = extend = remove = support = withdraw_supports = _owner_only
    drop_unsupported = replace_records = _owner_only
