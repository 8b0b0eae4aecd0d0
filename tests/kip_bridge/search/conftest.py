import pytest


@pytest.fixture
def add(kip):
    """Creates a Concept and returns its id."""

    def create(name, type_name="Thing", aliases=(), **attributes):
        members = ", ".join(f"{key}: :{key}" for key in attributes)
        body = "TYPE :t NAME :n SET FIELDS {aliases: :a}"
        body += f" SET ATTRIBUTES {{{members}}}" * bool(members)
        made = kip(
            f"CREATE CONCEPT ?c {{ {body} }}", t=type_name, n=name, a=list(aliases), **attributes
        )
        return made["handles"]["c"]

    return create


@pytest.fixture
def found(kip):
    """The ids of a search's hits, whose response and scores it checks."""

    def search(kind, text, rest=""):
        hits, _ = kip.page(f"SEARCH {kind} :text {rest}", text=text)
        scores = [hit["retrieval"]["score"] for hit in hits]
        assert scores == sorted(scores, reverse=True) and all(0 <= s <= 1 for s in scores)
        return [hit["id"] for hit in hits]

    return search
