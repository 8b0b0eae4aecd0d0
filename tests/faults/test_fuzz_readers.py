"""The fuzzers' readers, without atheris: their seeds, and a few changes to each."""

from operator import methodcaller

import pytest

from fuzz.importing import Importing
from fuzz.mutations import changed_json
from fuzz.readers import READERS

IMPORTERS = (
    "knowledge-files",
    "capsules",
    "transcripts",
    "aif",
    "archives",
    "merges",
    "spreadsheets",
)


@pytest.mark.parametrize("name", IMPORTERS)
def test_an_importers_seed_is_accepted(name):
    # Otherwise the fuzzer would try nothing past the first refusal.
    read, seeds = READERS[name]
    assert all(read(seed).ok for seed in seeds())


@pytest.mark.parametrize("name", READERS)
def test_changed_input_is_read_or_refused(name):
    read, seeds = READERS[name]
    for seed in seeds():
        for number in range(5):
            read(changed_json(seed, number) or seed[: len(seed) * number // 5])


def test_an_import_is_verified_when_it_stores_a_new_shape():
    into = Importing()
    into.verify_every = 100
    sentences = ["(p A)", "(p A)", "(p B)", '(p "B")', "(p ?x)"]
    reports = [into(methodcaller("assert_", sentence, "CxA")) for sentence in sentences]
    assert [report is not None for report in reports] == [True, True, False, True, False]
