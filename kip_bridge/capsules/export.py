"""EXPORT CAPSULE: a snapshot of some roots and what they refer to, or its changes since a base."""

from collections.abc import Callable, Collection
from typing import NamedTuple, TypeAlias

from contexts.engine import Engine
from kip_bridge.bridge.mirrors import is_mirrored
from kip_bridge.call import Answer, Call
from kip_bridge.capsules.closure import Closure
from kip_bridge.capsules.integrity import CONVERSATION, EXTRA_FIELDS, LINEAGE, seal
from kip_bridge.capsules.ledger import own_lineage
from kip_bridge.capsules.moves import Moves, mirrors_among
from kip_bridge.capsules.records import move_to_blobs, portable_record
from kip_bridge.capsules.rights import exportable, is_owner
from kip_bridge.capsules.signatures import PROOF_PROFILE
from kip_bridge.digests import canonical_json
from kip_bridge.errors import KipError
from kip_bridge.kql.bindings import Ref
from kip_bridge.kql.planner import Plan
from kip_bridge.kql.query import Query
from kip_bridge.language import ast
from kip_bridge.meta.history import envelopes
from kip_bridge.opening import bridge_of
from kip_bridge.operands import need_count, need_flag, need_members, need_one_of
from kip_bridge.reading_copy import need_attached
from kip_bridge.schema import GENERIC, Package, local_name
from kip_bridge.schema.generic import generic_package
from kip_bridge.schema.values import Json, violation
from kip_bridge.store.elements import LETTERS, Element, id_order, state_of
from kip_bridge.store.references import id_named
from kip_bridge.store.snapshot import Snapshot
from kip_bridge.store.space import Space

CLOSURES = ("referential", "closed", "selective")


class Selected(NamedTuple):
    roots: Collection[str]
    moves: Collection[int] = ()
    """Handles to carry although they have no Assertion."""


Selection: TypeAlias = Callable[[Snapshot], Selected]


class Options(NamedTuple):
    closure: str = "referential"
    """selective: the roots alone. referential: all they refer to. closed: that, or a refusal."""
    provenance_depth: int = 0
    """How many generations of producing Activities to add."""
    include_schema: bool = False
    include_blobs: bool = False
    base_seq: int | None = None
    """Makes it a delta."""
    proof_profile: str | None = None


def read_options(given: Json) -> Options:
    get = need_members(given, Options._fields, "EXPORT CAPSULE's WITH").get
    base, proof = get("base_seq"), get("proof_profile")
    if proof is not None and str(proof).lower() != PROOF_PROFILE:
        raise KipError("UnsupportedCapability", f'The only proof_profile is "{PROOF_PROFILE}".')
    return Options(
        need_one_of(get("closure", CLOSURES[0]), CLOSURES, "closure"),
        need_count(get("provenance_depth", 0), "provenance_depth"),
        need_flag(get("include_schema", False), "include_schema"),
        need_flag(get("include_blobs", False), "include_blobs"),
        None if base is None else need_count(base, "base_seq"),
        proof,
    )


def export(call: Call, statement: ast.Export) -> Answer:
    options = read_options(call.value(statement.options) or {})
    snapshot = call.at(call.count(statement.as_of, "AS OF SEQ"))
    capsule = Exporter(call.space, snapshot, options).capsule(selection_of(call, statement))
    return Answer(capsule, snapshot=snapshot)


def selection_of(call: Call, statement: ast.Export) -> Selection:
    def select(snapshot: Snapshot) -> Selected:
        compiled, query = call.command.compiled, Query(call, snapshot)
        plan = compiled[Plan] = compiled.get(Plan) or Plan(statement.where)
        plan.check(query)
        solutions = plan.solve(query)
        if isinstance(statement.roots, ast.Var):
            bound = (solution.get(statement.roots.name) for solution in solutions)
            return Selected(dict.fromkeys(value.id for value in bound if type(value) is Ref))
        root = snapshot.need(id_named(snapshot, call.value(statement.roots), "The root"))
        return Selected([root["id"]] if solutions else [])

    return select


def commit_of(space: Space, snapshot: Snapshot) -> int | None:
    """The engine's commit that goes with a snapshot; None for the present."""
    return None if snapshot.seq == space.head().seq else space.head(snapshot.seq).commit_number


def channel_selection(space: Space, engine: Engine, channel: str) -> Selection:
    """All that stands in a channel."""

    def select(snapshot: Snapshot) -> Selected:
        view = engine.view(commit_of(space, snapshot))
        said = [s for s in view.rows.in_contexts(view.theory.lattice.seen_by(channel)) if s.is_move]
        pairs = bridge_of(engine).pairs
        ids = [pair.assertion for each in said for pair in pairs.of_sentex(each.handle)]
        roots = [assertion["id"] for assertion in snapshot.get_many(ids)]
        return Selected(roots, [sentex.handle for sentex in said if not is_mirrored(sentex)])

    return select


class Exporter:
    """A record's id in the Capsule is its id in this Space."""

    def __init__(self, space: Space, snapshot: Snapshot, options: Options) -> None:
        need_attached(space.engine)
        self._space = space
        self._snapshot, self._engine = exportable(space, snapshot)
        self._options = options

    def capsule(self, select: Selection | None) -> Json:
        """With no selection, of everything."""
        options, key = self._options, self._space.signing_key
        if options.proof_profile and not (key and is_owner(self._snapshot.principal)):
            message = "There is no key to sign with; the owner gives one to `Capsules.sign_with`."
            raise KipError("UnsupportedCapability", message)
        if options.base_seq is None:
            payload = self._payload(*self._gather(self._snapshot, select))
        else:
            payload = self._delta(options.base_seq, select)
        return key.sign(seal(payload)) if key and options.proof_profile else seal(payload)

    def _moves(self, closure: Closure) -> Moves:
        commit = commit_of(self._space, closure.snapshot)
        return Moves(bridge_of(self._engine), self._engine, commit, closure)

    def _gather(
        self, snapshot: Snapshot, select: Selection | None
    ) -> tuple[Collection[str], Closure, Moves | None]:
        follow = self._options.closure != "selective"
        roots, others = select(snapshot) if select else Selected(_everything(snapshot))
        closure = Closure(snapshot, follow=follow)
        closure.add(roots)
        closure.add_provenance(self._options.provenance_depth)
        if select and not others and not mirrors_among(closure.elements.values()):
            return roots, closure, None
        moves = self._moves(closure)
        moves.gather(others if select else moves.unmirrored_since(0), follow=follow)
        return roots, closure, moves

    def _delta(self, base_seq: int, select: Selection | None) -> Json:
        snapshot = self._snapshot
        if base_seq > snapshot.seq:
            raise violation(f"base_seq {base_seq} is later than the sequence {snapshot.seq}.")
        history = envelopes(snapshot, base_seq, snapshot.seq, None)
        changed = {entry["id"] for envelope in history for entry in envelope["changes"]}
        others: set[int] = set()
        if select:
            had, has = (self._held(each, select) for each in (self._base(base_seq), snapshot))
            # What has left the selection is carried too, so that its retraction arrives.
            changed = (changed & had[0]) | (has[0] - had[0])
            others = had[1] | has[1]
        closure = Closure(snapshot, follow=False)
        roots = sorted(changed, key=id_order)
        closure.add(roots)
        moves = self._moves(closure)
        since = self._space.head(base_seq).commit_number
        follow = self._options.closure != "selective"
        moves.gather(others if select else moves.unmirrored_since(since), follow=follow, known=True)
        payload = self._payload(roots, closure, moves)
        payload["manifest"].update(kind="delta", base_seq=base_seq, target_seq=snapshot.seq)
        for envelope in history:
            envelope["changes"] = [e for e in envelope["changes"] if e["id"] in changed]
        return payload | {"changes": [envelope for envelope in history if envelope["changes"]]}

    def _base(self, seq: int) -> Snapshot:
        return self._space.snapshot(self._snapshot.principal, seq)

    def _held(self, snapshot: Snapshot, select: Selection) -> tuple[set[str], set[int]]:
        """The elements and moves that a snapshot Capsule of this selection has."""
        try:
            _, closure, moves = self._gather(snapshot, select)
        except KipError as error:
            if error.code != "NotFoundOrNotVisible" or snapshot is self._snapshot:
                raise
            return set(), set()
        purged = {name for name, ref in closure.external().items() if ref["kind"] == "unavailable"}
        return closure.elements.keys() | purged, set(moves.carried if moves else ())

    def _payload(self, roots: Collection[str], closure: Closure, moves: Moves | None) -> Json:
        options, elements = self._options, closure.elements
        handling: Json = {LINEAGE: own_lineage(self._space.engine)}
        if conversation := moves and moves.describe():
            handling[CONVERSATION] = conversation
        external = closure.external()
        if options.closure == "closed":
            _check_closed(external)
        extras: dict[str, Json] = {}
        space_id = self._snapshot.principal.space_id
        records = [portable_record(each, space_id, external, extras) for each in elements.values()]
        if extras:
            handling[EXTRA_FIELDS] = extras
        packages = _packages(self._snapshot, elements.values())
        blobs = {each.digest: _package_text(each) for each in packages if options.include_schema}
        if options.include_blobs:
            move_to_blobs(records, blobs)
        return {
            "manifest": {
                "kind": "snapshot",
                "closure": options.closure,
                "roots": [root for root in roots if root in elements],
            },
            "source": {"space_id": space_id, "snapshot_seq": self._snapshot.seq},
            "schema_dependencies": [
                {"package_ref": package.ref, "content_digest": package.digest}
                for package in packages
            ],
            "records": records,
            "external_refs": list(external.values()),
            "blobs": blobs,
            "handling": handling,
        }


def _everything(snapshot: Snapshot) -> list[str]:
    elements = (element for kind in LETTERS for element in snapshot.select(kind, {}))
    return [element["id"] for element in elements if state_of(element) != "purged"]


def _check_closed(external: dict[str, Json]) -> None:
    """A delta may name what its base has."""
    if missing := [name for name, ref in external.items() if ref["kind"] != "source_element"]:
        message = f"A closed Capsule cannot leave out {', '.join(missing[:5])}."
        raise violation(f'{message} Use closure: "referential".')


def _packages(snapshot: Snapshot, elements: Collection[Element]) -> list[Package]:
    symbols, generic = set(), set()
    for element in elements:
        symbols.add(element.get("schema_ref") or element.get("predicate_ref"))
        if "facets" in element or "structural" in element:
            symbols.update(element.get("facets", ()), element.get("structural", ()))
    refs = set()
    for symbol in filter(None, symbols):
        package_id, _, rest = symbol.partition("@")
        refs.add(f"{package_id}@{rest.partition('/')[0]}")
    if GENERIC in refs:
        # Its other predicates are words of moves that this Capsule does not carry.
        used = {element.get("predicate_ref", "") for element in elements}
        generic = {local_name(ref) for ref in used if ref.startswith(f"{GENERIC}/")}
    return [
        generic_package(sorted(generic)) if ref == GENERIC else snapshot.schema.package(ref)
        for ref in sorted(refs)
    ]


def _package_text(package: Package) -> str:
    """The very bytes that its digest covers."""
    covered = {name: part for name, part in package.document.items() if name != "integrity"}
    return canonical_json(covered).decode()
