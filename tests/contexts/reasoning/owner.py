"""Short spellings for the example tests."""

import pytest

import koinii


class Owner:
    def __init__(self, kb):
        self.kb = kb
        self.retract = kb.retract

    def say(self, sentence, context="CxLeft", **details):
        return self.kb.assert_(sentence, context, **details)

    def insist(self, sentence, context="CxLeft", **details):
        return self.say(sentence, context, strength="monotonic", **details)

    def see(self, viewer, seen, strength="monotonic"):
        return self.say(f"(genlCx {viewer} {seen})", "CxUniverse", strength=strength)

    def hide(self, handle, context):
        return self.insist(f"(except (sentexHandle {handle}))", context)

    def places(self, sentence, **when):
        return sorted(sentex.context for sentex in self.kb.match(sentence, **when))

    def only(self, sentence, **when):
        (sentex,) = self.kb.match(sentence, **when)
        return sentex

    def refusal(self, sentence, context="CxLeft"):
        """The code with which the write is refused. It must change nothing."""
        before = self.kb.head, self.kb.match("?anything")
        with pytest.raises(koinii.KoiniiError) as refused:
            self.say(sentence, context)
        assert (self.kb.head, self.kb.match("?anything")) == before
        return refused.value.code
