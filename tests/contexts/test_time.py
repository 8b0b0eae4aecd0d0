from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import koinii


def test_the_same_sentence_over_two_periods_is_two_claims(deploy, atlas):
    first = atlas.claim("(assigned Ada Ops)", valid_from="2020-01-01", valid_until="2021-01-01")
    second = atlas.claim("(assigned Ada Ops)", valid_from="2023-01-01")

    def at(when):
        return [sentex.handle for sentex in deploy.match("(assigned Ada ?team)", at=when)]

    assert at("2020-01-01") == [first]
    assert at("2021-01-01") == at("2022-06-01") == []
    assert at(None) == [second]
    assert at("any") == [first, second]


def test_claims_clash_only_where_they_overlap(deploy, atlas, boreas):
    atlas.claim("(up Web)", valid_until="2025-01-01")
    boreas.claim("(not (up Web))", valid_from="2025-01-01")
    assert deploy.disputes(at="any") == []
    boreas.claim("(not (up Web))", valid_from="2024-12-01", valid_until="2024-12-02")
    assert len(deploy.disputes(at="2024-12-01")) == len(deploy.disputes(at="any")) == 1
    assert deploy.disputes() == []


def test_a_rebuttal_takes_the_period_of_its_target(kb, atlas, boreas):
    claim = atlas.claim("(up Web)", valid_from="2020-01-01", valid_until="2030-01-01")
    boreas.dispute(claim)
    assert kb.match("(not (up Web))")[0].period == kb.sentex(claim).period


def test_expiry_never_cascades(kb, clock, deploy, atlas, boreas):
    claim = atlas.claim("(up Web)", valid_until=clock.time + timedelta(hours=1))
    boreas.endorse(claim)
    then = kb.head
    clock.advance(hours=1)
    assert deploy.match("(up Web)") == []
    assert len(deploy.endorsements_of(claim)) == 1
    assert deploy.match("(up Web)", as_of=then)


def test_as_of_takes_an_instant(kb, clock, deploy, atlas):
    clock.advance(days=1)
    claim = atlas.claim("(up Web)")
    clock.advance(days=1)
    atlas.retract(claim)
    known = [bool(deploy.match("(up ?x)", as_of=f"2026-06-0{day}T00:00Z")) for day in (1, 2, 3)]
    assert known == [False, True, False]
    assert kb.match("?anything", as_of="1999-01-01") == kb.match("?anything", as_of=0) == []


def test_commit_times_never_go_backwards(kb, clock, atlas):
    first = atlas.claim("(p a)")
    clock.advance(days=-1)
    assert kb.sentex(atlas.claim("(p b)")).created_at == kb.sentex(first).created_at


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-05-01",
        "2026-05-01T00:00:00Z",
        "2026-05-01 02:00+02:00",
        date(2026, 5, 1),
        datetime(2026, 4, 30, 19, tzinfo=timezone(timedelta(hours=-5))),
    ],
)
def test_times_are_kept_in_utc_across_reopening(tmp_path, spelling):
    with koinii.open(tmp_path / "kb.db") as kb:
        handle = kb.assert_("(p a)", "CxA", valid_from=spelling)
    with koinii.open(tmp_path / "kb.db") as kb:
        assert kb.sentex(handle).valid_from == datetime(2026, 5, 1, tzinfo=UTC)


def test_bad_times_are_refused(kb, atlas, refused):
    for naive in ("2026-05-01T09:00", datetime(2026, 5, 1)):
        assert "zone" in refused("bad-time", atlas.claim, "(p a)", valid_from=naive)
    for nonsense in (
        "01/02/2026",
        "2026-02-30",
        1700000000,
        "1701011200",
        "0001-01-01T00:00+05:00",
    ):
        refused("bad-time", atlas.claim, "(p a)", valid_from=nonsense)
    period = {"valid_from": "2026-01-02", "valid_until": "2026-01-01"}
    assert "reversed" in refused("bad-period", atlas.claim, "(p a)", **period)
    refused("bad-commit", kb.match, "(p a)", as_of=kb.head + 1)
    refused("bad-commit", kb.match, "(p a)", as_of=-1)
