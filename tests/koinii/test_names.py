import pytest

import koinii


def test_an_object_given_for_its_name_is_told_the_cure(kb, deploy, atlas):
    for call in (lambda: kb.match("(p ?x)", deploy), lambda: deploy.held_by(atlas)):
        with pytest.raises(koinii.KoiniiError, match=r"pass its \.name"):
            call()
    with pytest.raises(koinii.KoiniiError, match="write Cx, a capital"):
        kb.match("(p ?x)", koinii.Symbol("Deploy"))
