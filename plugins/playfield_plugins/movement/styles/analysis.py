"""Comparing styles: the tables and the findings."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from scipy.spatial import cKDTree

from playfield import Finding, InputError, Result, Study
from playfield.words import counted, listed
from playfield_plugins.movement.play.reading import in_sets, read_play
from playfield_plugins.movement.regions.areas import waypoints_of
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.styles import StyleParams, sentences
from playfield_plugins.movement.styles.own_fits import own_fit
from playfield_plugins.movement.styles.pairs import Pair, compare_pairs
from playfield_plugins.movement.styles.profiles import Profile, distances, profiles_on
from playfield_plugins.movement.styles.subjects import Subject, subjects
from playfield_plugins.numerics.rows import Row

_MOST_SUBJECTS, _LEAST_MINUTES = 16, 0.5
_MOST_CLAIMS = 3
_SPOT_SECONDS = 0.7  # a spot's radius, at running speed


def compare_styles(study: Study, params: StyleParams) -> Result:
    play, survey = in_sets(read_play(study, params.by).lasting(), params.second_set), study.state.values["survey"]
    everyone = subjects(play, waypoint := waypoints_of(play, study), params.aliases)
    chosen = [subject for subject in everyone if subject.minutes >= _LEAST_MINUTES][:_MOST_SUBJECTS]
    if not everyone:
        raise InputError(f"The recordings name no {play.grouped_by}, so there is nothing to compare.")
    if not chosen:
        raise InputError(f"No {play.grouped_by} has half a minute of play, so there is nothing to compare.")
    regions, layout = study.analyses["regions"], Layout.of(study.features)
    names = [f"{row['name']} ({row['region']})" for row in regions.tables["regions"].to_pylist()]
    profiles = profiles_on(np.asarray(regions.arrays["labels"])[waypoint], len(names), play, chosen)
    rows = [_summary(study, layout, subject, profiles[subject.name], params.seed) for subject in chosen]
    pairs = compare_pairs(play, chosen, survey["speed"])
    claims = [_claim(pair, profiles, names) for pair in pairs]
    descriptions = [sentences.about(row, profiles[row["name"]], names) for row in rows]
    fair = [pair for pair in pairs if not pair.partial]
    for row, description in zip(rows, descriptions, strict=True):
        own = [pair.names for pair in fair if pair.differs and row["name"] in pair.names]
        unlike = [name for names in own for name in names if name != row["name"]]
        row["sentence"] = f"{description} {sentences.standing(unlike)}" if fair and not row["partial"] else description
    whole_first = [text for _, text in sorted(zip(rows, descriptions, strict=True), key=lambda one: one[0]["partial"])]

    shares = [
        {"name": name, "region": region, "share": share}
        for name, profile in profiles.items()
        for region, share in enumerate(profile.shares, 1)
    ]
    own_fits = [own_fit(study, layout, subject) for subject in chosen]
    graphs = {name: pa.concat_tables([fit[name] for fit in own_fits]) for name in own_fits[0]}
    apart = [_distance_row(pair, claim, profiles, params.seed) for pair, claim in zip(pairs, claims, strict=True)]
    tables = {"styles": rows, "style_shares": shares, "style_distances": apart}
    warnings = [] if pairs else [f"Only one {play.grouped_by} has enough play, so nothing is compared."]
    if left_out := [subject.name for subject in everyone[len(chosen) :]]:
        warnings.append(f"Not compared, for having the least play: {listed(left_out)}.")
    return Result(
        tables={name: pa.Table.from_pylist(found) for name, found in tables.items() if found}
        | {"style_affinities": graphs.pop("style_affinities")},
        bulk=graphs,
        values={"compared": play.grouped_by, "prominence": 1},
        findings=[*_headline(pairs, claims, chosen, play.grouped_by), *whole_first[:6]],
        warnings=warnings,
    )


def _summary(study: Study, layout: Layout, subject: Subject, profile: Profile, seed: int) -> Row:
    presence = np.bincount(subject.waypoint, subject.seconds, len(layout.seconds)) / subject.seconds.sum()
    radius = _SPOT_SECONDS * study.state.values["survey"]["speed"]
    radius = np.clip(radius, *np.linalg.norm(np.ptp(layout.positions, axis=0)) * np.array([0.03, 0.08]))
    spots = cKDTree(layout.positions).query_ball_point(layout.positions[np.argsort(-presence)[:20]], radius)
    row = {
        "name": subject.name,
        "minutes": subject.minutes,
        "recordings": subject.recordings,
        "partial": subject.partial,
        "moves_per_minute": subject.moves(len(presence)).sum() / subject.minutes,
        "changes_per_minute": profile.moves.sum() / subject.minutes,
        "predictability": profile.predictability(),
        "at_one_spot": max(presence[spot].sum() for spot in spots),
        "own_variation": profile.own_variation(seed),
    }
    return row | {"manner": sentences.manner(row, profile.k)}


def _claim(pair: Pair, profiles: Mapping[str, Profile], regions: Sequence[str]) -> Finding:
    if pair.differs:
        first, second = (profiles[name].shares for name in pair.names)
        sentence = sentences.difference(pair, first, second, regions)
    else:
        sentence = f"{listed(pair.names)}: no detectable difference. {sentences.remedy(pair)}"
    return Finding(sentence, "difference", pair.differs and not pair.partial, sentences.evidence(pair))


def _distance_row(pair: Pair, claim: Finding, profiles: Mapping[str, Profile], seed: int) -> Row:
    first, second = pair.names
    found, by_chance = distances(profiles[first], profiles[second], seed)
    return {
        "first": first,
        "second": second,
        "distance": found,
        "by_chance": by_chance,
        "p_value": pair.p_value,
        "partial": pair.partial,
        "differs": pair.differs,
        "sentence": str(claim),
        "unit": pair.verdict.unit,
        "evidence": claim.evidence,
    }


def _headline(pairs: Sequence[Pair], claims: Sequence[Finding], chosen: Sequence[Subject], by: str) -> list[Finding]:
    """With several pairs: how many differ, and then the clearest of those."""
    fair = [(pair, claim) for pair, claim in zip(pairs, claims, strict=True) if not pair.partial]
    if len(pairs) <= 1 or len(fair) == 1:
        return [claim for _, claim in fair] or [*claims]
    if not fair:
        sentence = (
            f"Of the {counted(len(chosen), by)}, too few are seen throughout for a fair comparison. "
            "A recording that follows each, or one made by the server, would settle it."
        )
        return [Finding(sentence, "difference", False, "Not tested: being seen only in part looks like a style.")]
    fair.sort(key=lambda one: (one[0].p_value, one[0].verdict.p_value))
    held, whole = [claim for _, claim in fair if claim.supported], sum(not subject.partial for subject in chosen)
    among = f"Of {counted(len(fair), 'pair')} among {counted(whole, by)}{' seen throughout' * (whole < len(chosen))}"
    clearest, its_claim = fair[0]
    if held:
        sentence = (
            f"{among}, {len(held)} {'differs' if len(held) == 1 else 'differ'} by more than their own play varies."
        )
    else:
        sentence = (
            f"{among}, none differs detectably. {listed(clearest.names)} come nearest. {sentences.remedy(clearest)}"
        )
    evidence = f"The clearest pair is {listed(clearest.names)}. {its_claim.evidence}"
    return [Finding(sentence, "difference", bool(held), evidence), *held[:_MOST_CLAIMS]]
