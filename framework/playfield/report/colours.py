"""One colour for each cluster, the same in every figure."""

# Okabe and Ito's palette, then the colours of Paul Tol's "muted" that differ most from it. Both were
# made for colour-blind readers. Beyond about eight, colour alone will not do, so figures also show numbers.
_PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#C9BC1F"),
    *("#882255", "#777777", "#117733", "#44AA99", "#AA4499", "#999933", "#CC6677", "#222222"),
)
INK = "#1c2430"


def colour(number: int) -> str:
    """Clusters are numbered from 1."""
    return _PALETTE[(number - 1) % len(_PALETTE)]
