"""Real debates, which are not part of the project; their README holds the expected counts."""

from pathlib import Path

import pytest

import koinii
from koinii.formats.aif import import_maps

DATA = Path(__file__).parents[5] / "shared" / "data"
COLUMNS = (
    "content locutions", "speaker labels", "propositions", "inferences", "conflicts",
    "agreements", "questions",
)  # fmt: skip

pytestmark = [
    pytest.mark.skipif(not DATA.exists(), reason="needs ../shared"),
    pytest.mark.parametrize("folder", ["qt30", "us2016-tv", "xaif"]),
]


def maps(folder):
    return sorted((DATA / "aif" / folder).glob("*.json"))


def test_the_report_agrees_with_the_published_counts(kb, folder):
    lines = (DATA / "README.md").read_text(encoding="utf-8").splitlines()
    row = next(line for line in lines if line.startswith(f"| {folder} |"))
    report = import_maps(kb, maps(folder))
    counts = report.counts
    assert [report.files, *map(counts.get, COLUMNS)] == list(map(int, row.split("|")[2:-1]))
    for kind in ("conflict", "inference"):
        skipped = [entry for entry in report.skipped if entry.kind == kind and entry.reason]
        assert counts[f"{kind}s imported"] + len(skipped) == counts[f"{kind}s"]
    again = import_maps(kb, maps(folder))
    assert (again.added, again.counts, again.skipped) == (0, counts, report.skipped)


def test_file_by_file_gives_the_same_moves(kb, folder, transcript):
    import_maps(kb, maps(folder))
    with koinii.open() as other:
        for path in maps(folder):
            import_maps(other, [path])
        assert sorted(transcript(other)) == sorted(transcript(kb))
