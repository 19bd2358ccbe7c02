"""What the reader is told first of all the pairs."""

from collections.abc import Sequence

from playfield import Finding, claims
from playfield.words import counted
from playfield_plugins.movement.styles.pairs import Pair
from playfield_plugins.movement.styles.sentences import TOPIC
from playfield_plugins.movement.styles.subjects import Subject

_MOST_CLAIMS = 3


def headline(pairs: Sequence[Pair], findings: Sequence[Finding], subjects: Sequence[Subject], by: str) -> list[str]:
    """With several pairs: how many differ, and then the widest gaps. `findings` has each pair's."""
    if not pairs:
        return []
    fair = {finding: pair for pair, finding in zip(pairs, findings, strict=True) if not pair.partial}
    sought = f"a difference among the {counted(len(subjects), by)}"
    if not fair:
        return [
            claims.untested(TOPIC, sought, "too few are seen throughout, and being seen in part looks like a style")
        ]
    if len(fair) == 1:
        return list(fair)

    tested = [pair.claim for pair in fair.values() if pair.claim.test]
    if not tested:
        confounder = next(iter(fair.values())).claim.confounded_with
        why = f"it cannot be told apart from {confounder}" if confounder else "it takes about two minutes of each"
        return [claims.untested(TOPIC, sought, why)]
    held = [finding for finding in fair if finding.supported]
    if not held:
        return [claims.largest_first(tested)[0].finding(TOPIC, "", sought)]
    held.sort(key=lambda finding: -abs(finding.effect or 0))
    verb = "differs" if len(held) == 1 else "differ"
    among = f"Of {counted(len(tested), 'pair')} that can be compared fairly"
    return [f"{among}, {len(held)} {verb} by more than chance explains.", *held[:_MOST_CLAIMS]]
