"""Putting guilds into groups, such as regions."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

GROUPINGS = ("region", "realm", "faction")
_LEAST_GROUP = 5  # guilds


def groups_of(guilds: pa.Table, grouping: str | None) -> pa.Array:
    """Each guild's group. A realm's name may recur in another region."""
    if grouping is None:
        return pa.repeat("all", len(guilds))
    names = guilds[grouping].fill_null("unknown")
    if grouping == "realm" and len(pc.unique(guilds["region"])) > 1:
        names = pc.binary_join_element_wise(guilds["region"], names, " ", null_handling="skip")
    return names.combine_chunks()


def choose_grouping(guilds: pa.Table, asked: str | None) -> tuple[str | None, list[str]]:
    def varies(grouping: str) -> bool:
        return int(np.sum(pc.value_counts(groups_of(guilds, grouping)).field("counts").to_numpy() >= _LEAST_GROUP)) > 1

    if asked == "none" or (asked and varies(asked)):
        return (None if asked == "none" else asked), []
    chosen = next(filter(varies, GROUPINGS), None)
    instead = f"They are grouped by {chosen} instead." if chosen else "Nothing is compared."
    return chosen, [f"The guilds hardly vary in {asked}. {instead}"] if asked else []
