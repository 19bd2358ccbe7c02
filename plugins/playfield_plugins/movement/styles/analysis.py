"""Comparing styles: the tables and the findings."""

from itertools import combinations

import numpy as np
import pyarrow as pa
from scipy.spatial import cKDTree
from scipy.stats import false_discovery_control

from playfield import InputError, Result, Study
from playfield.words import counted, listed
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.styles import StyleParams, sentences
from playfield_plugins.movement.styles.own_fits import own_fit
from playfield_plugins.movement.styles.profiles import Profile, compare
from playfield_plugins.movement.styles.subjects import Subject, subjects
from playfield_plugins.numerics.arrays import random_stream
from playfield_plugins.numerics.rows import Row

_MOST_SUBJECTS, _LEAST_MINUTES = 16, 0.5
_SPOT_SECONDS = 0.7  # a spot's radius, at running speed


def compare_styles(study: Study, params: StyleParams) -> Result:
    stoppages = [study.state.values["survey"].get(kind, {}) for kind in ("time_outs", "warmups")]
    everyone = subjects(study.features.bulk["visits"], params, stoppages)
    chosen = [subject for subject in everyone if subject.minutes >= _LEAST_MINUTES][:_MOST_SUBJECTS]
    if not chosen:
        raise InputError(f"No {params.by} has half a minute of play, so there is nothing to compare.")
    regions, layout, random = study.analyses["regions"], Layout.of(study.features), random_stream(params.seed, "styles")
    labels = np.asarray(regions.arrays["labels"])
    names = [f"{row['name']} ({row['region']})" for row in regions.tables["regions"].to_pylist()]
    profiles = {subject.name: Profile.of(subject, labels) for subject in chosen}
    rows = [_summary(study, layout, subject, profiles[subject.name], random) for subject in chosen]
    pairs = _pairs(rows, profiles, random)
    for pair in pairs:
        pair["sentence"] = sentences.between(pair, profiles[pair["first"]], profiles[pair["second"]], names)
    fair = [pair for pair in pairs if not pair["partial"]]
    for row in rows:
        own = [(p["first"], p["second"]) for p in fair if p["differs"] and row["name"] in (p["first"], p["second"])]
        unlike = [name for pair in own for name in pair if name != row["name"]]
        row["sentence"] = sentences.about(row, profiles[row["name"]], names, unlike, alone=not fair)

    shares = [
        {"name": name, "region": region, "share": share}
        for name, profile in profiles.items()
        for region, share in enumerate(profile.shares, 1)
    ]
    own_fits = [own_fit(study, layout, subject) for subject in chosen]
    graphs = {name: pa.concat_tables([fit[name] for fit in own_fits]) for name in own_fits[0]}
    tables = {"styles": rows, "style_shares": shares, "style_distances": pairs}
    warnings = [] if pairs else [f"Only one {params.by} has enough play, so nothing is compared."]
    if left_out := [subject.name for subject in everyone[len(chosen) :]]:
        warnings.append(f"Not compared, for having the least play: {listed(left_out)}.")
    return Result(
        tables={name: pa.Table.from_pylist(found) for name, found in tables.items() if found}
        | {"style_affinities": graphs.pop("style_affinities")},
        bulk=graphs,
        values={"compared": params.by, "prominence": 1},
        findings=_findings(rows, pairs, params.by),
        warnings=warnings,
    )


def _summary(study: Study, layout: Layout, subject: Subject, profile: Profile, random: np.random.Generator) -> Row:
    presence = np.bincount(subject.waypoint, minlength=len(layout.seconds)) / len(subject.waypoint)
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
        "own_variation": profile.own_variation(random),
    }
    return row | {"manner": sentences.manner(row, profile.k)}


def _pairs(rows: list[Row], profiles: dict[str, Profile], random: np.random.Generator) -> list[Row]:
    pairs = []
    for first, second in combinations(rows, 2):
        found, by_chance, p_value = compare(profiles[first["name"]], profiles[second["name"]], random)
        pairs.append(
            {"first": first["name"], "second": second["name"], "distance": found, "by_chance": by_chance}
            | {"p_value": p_value, "partial": first["partial"] or second["partial"]}
        )
    adjusted = false_discovery_control([pair["p_value"] for pair in pairs]) if pairs else []
    return [pair | {"p_value": p, "differs": bool(p < 0.05)} for pair, p in zip(pairs, np.ravel(adjusted), strict=True)]


def _findings(rows: list[Row], pairs: list[Row], by: str) -> list[str]:
    if len(pairs) <= 1:
        return [row["sentence"] for row in (*pairs, *rows)]
    whole, fair = [row for row in rows if not row["partial"]], [pair for pair in pairs if not pair["partial"]]
    differing = sum(pair["differs"] for pair in fair)
    if not fair:
        lead = f"Of the {counted(len(rows), by)}, too few are seen throughout for a fair comparison."
    else:
        among = f"{counted(len(whole), by)} seen throughout" if len(whole) < len(rows) else counted(len(whole), by)
        verdict = f"{differing} {'differs' if differing == 1 else 'differ'} by more than their own play varies"
        lead = f"Of {counted(len(fair), 'pair')} among {among}, {verdict if differing else 'none differs detectably'}."
    return [lead, *(row["sentence"] for row in sorted(rows, key=lambda row: row["partial"])[:6])]
