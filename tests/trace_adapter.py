"""Makes each step of a behavioural trace through the public API. It only translates."""

import re

import koinii
from koinii import speech_acts
from koinii.adjudication import lifecycle, rulings
from koinii.conversation.rebuttals import rebuttal_of
from koinii.speaker import Speaker

STRING_OR_HANDLE = re.compile(r'"(?:[^"\\]|\\.)*"|\(sentexHandle (h?\d+)\)')


class Adapter:
    def __init__(self, location=None):
        self.milliseconds = 1_800_000_000_000
        self.kb = koinii.open(location, clock=lambda: self.milliseconds / 1000)
        self.vocabulary = {sentex.handle for sentex in self.kb.match("?anything")}
        self.handles = {}
        self.labels = {}

    def step(self, inputs):
        op = inputs.pop("op")
        if "target" in inputs:
            inputs["target"] = self.handles[inputs["target"]]
        if "dispute" in inputs:
            inputs["dispute"] = [self.handles[label] for label in inputs["dispute"]]
        for name in {"sentence", "pattern", "question", "content", "ground", "upheld"} & {*inputs}:
            inputs[name] = koinii.read(self.rename(inputs[name], self.handles.get))
        try:
            return getattr(self, "do_" + op)(**inputs)
        except koinii.KoiniiError as error:
            return {"error": error.code}

    # Labels and rows

    @staticmethod
    def rename(text, replacement):
        return STRING_OR_HANDLE.sub(
            lambda found: f"(sentexHandle {replacement(found[1])})" if found[1] else found[0], text
        )

    def label(self, handle, prefix=""):
        if handle in self.labels:
            return {prefix + "same_as": self.labels[handle]}
        label = self.labels[handle] = f"h{len(self.labels) + 1}"
        self.handles[label] = handle
        return {prefix + "as": label}

    def printed(self, term):
        return self.rename(koinii.show(term), lambda number: self.labels.get(int(number), number))

    def sentence(self, sentex):
        if not sentex.negated and sentex.predicate in ("implies", "exceptWhen"):
            return "<rule>" if sentex.predicate == "implies" else "<exception>"
        return self.printed(sentex.sentence)

    def gone(self, removed):
        return [self.labels[s.handle] for s in removed if s.handle in self.labels]

    def clash(self, clash):
        return [clash.kind, sorted([self.sentence(side), side.context] for side in clash[1:])]

    def replies(self, sentexes):
        return {"expect": [[self.sentence(s), s.context, s.creator] for s in sentexes]}

    # Writes

    def do_join(self, agent, channel):
        return {"expect": speech_acts.speaker_context(self.kb, channel, agent)}

    def do_claim(self, agent, sentence, context=None):
        return self.label(speech_acts.assert_claim(self.kb, agent, sentence, context))

    def do_query(self, agent, question, context=None):
        return self.label(speech_acts.pose_query(self.kb, agent, question, context))

    def do_answer(self, agent, content, target):
        return self.label(speech_acts.answer(self.kb, agent, content, target))

    def do_endorse(self, agent, target):
        return self.label(speech_acts.endorse(self.kb, agent, target))

    def do_justify(self, agent, ground, target):
        return self.label(speech_acts.justify(self.kb, agent, ground, target))

    def do_dispute(self, agent, target):
        edge = speech_acts.dispute(self.kb, agent, target)
        rebuttal = rebuttal_of(self.kb.engine.rows, self.kb.sentex(edge))
        return self.label(rebuttal.handle, "rebuttal_") | self.label(edge)

    def do_not_understood(self, agent, target):
        return self.label(speech_acts.not_understood(self.kb, agent, target))

    def do_refuse(self, agent, target):
        return self.label(speech_acts.refuse(self.kb, agent, target))

    def do_retract(self, target):
        report = speech_acts.retract_move(self.kb, target)
        gone = self.gone(report.removed)
        return {"expect": {"gone": gone, "removed_sentexes": report.removed_sentexes}}

    def do_assert(self, sentence, context, creator, strength="default"):
        return self.label(self.kb.assert_(sentence, context, creator, strength))

    def do_vote(self, agent, stance, target):
        return self.label(Speaker(self.kb, agent).vote(target, stance))

    def do_disregard(self, agent, target):
        return self.label(Speaker(self.kb, agent).disregard(target))

    def do_rule(self, arbiter, dispute, upheld, channel):
        ruling = rulings.rule(self.kb, arbiter, dispute, upheld, channel)
        return self.label(ruling.handle) | {"expect": {"gone": self.gone(ruling.removed)}}

    def do_resolve_by_majority(self, dispute, target, channel):
        ruling = rulings.resolve_by_majority(self.kb, dispute, target, channel)
        labelled = {} if ruling.handle is None else self.label(ruling.handle)
        return labelled | {
            "expect": {
                "for": ruling.tally.in_favour,
                "against": ruling.tally.against,
                "outcome": ruling.outcome,
                "withdrawn": [self.labels[handle] for handle in ruling.withdrawn],
                "gone": self.gone(ruling.removed),
            }
        }

    def do_advance_clock(self, ms):
        self.milliseconds += ms
        return {}

    def do_notify(self, channel):
        return {"expect": [self.clash(clash) for clash in lifecycle.notify(self.kb, channel)]}

    def do_sweep_stale(self, channel):
        return {"expect": [self.clash(clash) for clash in lifecycle.sweep_stale(self.kb, channel)]}

    def do_reopen(self, dispute):
        return {"expect": self.kb.reopen(dispute)}

    # Reads

    def do_match(self, pattern, context=None):
        found = self.kb.match(pattern, context, exact=True)
        return {"expect": [[self.sentence(sentex), sentex.context] for sentex in found]}

    def do_ask(self, pattern, context):
        found = self.kb.ask(pattern, context)
        return {"expect": [{name: self.printed(term) for name, term in b.items()} for b in found]}

    def do_answers_to(self, target, context=None):
        return self.replies(speech_acts.answers_to(self.kb, target, context, exact=True))

    def do_endorsements_of(self, target, context=None):
        return self.replies(speech_acts.endorsements_of(self.kb, target, context, exact=True))

    def do_responder_of(self, target):
        return {"expect": speech_acts.responder_of(self.kb, target)}

    def do_sees(self, context, other):
        return {"expect": self.kb.sees(context, other)}

    def do_strength_of(self, target):
        sentex = self.kb.sentex(target)
        return {"expect": sentex and sentex.strength}

    def do_contradictions(self):
        return {"expect": [self.clash(clash) for clash in self.kb.contradictions()]}

    def do_conflicts(self):
        return {"expect": [self.clash(clash) for clash in self.kb.conflicts()]}

    def do_disputes_in(self, context):
        levels = {"contradiction": self.kb.contradictions, "conflict": self.kb.conflicts}
        rows = [[*self.clash(c), level] for level, read in levels.items() for c in read(context)]
        return {"expect": rows}

    def do_disputed(self, context, sentence=None):
        return {"expect": self.kb.disputed(sentence, context)}

    def do_argue(self, sentence, context):
        return {"expect": self.kb.argue(sentence, context)}

    def do_dispute_state(self, dispute):
        return {"expect": self.kb.dispute_state(dispute)}

    def do_tally(self, target):
        votes = rulings.tally(self.kb, target)
        return {"expect": {"for": votes.in_favour, "against": votes.against}}

    def do_state(self):
        added = [change.sentex.handle for change in self.kb.changes() if change.kind == "added"]
        stored = [self.kb.sentex(handle) for handle in added if handle not in self.vocabulary]
        return {
            "expect": [
                [self.sentence(s), s.context, s.creator, s.believed, "asserted"]
                if s.asserted
                else [self.sentence(s), s.context, None, True, "derived"]
                for s in stored
                if s and (s.asserted or s.believed) and s.context != "CxAdjudication"
            ]
        }
