import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kip_bridge.errors import KipError
from kip_bridge.language import ast
from kip_bridge.language.parser import GRAMMAR, parse
from kip_bridge.meta.statements import HANDLERS

CARD = Path(__file__).resolve().parents[4] / "shared" / "seeds" / "kip-syntax.md"


def refusal(text):
    with pytest.raises(KipError) as caught:
        parse(text)
    return caught.value


@pytest.mark.skipif(not CARD.exists(), reason="the reference data is absent")
def test_every_command_on_the_syntax_card_parses():
    commands = re.findall(r"```kip\n(.*?)```", CARD.read_text(), re.DOTALL)
    assert {parse(command).language for command in commands} == {"KQL", "KML", "META"}


def test_every_meta_statement_has_a_handler():
    assert set(re.findall(r"-> meta_(\w+)", GRAMMAR.read_text())) == HANDLERS.keys()


def test_keywords_take_any_case_and_any_space_between_them():
    loud = parse("FIND(?x) WHERE { ?x CONCEPT {} } AS OF SEQ 1 ORDER BY ?x.name DESC")
    quiet = parse("find(?x) where{?x concept{}}as\n of // then\n seq 1 Order  By ?x.name desc")
    assert loud.statement == quiet.statement


def test_a_keyword_is_a_fine_key_and_a_value_may_touch_its_colon():
    members = '{by::a, mode:true, where:null, true: 1, "a b": -1.50, FIND: [1e2]}'
    fields = parse(f"FIND(?x) WHERE {{ ?x {members} }}").statement.where[0].fields.members
    assert list(fields) == ["by", "mode", "where", "true", "a b", "FIND"]
    assert fields["by"] == ast.Param("a")
    assert fields["a b"] == ast.Const(-1.5)


def test_strings_are_json_and_hide_comments_and_parameters():
    command = parse(r'DESCRIBE TYPE "a // :b \"\u00e9\ud83d\ude00" // :c')
    assert command.statement.operands == (ast.Const('a // :b "é😀'),)
    assert command.parameters == ()


def test_operators_bind_in_the_order_of_the_grammar():
    def condition(text):
        return parse(f"FIND(?x) WHERE {{ ?x {{}} FILTER({text}) }}").statement.where[1]

    assert condition("!?x || 1 < 2 == true && -?x") == condition(
        "(!?x) || (((1 < 2) == true) && (-?x))"
    )


def test_set_retention_can_follow_an_update_in_one_block():
    block = "MUTATE { UPDATE :a SET FIELDS {name: :n} SET RETENTION :a {legal_hold: true} }"
    assert [type(each) for each in parse(block).statement.clauses] == [ast.Update, ast.SetRetention]


def test_an_error_says_where_and_what_was_expected():
    error = refusal("FIND(?x)\nWHERE { ?x {} } ORDERBY ?x")
    assert (error.details["line"], error.details["column"]) == (2, 17)
    assert "ORDER BY" in error.details["expected"]
    assert "ASSERT" not in error.details["expected"]
    assert "end of the command" in refusal("FIND(?x").message


@pytest.mark.parametrize(
    "text",
    [
        "",
        "LIST TYPES;",
        "LIST TYPES LIST TYPES",
        "LIſT TYPES",
        "FIND(?x) WHERE { ?x {}, ?y {} }",
        "FIND(?x) WHERE { (?x, prefers, ?y) }",
        "FIND(?x) WHERE { ?x {a: TRUE} }",
        "FIND(?x) WHERE { ?x {a: 01} }",
        "FIND(?x) WHERE { ?x {a: 1, a: 2} }",
        'FIND(?x) WHERE { ?x {a: "\\q"} }',
        "FIND(?x) WHERE { ?x {a: 1e400} }",
        "FIND(?x) WHERE { ?x {} } LIMIT 1 ORDER BY ?x",
        "FIND(?x) WHERE { ?x {} } FOR TIME :t AS OF SEQ 1",
        "FIND(?y) WHERE { ?x {} }",
        'FIND(?y) WHERE { ?x {} NOT { (?x, "p", ?y) } }',
        'FIND(?x) WHERE { ?x {} UNION { FILTER(?x.name == "A") } }',
        "FIND(?x) WHERE { ?x {} FILTER(SHOUTS(?x)) }",
        "FIND(?x) WHERE { ?x {} FILTER(CONTAINS(?x)) }",
        "FIND(?x) WHERE { ?x {} FILTER(COUNT(?x) > 1) }",
        'FIND(?x) WHERE { (?x, "p"{3,1}, ?y) }',
        "FIND(?x) WHERE { (?x, ?p{1,2}, ?y) }",
        'FIND(?x) WHERE { (?x, ?p | "q", ?y) }',
        'FIND(?b) WHERE { ?b BELIEF (:s, "p"{1,2}, ?o) }',
        'UPDATE ?x SET FIELDS {name: "a"} WHERE { ?x {} ?b BELIEF SLOT (?x, "p") }',
        'EXPORT CAPSULE ?x WHERE { ?x {} NOT { ?b BELIEF (?x, "p", 1) } }',
        "EXPORT CAPSULE :x WHERE { }",
        'ASSERT (id: :p) {by: :a, mode: "stated"}',
        'ASSERT (:s, "p", :o) {mode: "stated"}',
        'ASSERT (:s, "p", :o) {by: :a}',
        'ASSERT (:s, "p", :o) {by: :a, mode: "stated", trust: 1}',
        'ENSURE PROPOSITION (:s, "p" | "q", :o)',
        "ENSURE PROPOSITION (id: :p)",
        'CREATE CONCEPT ?c { NAME "a" }',
        'CREATE CONCEPT ?c { TYPE "T" NAME "a" NAME "b" }',
        'CREATE CONCEPT ?c { TYPE "T" UNSET ATTRIBUTES {a} }',
        'CREATE EVIDENCE ?e { TYPE "T" }',
        "CREATE ASSERTION ?a { SET ATTRIBUTES {a: 1} }",
        'UPSERT CONCEPT ?c { SET FIELDS {name: "a"} }',
        "UPDATE :c",
        "UPDATE :c UNSET FIELDS {name}",
        "UPDATE :c UNSET ATTRIBUTES {a: null}",
        "UPDATE :c SET ATTRIBUTES {_system: 1}",
        "UPDATE ?c SET ATTRIBUTES {n: ADD(?d.attributes.n, 1)} WHERE { ?c {} ?d {} }",
        "UPDATE :c SET ATTRIBUTES {n: ADD(1)}",
        "MUTATE { MUTATE { } }",
        'TRANSITION :a TO "superseded"',
        'TRANSITION :a TO "retracted" BY :b',
        'TRANSITION :a TO "archived" SET FIELDS {ended_at: :t}',
        'TRANSITION :a TO "archived" EXPECT STATE "active"',
        "MERGE CONCEPT :a INTO :b LIMIT 1",
        "PURGE :a",
        'PURGE PAYLOAD :e REFERENCE POLICY "authorized_cascade" CONFIRM "PURGE"',
        'SEARCH CONCEPT "a" MODE "keyword" WITH TYPE "T"',
        'SEARCH CONCEPT "a" MODE "psychic"',
        'DESCRIBE PRIMER MODE "long"',
    ],
)
def test_invalid_syntax(text):
    assert refusal(text).code == "InvalidSyntax"


def test_handles_are_declared_once_and_before_nothing_else():
    twice = 'MUTATE { CREATE CONCEPT ?a { TYPE "T" } CREATE CONCEPT ?a { TYPE "T" } }'
    assert refusal(twice).code == "DuplicateLocalHandle"
    assert refusal('ENSURE PROPOSITION (?nobody, "p", 1)').code == "ReferenceError"
    borrowed = 'MUTATE { TRANSITION ?x TO "archived" WHERE { ?x {} } TRANSITION ?x TO "archived" }'
    assert refusal(borrowed).code == "ReferenceError"


@pytest.mark.parametrize(
    "text",
    [
        "LIST TYPES" + " " * 1_000_000,
        "FIND(" + "(" * 5000,
        "FIND(?x) WHERE {" + "?x {} " * 300 + "}",
        "FIND(1" + " == 1" * 5000 + ") WHERE {}",
    ],
    ids=len,
)
def test_commands_past_the_limits_are_refused(text):
    assert refusal(text).code == "ResourceExhausted"


def test_brackets_in_strings_are_not_nesting():
    assert parse('DESCRIBE TYPE "' + "(" * 500 + '"').language == "META"


WORDS = (
    'FIND ( ) { } [ ] , : WHERE ?x ?y :p "s" 1 NOT UNION BELIEF FILTER id . | == && '
    'MUTATE ASSERT UPDATE SET FIELDS TRANSITION TO BY LIMIT DESCRIBE TYPE \\ " é \0'
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=14))
def test_any_text_parses_or_is_refused_cleanly(words):
    try:
        assert parse(" ".join(words)).language
    except KipError as error:
        assert error.code in ("InvalidSyntax", "ReferenceError")
