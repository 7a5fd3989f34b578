"""The rows that a model is trained on, and what models trained on the same rows can share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.outcome import is_yes_no
from uplift_core.randomness import random_stream
from uplift_core.splits import Splitter

Shared = TypeVar("Shared")


@dataclass(frozen=True, eq=False)
class Sample:
    """Arm 0 is the control. With `weight` applied, arms are as good as assigned at random.

    groups  as in `Experiment`: no split of the rows parts one
    uneven  where weights even out the arms: the same rows without those
    """

    x: Floats
    categorical: Flags
    y: Floats
    arm: Ints
    arm_names: tuple[Any, ...]
    weight: Floats | None = None
    groups: Ints | None = None
    uneven: "Sample | None" = field(default=None, init=False, repr=False)
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.y)

    def shared(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        if key not in self._shared:
            self._shared[key] = compute()
        result: Shared = self._shared[key]
        return result

    @property
    def arms(self) -> int:
        return len(self.arm_names)

    @property
    def is_yes_no(self) -> bool:
        return self.shared("yes/no", lambda: is_yes_no(self.y))

    @property
    def weights(self) -> Floats:
        """With mean 1, and ones where none were given."""
        return np.ones(len(self)) if self.weight is None else self.weight / self.weight.mean()

    @property
    def shares(self) -> Floats:
        mass = self.shared("mass", lambda: np.bincount(self.arm, self.weight, self.arms))
        return np.asarray(mass / mass.sum())

    @property
    def splitter(self) -> Splitter:
        return self.shared("splitter", lambda: Splitter(len(self), self.groups))

    def x_of(self, rows: Ints) -> Floats:
        """Each column stays contiguous."""
        return self.x.T.take(rows, axis=1).T

    def rows_of(self, *arms: int) -> Ints:
        return np.flatnonzero(np.isin(self.arm, arms))

    def take(self, rows: Ints) -> "Sample":
        return replace(
            self,
            x=self.x_of(rows),
            y=self.y[rows],
            arm=self.arm[rows],
            weight=None if self.weight is None else self.weight[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def evened_out(self, weight: Floats) -> "Sample":
        """`weight` must depend on the arm alone, so that each arm's outcomes stay the same."""
        # With a mean of 1, so that the learners' penalties weigh what they would without.
        sample = replace(self, weight=weight / weight.mean() * self.weights)
        # Not an argument, so that no copy with other rows or outcomes can inherit it.
        object.__setattr__(sample, "uneven", self)
        return sample

    def at_most(self, rows: int) -> "Sample":
        """Thinned from the largest arms first, since the smallest one limits what is learned."""
        if len(self) <= rows:
            return self
        sizes = np.sort(np.bincount(self.arm))
        cap = ((rows - (sizes.cumsum() - sizes)) / np.arange(len(sizes), 0, -1)).max()
        chance = self.splitter.alike((cap / np.bincount(self.arm))[self.arm])
        kept = self.splitter.uniform(random_stream("largest arms"), np.float32) < chance
        return self.shared(("at most", rows), lambda: self.take(np.flatnonzero(kept)))


def balancing_weights(arm: Ints, propensity: Floats) -> Floats | None:
    """Weights under which every customer had the same chances; None if they did anyway."""
    weight = (np.bincount(arm) / len(arm))[arm] / propensity
    arm_average = np.bincount(arm, weight) / np.bincount(arm)
    weight /= arm_average[arm]
    return None if np.allclose(weight, 1) else weight


def in_order_of_appearance(arm: Ints, names: tuple[Any, ...]) -> tuple[Ints, tuple[Any, ...]]:
    """Renumber the offers by their first row, so that their names cannot sway a seeded model."""
    order = [0, *sorted(range(1, len(names)), key=lambda offer: np.argmax(arm == offer))]
    return np.argsort(order).astype(np.int8)[arm], tuple(names[k] for k in order)
