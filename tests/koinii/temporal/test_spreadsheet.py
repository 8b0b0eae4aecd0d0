from pathlib import Path

import pytest

import koinii
from koinii.temporal import import_facts

EXAMPLE = Path(__file__).parents[3] / "examples/temporal/ferries.csv"
HEADER = "entity,attribute,value,source,valid_from,valid_until\n"


@pytest.fixture
def load(desk, tmp_path):
    def load(text, **options):
        path = tmp_path / "facts.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return import_facts(desk.kb, path, **options)

    return load


def test_the_example_imports_once(desk):
    done = []
    report = import_facts(desk.kb, EXAMPLE, progress=lambda *step: done.append(step))
    assert report.counts == {"rows": 8, "sources": 4, "new assertions": 8}
    assert done[-1][0] == done[-1][1]
    assert sorted(desk.values()) == ["02", "04", "07", "07", "Lindqvist, Åsa", "battery"]
    head = desk.kb.head
    assert (import_facts(desk.kb, EXAMPLE).added, desk.kb.head) == (0, head)


def test_an_import_neither_corrects_nor_undoes_a_correction(desk, load):
    load(HEADER + "Ferry,berth,A,Atlas")
    load(HEADER + "Ferry,berth,B,Atlas")
    assert desk.values() == ["A", "B"]
    desk.state("C")
    report = load(HEADER + "Ferry,berth,A,Atlas")
    assert (report.added, desk.values()) == (0, ["C"])
    assert "corrected" in report.skipped[0].reason


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + HEADER.replace("\n", "\r\n") + "Ferry,berth,007,Atlas,2025-03-14,\r\n",
        "sep=;\nBerths\n\nSource; Entity ;ATTRIBUTE;Value;Valid From\n"
        ";;\nAtlas;Ferry;berth;007;14.3.2025",
        '"Berths" of 2025\n' + HEADER + "Ferry,berth,007,Atlas,2025/03/14\n" + HEADER + "# end\n",
        HEADER.replace(",", "\t") + "Ferry\tberth\t007\tAtlas\tMarch 14, 2025\t\t\n",
        HEADER + 'Ferry, berth, "007", Atlas , 14-Mar-2025,\n \n',
        HEADER + "Ferry,berth,007,Atlas,3/14/2025 2:00:00+02:00",
        HEADER + "Ferry,berth,007,Atlas,2025-03-14 00:00 UTC\nTug,berth,,Atlas",
    ],
)
def test_files_as_people_save_them(desk, load, text):
    load(text)
    (found,) = desk.current(at="any")
    assert desk.fact("007", start="2025-03-14T00:00:00Z").items() <= found.items()


@pytest.mark.parametrize(("order", "day"), [("dmy", "2025-04-03"), ("mdy", "2025-03-04")])
def test_the_date_order_settles_an_ambiguous_date(desk, load, order, day):
    load(HEADER + "Ferry,berth,A,Atlas,03/04/2025", date_order=order)
    assert desk.current()[0]["valid_from"].startswith(day)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("Ferry,berth,A,Atlas,03/04/2025", "ambiguous-date"),
        ("Ferry,berth,A,Atlas,45730", "bad-time"),
        ("Ferry,berth,A,Atlas,1701011200", "bad-time"),
        ("Ferry,berth,A,Atlas,3/14/25", "bad-time"),
        ("Ferry,berth,A,Atlas,2025-03-14 09:30", "bad-time"),
        ("Ferry,berth,A,Atlas,2025-03-14,2025-03-13", "bad-period"),
        ("Ferry,berth,A", "bad-csv"),
        ("Ferry,berth,A,Atlas,,,more", "bad-csv"),
        ('Ferry,berth,A,"Atlas\nTug,berth,B,Atlas', "bad-csv"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(desk, load, row, code):
    with desk.kb.transaction(), pytest.raises(koinii.KoiniiError, match="row 3: ") as refusal:
        load(HEADER + "Tug,berth,A,Atlas\n" + row)
    assert refusal.value.code == code
    assert (desk.values(at="any"), desk.kb.agents()) == ([], [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no column for entity"),
        ("entity,attribute,value\na,b,c", "no column for source"),
        ("entity,attribute,value,source,end\n", "looks like a bound"),
        ("entity,attribute,value,source,Value\n", "Two columns"),
        (HEADER.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused(load, text, reason):
    with pytest.raises(koinii.KoiniiError, match=reason):
        load(text)
