"""GraphFilter's terms: powers of two walks between items."""

from functools import cached_property

import numpy as np

from bipartite_rec.engine.csr import scratch
from bipartite_rec.engine.lanes import pull_lanes
from bipartite_rec.engine.lists import Sources
from bipartite_rec.recommenders.filters.terms import Path, Step, Terms

PLAIN = {4: 4.0, 5: 2.0}  # by term: NBI, and NBI twice


class PlainWalks(Terms):
    paths = (
        *(Path((Step(0.5),) * power) for power in range(1, 5)),
        *(Path((Step(1.0),) * power, spread=1.0) for power in range(1, 5)),
    )
    gates = (0, 2, 4)
    resolution = 3e-4  # on dense data, the taste is in small differences between the powers

    def amounts(self, sources: Sources, memory: float) -> np.ndarray:
        return np.maximum(sources.degrees, 1).repeat(sources.links.row_lengths) ** -0.5

    def take_step(self, step: Step, block: np.ndarray, out: np.ndarray) -> None:
        by_user, by_item = self.links[:2]
        on_users = scratch("on_users", by_user.n_rows * block.shape[1], np.float32).reshape(
            by_user.n_rows, -1
        )
        pull_lanes(by_user, block, self.user_shares[step.user_exponent], on_users)
        pull_lanes(by_item, on_users, 1 / self.item_degrees, out)

    @cached_property
    def user_shares(self) -> dict[float, np.ndarray]:
        """Scaled so that a step keeps the sum of the links' amounts, whether or not some are held out."""
        degrees = self.links.user_degrees
        shares = {
            path.steps[0].user_exponent: np.maximum(degrees, 1) ** -path.steps[0].user_exponent
            for path in self.paths
        }
        return {exponent: s / np.average(s * degrees, weights=degrees) for exponent, s in shares.items()}
