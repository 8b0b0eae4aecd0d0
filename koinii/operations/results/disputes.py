"""Clashes, disputes, ballots and rulings."""

from typing import TYPE_CHECKING

from contexts.clashes import Clash
from contexts.reader import read
from contexts.terms import show
from koinii.adjudication.candidates import ConflictCandidate
from koinii.adjudication.disputes import Dispute
from koinii.adjudication.positions import ContestedConclusion
from koinii.adjudication.rulings import MajorityRuling, Ruling, Tally
from koinii.operations.results.result import Json, Replies, Result, listing
from koinii.operations.results.sentexes import read_all, read_sentex, write_all, write_sentex

if TYPE_CHECKING:
    from koinii.adjudication.standing import Standing


def _write_dispute(dispute: Dispute, replies: Replies) -> Json:
    return {
        "sentence": dispute.sentence.text,
        "kind": dispute.kind,
        "state": dispute.state,
        "pair": list(dispute.pair),
        "supporters": dispute.supporters,
        "opponents": dispute.opponents,
        "claims": write_all(dispute.claims, replies),
        "counterclaims": write_all(dispute.counterclaims, replies),
    }


def _read_dispute(item: Json) -> Dispute:
    claims, counterclaims = read_all(item["claims"]), read_all(item["counterclaims"])
    sides = (claims, counterclaims, item["supporters"], item["opponents"])
    return Dispute(claims[0].sentence, item["kind"], *sides, item["state"])


def _write_ruling(ruling: Ruling, replies: Replies) -> Json:
    removed = write_all(ruling.removed, replies)
    return {"handle": ruling.handle, "withdrawn": ruling.withdrawn, "removed": removed}


def _write_standing(standing: "Standing", replies: Replies) -> Json:
    sentex = write_sentex(standing.sentex, replies)
    return standing._asdict() | {"sentex": sentex, "because": list(standing.because)}


def _read_standing(item: Json) -> "Standing":
    from koinii.adjudication.standing import Standing

    sentex = read_sentex(item["sentex"])
    return Standing(sentex, item["label"], item["reason"], tuple(item["because"]))


STANDINGS = listing("standings", _write_standing, _read_standing)
DISPUTES = listing("disputes", _write_dispute, _read_dispute)
CLASHES = listing(
    "clashes",
    lambda clash, replies: {"kind": clash.kind, "sides": write_all(clash[1:], replies)},
    lambda item: Clash(item["kind"], *read_all(item["sides"])),
)
CANDIDATES = listing(
    "candidates",
    lambda candidate, replies: {
        "predicate": candidate.predicate,
        "subject": show(candidate.subject),
        "values": candidate.values,
        "claims": write_all(candidate.claims, replies),
    },
    lambda e: ConflictCandidate(e["predicate"], read(e["subject"]), read_all(e["claims"])),
)
CONTESTED = listing(
    "contested",
    lambda contested, replies: {
        "conclusion": write_sentex(contested.conclusion, replies),
        "premises": write_all(contested.premises, replies),
    },
    lambda item: ContestedConclusion(read_sentex(item["conclusion"]), read_all(item["premises"])),
)
TALLY = Result(
    "tally",
    lambda tally, _: {"for": tally.in_favour, "against": tally.against, "outcome": tally.outcome},
    lambda encoded: Tally(encoded["for"], encoded["against"]),
)
RULING = Result(
    "ruling", _write_ruling, lambda e: Ruling(e["handle"], e["withdrawn"], read_all(e["removed"]))
)
MAJORITY_RULING = Result(
    "majority",
    lambda ruling, replies: _write_ruling(ruling, replies) | TALLY.write(ruling.tally, replies),
    lambda e: MajorityRuling(e["handle"], e["withdrawn"], read_all(e["removed"]), TALLY.decode(e)),
)
