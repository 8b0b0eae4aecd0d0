import socket

import pytest

from koinii.formats.rdf import copies, sparql


def test_each_form_of_query(kb, atlas, clock):
    claim = atlas.claim("(port 数据库 5432)", confidence=0.1 + 0.2)
    query = """SELECT ?port ?sure ?at ?none { GRAPH ?g { symbol:数据库 symbol:port ?port }
        ?s koinii:confidence ?sure; prov:generatedAtTime ?at }"""
    assert list(sparql(kb, query)) == [
        {"port": 5432, "sure": 0.1 + 0.2, "at": clock(), "none": None}
    ]
    assert sparql(kb, "ASK { agent:Atlas a prov:Agent }").answer is True
    assert not sparql(kb, "ASK { agent:Nobody a prov:Agent }")
    built = sparql(kb, "CONSTRUCT { ?who <urn:said> ?s } { ?s prov:wasAttributedTo ?who }")
    assert [node.short for node in built.rows[0]] == [
        "agent:Atlas",
        "<urn:said>",
        f"sentex:{claim}",
    ]
    assert "(port 数据库 5432)" in [row["object"] for row in sparql(kb, f"DESCRIBE sentex:{claim}")]


@pytest.fixture
def server():
    """A port of our own, which fails the test if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("code", "query"),
    [
        ("no-network", "SELECT * { SERVICE <URL> { ?s ?p ?o } }"),
        ("no-network", "ASK { service silent <URL> { ?s ?p ?o } }"),
        ("no-network", "ASK { SERVICESILENT<URL>{} }"),
        ("no-network", "PREFIX : <URL> ASK { ?s ?p ?o.SERVICE:x{} }"),
        ("no-network", "ASK { VALUES ?u {<URL>} FILTER(1<2)SERVICE?u#>\n{} }"),
        ("no-network", "ASK { \\u0053ERVICE <URL> {} }"),
        ("no-network", "PREFIX : <URL> PREFIX trueZERVICE: <a:> ASK { ?s ?p trueSERVICE:x {} }"),
        ("read-only", "LOAD <URL>"),
        ("read-only", "# tidy\nPREFIX a: <URL>\ndelete where { ?s ?p ?o }"),
    ],
)
def test_nothing_reaches_the_network(kb, refused, server, code, query):
    refused(code, sparql, kb, query.replace("URL", server))


def test_from_only_names_a_graph(kb, server):
    assert not sparql(kb, f"SELECT * FROM <{server}> {{ ?s ?p ?o }}")
    assert sparql(kb, "SELECT * FROM context:CxCore { ?s symbol:arity 2 }")


def test_the_word_service_is_free_to_use(kb, atlas):
    atlas.claim('(service Billing "a SERVICE <x> {}")')
    query = 'SELECT ?service { GRAPH ?g { ?service symbol:service "a SERVICE <x> {}" } } # service'
    assert sparql(kb, query).rows[0][0].short == "symbol:Billing"


def test_bad_queries_are_refused(kb, refused):
    assert "line 2" in refused("syntax", sparql, kb, "SELECT * {\n ?service ?p }")
    assert "prefix" in refused("syntax", sparql, kb, "SELECT * { ?s foaf:name ?o }")
    refused("syntax", sparql, kb, "")
    refused("syntax", sparql, kb, "ASK " + "{" * 40_000)
    refused("too-large", sparql, kb, " " * 60_000)
    refused("bad-input", sparql, kb, None)


def test_a_copy_serves_again_only_while_it_is_true(kb, atlas, clock, monkeypatch):
    made, quads = [], copies.Quads
    monkeypatch.setattr(copies, "Quads", lambda selection: made.append(1) or quads(selection))
    query = "SELECT ?what { GRAPH ?g { ?what a ?kind } FILTER(CONTAINS(STR(?kind), 'server')) }"

    def count(reader=kb, **options):
        return len(sparql(reader, query, **options).rows), len(made)

    secret = atlas.claim("(server Prod)")
    atlas.claim("(server Test)", valid_until="2026-06-02")
    assert count() == count() == (2, 1)
    clock.advance(days=2)
    assert count() == count() == (1, 2)
    with kb.preview():
        atlas.claim("(server Undone)")
        assert count() == (2, 3)
    atlas.claim("(server Other)")
    assert count() == (2, 4)
    kb.governance.grant("reader", "read", channel="CxDeploy")
    reader, then = kb.acting_as("reader"), kb.head
    assert count(reader, as_of=then) == count(reader, as_of=then) == (2, 5)
    kb.governance.classify(secret, "secret")
    assert count(as_of=then) == (2, 6)
    assert count(reader, as_of=then) == (1, 7)
