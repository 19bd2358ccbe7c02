"""What a test gives for one candidate, and how that becomes a finding."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import isfinite

from playfield.model.findings import Finding
from playfield.model.words import counted

ERROR_RATE = 0.03
"""The share of runs without an effect in which a topic may have a supported finding.

The promise is one in twenty. The rest is room for tests that are approximate, and for units that are not quite apart.
"""
CONFIDENCE = 0.95
"""Of every interval."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One candidate of a family, such as one place of twelve."""

    index: int
    """Its position in the family."""
    value: float
    """What was seen: in the second group, or in this place."""
    baseline: float
    """What that is held against: the first group, other places, chance, or a bound."""
    effect: float
    low: float
    high: float
    p: float
    """Corrected for the whole family."""
    units: int
    noun: str
    """What a unit is called."""
    test: str
    """A phrase that names it, for the methods paragraph."""
    family: int = 1
    """How many candidates were tried."""
    least: float = 0.0
    """A smaller effect is not worth telling, however sure."""
    confounded_with: str = ""
    """The stratum that the groups cannot be told apart from, if any."""

    @property
    def holds(self) -> bool:
        """Whether it passed its test."""
        return self.p <= ERROR_RATE and abs(self.effect) >= self.least

    @property
    def rests_on(self) -> str:
        """Such as `19 rounds`."""
        return counted(self.units, self.noun)

    def interval(self, spelling: str = ".2f", scale: float = 1.0) -> str:
        """Such as `1.10 to 5.00`. For a fall, it is that of the fall's size."""
        sign = -1 if self.effect < 0 else 1
        low, high = sorted([sign * scale * self.low, sign * scale * self.high])
        return f"{low:z{spelling}} to {high:z{spelling}}"

    def amount(self, spelling: str = ".2f", what: str = "", scale: float = 1.0) -> str:
        """The effect's size with its interval, such as `3.20 deaths (1.10 to 5.00)`."""
        size = f"{abs(self.effect) * scale:{spelling}} {what}".rstrip()
        return f"{size} ({self.interval(spelling, scale)})"

    def among(self, tries: int) -> "Claim":
        """As one of so many tests, for when their number is known only afterwards."""
        tries = max(tries, 1)
        return replace(self, p=min(self.p * tries, 1.0), family=self.family * tries)

    def measured_by(self, size: "Claim") -> "Claim":
        """This verdict with the effect of `size`, where what is best tested is not what a reader can best picture."""
        return replace(size, index=self.index, p=self.p, test=self.test, family=self.family)

    def finding(self, topic: str, sentence: str, sought: str, *, measure: str = "", also: bool = True) -> Finding:
        """The sentence if the claim holds; else one that says that `sought`, such as "a deadlier place", was not shown.

        `measure` tells apart a topic's effects that are in different units. `also` is any further condition.
        """
        holds = self.holds and also
        if self.confounded_with:
            return untested(topic, sought, f"it cannot be told apart from {self.confounded_with}")
        if not self.test:
            return untested(topic, sought, "there is nothing to compare with")
        if not holds:
            sentence = f"There is no clear evidence of {sought}, over {self.rests_on}. That does not rule it out."
        tried = f", corrected for {self.family:,} candidates" if self.family > 1 else ""
        evidence = f"p = {self.p:.2g} over {self.rests_on}, by {self.test}{tried}."
        if self.p <= ERROR_RATE and not holds:
            evidence += " That passes, but the effect is too small or too uncertain to be called so."
        return Finding(
            sentence,
            topic,
            holds,
            evidence,
            effect=_if_finite(self.effect),
            low=_if_finite(self.low),
            high=_if_finite(self.high),
            units=self.units,
            test=self.test,
            sought=sought,
            measure=measure,
        )


def untested(topic: str, sought: str, why: str) -> Finding:
    """For a claim that the data cannot carry. `why` is a clause, such as "there is only one session"."""
    sentence = f"There was no test for {sought}: {why}."
    return Finding(sentence, topic, False, f"Not tested: {why}.", sought=f"{sought} ({why})")


def largest_first(claims: Iterable[Claim]) -> list[Claim]:
    """Those that hold, by the size of their effect. If none does, only the one that came nearest."""
    claims = list(claims)
    held = [claim for claim in claims if claim.holds]
    if held:
        return sorted(held, key=lambda claim: -abs(claim.effect))
    return sorted(claims, key=lambda claim: claim.p)[:1]


def those_supported(findings: Iterable[Finding]) -> list[Finding]:
    """Of findings that seek one thing. If none is supported, only the first, so that none denies another."""
    findings = list(findings)
    return [finding for finding in findings if finding.supported] or findings[:1]


def _if_finite(value: float) -> float | None:
    return float(value) if isfinite(value) else None
