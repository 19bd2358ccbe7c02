"""Comparing styles: the tables and the findings."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from playfield import Finding, InputError, Result, Study
from playfield.words import listed
from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.play.reading import in_sets, read_play
from playfield_plugins.movement.play.sessions import session_units
from playfield_plugins.movement.regions.areas import waypoints_of
from playfield_plugins.movement.regions.layout import Layout, labels_of, titles_of
from playfield_plugins.movement.styles import StyleParams, sentences
from playfield_plugins.movement.styles.distances import distance_and_chance, own_variation
from playfield_plugins.movement.styles.gaps import Gaps
from playfield_plugins.movement.styles.headline import headline
from playfield_plugins.movement.styles.own_fits import own_fit
from playfield_plugins.movement.styles.pairs import Pair, compare_pairs
from playfield_plugins.movement.styles.profiles import Profile, profiles_on
from playfield_plugins.movement.styles.sectors import sectors
from playfield_plugins.movement.styles.spots import share_at_one_spot
from playfield_plugins.movement.styles.subjects import Subject, subjects
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.rows import Row

_MOST_SUBJECTS = 16
_LEAST_MINUTES = 0.5
_MOST_DESCRIBED = 6


def compare_styles(study: Study, params: StyleParams) -> Result:
    play = in_sets(read_play(study, params.by), params.second_set)
    by = str(play.grouped_by)
    waypoint = waypoints_of(play, study)
    everyone = subjects(play, waypoint, params.aliases)
    noun = "result" if by == "won" else by
    chosen = _with_enough_play(everyone, noun)

    layout = Layout.of(study.features)
    regions = titles_of(study)
    region = labels_of(study)[waypoint]
    profiles = profiles_on(region, len(regions), play, chosen)
    session = session_units(study, play.recording.names)
    pairs, claims = judged(play, chosen, region, regions, session, params.seed)
    rows = [_summary(subject, profiles[subject.name], layout, play, params.seed) for subject in chosen]
    descriptions = {}
    for row in rows:
        name = row["name"]
        descriptions[name] = sentences.about(row, profiles[name], regions)
        row["sentence"] = descriptions[name] + sentences.standing(name, pairs)
    seen_throughout_first = sorted(chosen, key=lambda subject: subject.partial)
    described = [descriptions[subject.name] for subject in seen_throughout_first[:_MOST_DESCRIBED]]

    tables = {"styles": pa.Table.from_pylist(rows), "style_shares": _shares(profiles)}
    if pairs:
        tables["style_distances"] = _distances(pairs, claims, profiles, params.seed)
    own_fits = [own_fit(study, layout, subject) for subject in chosen]
    bulk = {name: pa.concat_tables(fit[name] for fit in own_fits) for name in own_fits[0]}
    tables["style_affinities"] = bulk.pop("style_affinities")
    return Result(
        tables=tables,
        bulk=bulk,
        values={"compared": by, "prominence": 1},
        findings=[*headline(pairs, claims, chosen, noun), *described],
        warnings=_warnings(chosen, everyone[len(chosen) :], noun),
    )


def judged(
    play: Play, chosen: Sequence[Subject], region: Indexes, regions: Sequence[str], session: Indexes, seed: int
) -> tuple[list[Pair], list[Finding]]:
    """Every pair, and its finding. `region` has each sample's, and `session` each recording's."""
    sector = sectors(play.position, play.speed)
    count = int(sector.max()) + 1
    in_sectors = profiles_on(sector, count, play, chosen)
    pairs = compare_pairs(play, chosen, in_sectors, session)
    homes = [regions[int(np.bincount(region[sector == own], minlength=1).argmax())] for own in range(count)]
    gaps = Gaps(profiles_on(region, len(regions), play, chosen), regions, in_sectors, homes, seed)
    return pairs, [sentences.claim(pair, gaps) for pair in pairs]


def _with_enough_play(everyone: Sequence[Subject], by: str) -> list[Subject]:
    if not everyone:
        raise InputError(f"The recordings name no {by}, so there is nothing to compare.")
    chosen = [subject for subject in everyone if subject.minutes >= _LEAST_MINUTES]
    if not chosen:
        raise InputError(f"No {by} has half a minute of play, so there is nothing to compare.")
    return chosen[:_MOST_SUBJECTS]


def _warnings(chosen: Sequence[Subject], left_out: Sequence[Subject], by: str) -> list[str]:
    warnings = []
    if len(chosen) == 1:
        warnings.append(f"Only one {by} has enough play, so nothing is compared.")
    if left_out:
        warnings.append(f"Not compared, for having the least play: {listed([one.name for one in left_out])}.")
    return warnings


def _summary(subject: Subject, profile: Profile, layout: Layout, play: Play, seed: int) -> Row:
    row = {
        "name": subject.name,
        "minutes": subject.minutes,
        "recordings": subject.recordings,
        "partial": subject.partial,
        "moves_per_minute": subject.moves(len(layout)).sum() / subject.minutes,
        "changes_per_minute": profile.moves.sum() / subject.minutes,
        "predictability": profile.predictability(),
        "at_one_spot": share_at_one_spot(subject, layout.positions, play),
        "own_variation": own_variation(profile, seed),
    }
    return row | {"manner": sentences.manner(row, profile.k)}


def _shares(profiles: Mapping[str, Profile]) -> pa.Table:
    rows = [
        {"name": name, "region": region, "share": share}
        for name, profile in profiles.items()
        for region, share in enumerate(profile.shares, 1)
    ]
    return pa.Table.from_pylist(rows)


def _distances(
    pairs: Sequence[Pair], claims: Sequence[Finding], profiles: Mapping[str, Profile], seed: int
) -> pa.Table:
    rows = []
    for pair, claim in zip(pairs, claims, strict=True):
        first, second = pair.names
        distance, by_chance = distance_and_chance(profiles[first], profiles[second], seed)
        rows.append(
            {
                "first": first,
                "second": second,
                "distance": distance,
                "by_chance": by_chance,
                "p_value": pair.claim.p,
                "partial": pair.partial,
                "differs": pair.differs,
                "sentence": str(claim),
                "unit": "match" if pair.is_across_matches else "stretch",
                "evidence": claim.evidence,
            }
        )
    return pa.Table.from_pylist(rows)
