"""DESICOM (Kiers, 1997), as used in "Beyond Heatmaps"."""

from pydantic import Field

from playfield import Factorization, Factorizer, Features, hookimpl


class Desicom(Factorizer):
    """S ≈ A R Aᵀ with one non-negative loading in each row of A: clusters, and directed affinities between them."""

    name = "desicom"
    method = (
        "The matrix was factorised by DESICOM (Kiers, 1997) with k = {k}, taking the best of {starts} starts "
        "(seed {seed})."
    )
    cites = (
        "Henk A. L. Kiers (1997). DESICOM: Decomposition of Asymmetric Relationships Data into Simple Components. "
        "Behaviormetrika 24(2), 203-217.",
    )
    takes = "similarity"
    promises = frozenset({"labels", "non_negative"})

    class Params(Factorizer.Params):
        starts: int = Field(default=20, ge=1, description="How many starts to try; the best three are finished.")
        random_start: bool = Field(
            default=False, description="Make one random start, as the paper does, and keep the progress from it."
        )
        max_iterations: int = Field(default=200, ge=1, description="The most sweeps over the rows for a start.")
        tolerance: float = Field(default=5e-7, ge=0, description="Stop when a sweep lowers the loss by less.")

    params: Params

    def factorize(self, features: Features) -> Factorization:
        from playfield_plugins.methods.desicom.fitting import fit_desicom
        from playfield_plugins.methods.similarity import checked_similarity

        similarity = checked_similarity(features, self.name, self.params.k, non_negative=True)
        return fit_desicom(similarity, **self.params.model_dump())


@hookimpl
def playfield_factorizers() -> list[type[Factorizer]]:
    return [Desicom]
