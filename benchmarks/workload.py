"""The moves workload: twenty agents in one channel, in a fixed pseudo-random mix of moves."""

import time
from collections import Counter
from collections.abc import Callable

import koinii

AGENTS = 20
CHANNEL = "CxBench"


class Workload:
    """Sentences are passed as text, so the time includes reading them."""

    def __init__(
        self,
        kb: koinii.KnowledgeBase,
        agents: int = AGENTS,
        timer: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.kb = kb
        self.channel = kb.channel(CHANNEL)
        self.agents = [self.channel.join(f"AgentA{number}") for number in range(agents)]
        self.claims: list[tuple[int, int, str]] = []
        self.queries: list[int] = []
        self.made = 0
        self.seconds: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self._timer = timer
        self._state = 42

    def _draw(self, below: int) -> int:
        self._state = 48271 * self._state % 2147483647
        return self._state % below

    def run(self, moves: int) -> None:
        for _ in range(moves):
            self._move()

    def _move(self) -> None:
        roll, who, pick = self._draw(100), self._draw(len(self.agents)), self._draw(1000000007)
        number, agent = self.made, self.agents[who]
        self.made += 1
        if roll < 40 or (roll >= 65 and not self.claims):
            sentence = f"(rel{number % 10} S{number} O{pick % 100})"
            self.claims.append((self._timed("claim", agent.claim, sentence), who, sentence))
        elif roll < 50 or (roll < 65 and not self.queries):
            self.queries.append(self._timed("query", agent.query, koinii.Symbol(f"Q{number}")))
        elif roll < 65:
            question = self.queries[pick % len(self.queries)]
            self._timed("answer", agent.answer, question, koinii.Symbol(f"V{number}"))
        else:
            place = pick % len(self.claims)
            claim, owner, _ = self.claims[place]
            other = self.agents[(who + 1) % len(self.agents) if who == owner else who]
            if roll < 85:
                self._timed("endorse", other.endorse, claim)
            elif roll < 90:
                self._timed("justify", other.justify, claim, koinii.Symbol(f"G{number}"))
            elif roll < 95:
                self._timed("dispute", other.dispute, claim)
            else:
                self._timed("retract", self.agents[owner].retract, claim)
                self.claims[place] = self.claims[-1]
                self.claims.pop()

    def _timed(self, kind, call, *arguments):
        start = self._timer()
        result = call(*arguments)
        self.seconds[kind] += self._timer() - start
        self.counts[kind] += 1
        return result

    @property
    def rate(self) -> float:
        return self.made / self.seconds.total()

    def microseconds(self) -> dict[str, float]:
        return {kind: round(1e6 * self.seconds[kind] / n, 1) for kind, n in self.counts.items()}
