import io
from collections import defaultdict
from urllib.parse import unquote

import pyoxigraph
import pytest
import rdflib
from hypothesis import example, given, settings
from hypothesis import strategies as st

import koinii
from contexts.terms import handle_term, is_symbol_name, normal_text
from koinii import Keyword, List, Map, Symbol, Vector
from koinii.formats.exporting import export
from koinii.formats.rdf import PREFIXES, Iri, sparql, to_rdflib
from koinii.formats.rdf.results import to_value

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SYNTAXES = {
    "nquads": ("nquads", pyoxigraph.RdfFormat.N_QUADS),
    "trig": ("trig", pyoxigraph.RdfFormat.TRIG),
    "jsonld": ("json-ld", pyoxigraph.RdfFormat.JSON_LD),
    "turtle": ("turtle", pyoxigraph.RdfFormat.TURTLE),
}


def from_rdflib(dataset):
    def value(node):
        return Iri(node) if isinstance(node, rdflib.URIRef) else node.toPython()

    default = rdflib.graph.DATASET_DEFAULT_GRAPH_ID
    return [
        (*map(value, q[:3]), None if q[3] in (None, default) else str(q[3]))
        for q in dataset.quads()
    ]


def readings(kb):
    """Each syntax as each library reads it, as quads of Python values."""
    yield "dataset", from_rdflib(to_rdflib(kb))
    for name, (rdflib_name, oxigraph_name) in SYNTAXES.items():
        output = io.BytesIO()
        export(kb, output, name)
        dataset = rdflib.Dataset()
        dataset.default_graph.parse(io.BytesIO(output.getvalue()), format=rdflib_name)
        yield name, from_rdflib(dataset)
        quads = pyoxigraph.parse(output.getvalue(), oxigraph_name)
        yield (
            name,
            [(*map(to_value, q.triple), getattr(q.graph_name, "value", None)) for q in quads],
        )


def rebuilt(quads):
    """Each sentence with its creator and confidence, from its structure alone."""
    nodes = defaultdict(dict)
    for subject, predicate, value, graph in quads:
        if graph is None:
            nodes[subject][predicate.short] = value

    def members(node, name):
        count = sum(key.startswith(name) and key[len(name) :].isdigit() for key in node)
        return [term(node[f"{name}{place + 1}"]) for place in range(count)]

    def term(value):
        if not isinstance(value, Iri):
            return value
        prefix, name = value.short.split(":")
        if prefix == "term":
            items, kind = members(nodes[value], "rdf:_"), nodes[value]["rdf:type"].short
            empty = {"koinii:List": List(), "koinii:Vector": Vector(), "koinii:Map": Map()}[kind]
            return empty.with_items(items)
        return {
            "symbol": Symbol,
            "keyword": Keyword,
            "variable": lambda name: Symbol("?" + name),
            "sentex": lambda name: handle_term(int(name)),
            "koinii": lambda name: {"nil": None}[name],
        }[prefix](unquote(name))

    found = {}
    for subject, node in list(nodes.items()):
        if subject.startswith(PREFIXES["sentex"]):
            sentence = List([term(node["koinii:predicate"]), *members(node, "koinii:arg")])
            text = f"(not {sentence})" if node["koinii:negated"] else str(sentence)
            assert text == node["koinii:sentence"]
            creator = nodes[node.get("prov:wasAttributedTo")].get("rdfs:label")
            found[term(subject).handles[0]] = (text, creator, node.get("koinii:confidence"))
    return found


TEXT = st.text(
    st.characters(codec="utf-8") | st.sampled_from('\0"\\>\n\r \u2028\x85u0数🦉'), max_size=8
)
NAMES = (
    st.text(
        st.characters(codec="utf-8") | st.sampled_from("a-.>%#_/:²µ数🦉"), min_size=1, max_size=4
    )
    .map(normal_text)
    .filter(lambda name: is_symbol_name(name) and name[0] != "?")
)
ATOMS = st.one_of(
    TEXT,
    NAMES.map(Symbol),
    NAMES.map(Keyword),
    st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([None, True, False, handle_term(3)]),
)
TERMS = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(List),
        st.lists(inner, max_size=3).map(Vector),
        st.tuples(inner, inner).map(lambda pair: Map([pair])),
    ),
    max_leaves=5,
)
AGENTS = TEXT.map(lambda name: name.replace("\0", "")).filter(str.strip)


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(AGENTS, st.lists(TERMS, max_size=4), st.booleans(), st.floats(0, 1)), max_size=8
    )
)
@example(
    [("A b>", [Symbol("-x"), 0.1 + 0.2, -0.0, 1e-7, 1.2345678901234567e300, 5e-324], False, 1 / 3)]
)
@example(
    [("urn:x", [10**40, "\\u0041\\n", "", "'''\"\"\"", Symbol("a."), Symbol("²")], True, 1e-9)]
)
def test_both_libraries_read_every_syntax_without_loss(claims):
    kb = koinii.open()
    for agent, arguments, negated, confidence in claims:
        sentence = List([Symbol("p"), *arguments])
        sentence = List([Symbol("not"), sentence]) if negated else sentence
        koinii.speech_acts.assert_claim(kb, agent, sentence, confidence=confidence)
    stored = {s.handle: (s.text, s.creator, s.confidence) for s in kb.engine.rows.scan()}
    (_, whole), *others = readings(kb)
    assert rebuilt(whole) == stored
    for name, quads in others:
        assert rebuilt(quads) == stored, name
        expected = [quad for quad in whole if name != "turtle" or quad[3] is None]
        assert sorted(map(repr, quads)) == sorted(map(repr, expected)), name


def plain_triples(kb, **options):
    query = "SELECT ?g ?s WHERE { GRAPH ?g { ?s symbol:uses ?o } }"
    return sorted((g.short, s.short) for g, s in sparql(kb, query, **options).rows)


def test_only_what_holds_is_a_plain_triple(kb, atlas, boreas):
    atlas.claim("(uses Held Db)")
    atlas.claim("(not (uses Negated Db))")
    atlas.claim("(uses Expired Db)", valid_until="2020-01-01")
    atlas.claim("(uses Pending Db)", valid_from="2090-01-01")
    atlas.disregard(atlas.claim("(uses Hidden Db)"))
    boreas.claim("(uses Defeated Db)")
    kb.assert_("(not (uses Defeated Db))", "CxBoreas", strength="monotonic")
    gone = boreas.claim("(uses Retracted Db)")
    before = kb.head
    boreas.retract(gone)
    assert plain_triples(kb) == [("context:CxAtlas", "symbol:Held")]
    assert plain_triples(kb, as_of=before, context="CxBoreas") == [
        ("context:CxBoreas", "symbol:Retracted")
    ]
    assert not sparql(kb, "ASK { ?s symbol:uses ?o }")
    found = sparql(
        kb,
        "SELECT ?who ?status { ?s koinii:predicate symbol:uses; koinii:negated false; "
        "koinii:arg1 ?who; koinii:status ?status }",
    )
    assert {who.short[7:]: status for who, status in found.rows} == {
        "Held": "believed",
        **{name: name.lower() for name in ("Expired", "Pending", "Hidden", "Defeated")},
    }


def test_replies_are_citations_while_they_hold(kb, atlas, boreas, cyra):
    claim, ground = atlas.say("Ship it."), atlas.say("Tests pass.")
    boreas.endorse(claim)
    cyra.endorse(claim, valid_until="2020-01-01")
    cyra.dispute(claim)
    atlas.justify(claim, koinii.cite(ground))
    query = f"""SELECT ?name ?how {{ ?reply ?how sentex:{claim};
        prov:wasAttributedTo/rdfs:label ?name
        FILTER(STRSTARTS(STR(?how), STR(cito:))) }} ORDER BY ?name"""
    assert [(name, how.short) for name, how in sparql(kb, query).rows] == [
        ("Atlas", "cito:supports"),
        ("Boreas", "cito:agreesWith"),
        ("Cyra", "cito:disputes"),
    ]
    assert sparql(kb, f"ASK {{ ?reply cito:citesAsEvidence sentex:{ground} }}")
    premises = "[a koinii:Rule], [cito:disputes []]"
    assert sparql(kb, f"ASK {{ ?c koinii:asserted false; prov:wasDerivedFrom {premises} }}")


def test_periods_and_uneven_belief(kb):
    claim = kb.assert_("(open Gate)", "CxSite", valid_from="2026-01-01", valid_until="2027-01-01")
    kb.assert_("(not (open Gate))", "CxSite", strength="monotonic", valid_from="2026-09-01")
    query = f"""SELECT * {{ sentex:{claim} koinii:validUntil ?a;
        koinii:believedDuring/koinii:validUntil ?b }}"""
    assert [str(time.date()) for time in sparql(kb, query).rows[0]] == ["2027-01-01", "2026-09-01"]
