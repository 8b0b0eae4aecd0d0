"""Atlas has claimed that the release is ready, and Boreas has disputed it."""

from datetime import UTC, datetime

import pytest

import koinii

READY, NOT_READY = "(ready Release)", "(not (ready Release))"


class Scene:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.kb = koinii.open(clock=lambda: self.now)
        self.deploy = self.kb.channel("CxDeploy")
        self.atlas, self.boreas, self.cyra = map(self.deploy.join, ("Atlas", "Boreas", "Cyra"))
        self.claim = self.atlas.claim(READY)
        self.challenge = self.boreas.dispute(self.claim)
        self.rebuttal = self.boreas.claim(NOT_READY)

    def verdict(self):
        return self.deploy.argue(READY)

    def refusal(self, call, *arguments, **options):
        """The code with which the call is refused. It must change nothing."""
        before = self.kb.head
        with pytest.raises(koinii.KoiniiError) as refused:
            call(*arguments, **options)
        assert self.kb.head == before
        return refused.value.code
