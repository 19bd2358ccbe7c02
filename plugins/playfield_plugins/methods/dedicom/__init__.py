"""DEDICOM (Harshman, 1978), as used in "Beyond Heatmaps"."""

from typing import Literal

from pydantic import Field

from playfield import Factorization, Factorizer, Features, hookimpl


class Dedicom(Factorizer):
    """S ≈ A R Aᵀ with free loadings. Labels come from k-means on A's rows, so R does not describe the clusters."""

    name = "dedicom"
    method = (
        "The matrix was factorised by DEDICOM with k = {k} (orthogonal: {orthogonal}; seed {seed}) and the "
        "safeguard of Kiers et al. (1990)."
    )
    cites = (
        "Henk A. L. Kiers, Jos M. F. ten Berge, Yoshio Takane and Jan de Leeuw (1990). A Generalization of Takane's "
        "Algorithm for DEDICOM. Psychometrika 55(1), 151-158.",
    )
    takes = "similarity"
    promises = frozenset({"labels"})

    class Params(Factorizer.Params):
        orthogonal: bool = Field(default=True, description="Keep A's columns orthonormal.")
        aim: Literal["loss", "clusters"] = Field(
            default="loss", description="Start for the least loss, or (as flows do) for good clusters."
        )
        random_start: bool = Field(
            default=False, description="Make one random start, as the paper does, and keep the progress from it."
        )
        max_iterations: int = Field(default=500, ge=1, description="The most iterations.")
        tolerance: float = Field(default=1e-8, ge=0, description="Stop when an iteration lowers the loss by less.")

    params: Params

    def factorize(self, features: Features) -> Factorization:
        from playfield_plugins.methods.dedicom.fitting import fit_dedicom
        from playfield_plugins.methods.similarity import checked_similarity

        similarity = checked_similarity(features, self.name, self.params.k, non_negative=False)
        return fit_dedicom(similarity, **self.params.model_dump())


@hookimpl
def playfield_factorizers() -> list[type[Factorizer]]:
    return [Dedicom]
