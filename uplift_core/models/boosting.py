"""LightGBM, on features that are binned once however many models are fitted to them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError
from uplift_core.models.lightgbm_predict import Translation, translate
from uplift_core.parallel import Item, Result, thread_count, thread_map
from uplift_core.splits import Splitter

try:
    import lightgbm

    from uplift_core.models.lightgbm_internals import lightgbm_subset
except OSError as error:
    raise InputError(
        "LightGBM needs the system's OpenMP library. Install it with `brew install libomp` on "
        "macOS or `apt install libgomp1` on Linux."
    ) from error

Settings = dict[str, Any]
FIXED: Settings = {
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
}
# What LightGBM reads as it bins the features, and passes over afterwards.
BINNING = {
    "max_bin",
    "min_data_in_bin",
    "bin_construct_sample_cnt",
    "data_random_seed",
    "use_missing",
    "zero_as_missing",
    "enable_bundle",
    "is_enable_sparse",
}
MAX_ROUNDS = 600
CHECK_EVERY, PATIENCE = 5, 3
# Below this, LightGBM's threads gain little, and on a busy machine they wait for each other.
ROWS_PER_THREAD = 15_000
# From here, translating a booster for our own kernel pays for itself.
TRANSLATED_FROM_ROWS = 2_000
_translations: WeakKeyDictionary[lightgbm.Booster, Translation | None] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Target:
    """What to learn on some rows of a table. The arrays have one entry for each of `rows`."""

    rows: Ints
    values: Floats
    weight: Floats | None = None
    start: Floats | None = None  # a raw score that the trees correct

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.rows)) if self.weight is None else self.weight

    def part(self, chosen: Flags) -> "Target":
        weight, start = (None if a is None else a[chosen] for a in (self.weight, self.start))
        return Target(self.rows[chosen], self.values[chosen], weight, start)


class Stopped(NamedTuple):
    boosters: list[lightgbm.Booster]
    rounds: int
    loss: float


@dataclass(frozen=True, eq=False)
class BinnedTable:
    x: Floats
    categorical: Flags
    n_jobs: int | None = None
    groups: Ints | None = None
    binning: Settings = field(default_factory=dict)
    _rebinned: dict[str, "BinnedTable"] = field(default_factory=dict, init=False, repr=False)

    def binned_for(self, settings: Settings) -> "BinnedTable":
        binning = {name: value for name, value in settings.items() if name in BINNING}
        if binning == self.binning:
            return self
        return self._rebinned.setdefault(repr(binning), replace(self, binning=binning))

    @cached_property
    def _binned(self) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            self.x,
            np.zeros(len(self.x), np.float32),
            categorical_feature=np.flatnonzero(self.categorical).tolist(),
            params=self.run_settings(len(self.x)) | self.binning,
            free_raw_data=False,
        ).construct()

    def splitter(self, target: Target) -> Splitter:
        return Splitter(len(target.rows), None if self.groups is None else self.groups[target.rows])

    def run_settings(self, rows: int) -> Settings:
        return FIXED | {"num_threads": min(thread_count(self.n_jobs), 1 + rows // ROWS_PER_THREAD)}

    def each(self, fit: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Fits on this table: side by side, where it is too small to give one several threads."""
        if self.run_settings(len(self.x))["num_threads"] > 1:
            return [fit(item) for item in items]
        _ = self._binned  # Once, before the threads need it.
        return thread_map(fit, items, self.n_jobs)

    def dataset(self, target: Target) -> lightgbm.Dataset:
        data = lightgbm_subset(self._binned, target.rows).set_label(target.values)
        return data.set_weight(target.weight).set_init_score(target.start)

    def booster(self, target: Target, settings: Settings) -> lightgbm.Booster:
        return lightgbm.Booster(
            self.run_settings(len(target.rows)) | settings, self.dataset(target)
        )

    def boost(self, target: Target, settings: Settings, rounds: int) -> lightgbm.Booster:
        booster = self.booster(target, settings)
        for _ in range(rounds):
            booster.update()
        return finished(booster, rounds)

    def cross_boost(self, splits: list[tuple[Target, Flags]], settings: Settings) -> Stopped:
        """A booster for each part left out, all stopped at the round that is best on average."""
        boosters = [
            self.booster(target.part(~part), settings).add_valid(
                self.dataset(target.part(part)), "stopping"
            )
            for target, part in splits
        ]
        losses: list[float] = []
        while len(losses) * CHECK_EVERY < MAX_ROUNDS:
            for booster in boosters:
                for _ in range(CHECK_EVERY):
                    booster.update()
            losses.append(sum(map(_stopping_loss, boosters)))
            if len(losses) - np.argmin(losses) > PATIENCE:
                break
        rounds = int(np.argmin(losses) + 1) * CHECK_EVERY
        return Stopped([finished(booster, rounds) for booster in boosters], rounds, min(losses))


def _stopping_loss(booster: lightgbm.Booster) -> float:
    if not (results := booster.eval_valid()):
        raise InputError("Stopping early needs one of LightGBM's metrics. Or give n_estimators.")
    value, is_maximised = results[0][2], results[0][3]
    return float(-value if is_maximised else value)


def finished(booster: lightgbm.Booster, rounds: int) -> lightgbm.Booster:
    """The first `rounds` of trees, without the training data."""
    return lightgbm.Booster(model_str=booster.model_to_string(num_iteration=rounds))


def predict(booster: lightgbm.Booster, x: Floats, n_jobs: int | None, raw: bool = False) -> Floats:
    if len(x) == 0:
        return np.zeros(0)
    if len(x) >= TRANSLATED_FROM_ROWS:
        if booster not in _translations:
            _translations[booster] = translate(booster.model_to_string())
        if translation := _translations[booster]:
            return translation.predict(x, n_jobs, raw)
    return np.asarray(booster.predict(x, raw_score=raw, num_threads=thread_count(n_jobs)))


def loss_for(yes_no: bool) -> Settings:
    return {"objective": "binary" if yes_no else "regression"}
