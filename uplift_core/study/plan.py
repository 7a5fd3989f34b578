"""What to train, and on which rows."""

from dataclasses import dataclass, replace
from typing import Literal

from uplift_core.errors import InputError
from uplift_core.models.catalogue import DEFAULT_MODELS, ModelSpec, Value
from uplift_core.models.rebalancing import Rebalancing

Split = Literal["auto", "folds", "holdout"]
FOLDS = 5
# From here a fifth of the rows already judges a model closely, and folds cost three times as much.
HOLDOUT_FROM_ROWS = 1_000_000
BASELINE_NAMES = ("nobody", "best-single", "best-converting", "random", "likely-buyers", "segments")
EVERYONE = "everyone:"


@dataclass(frozen=True)
class Plan:
    """`set_aside` are models that are not trained, but whose settings are kept for later."""

    models: tuple[ModelSpec, ...] = tuple(ModelSpec(kind, kind) for kind in DEFAULT_MODELS)
    seed: int = 0
    split: Split = "auto"
    rebalancing: Rebalancing = "none"
    set_aside: tuple[ModelSpec, ...] = ()

    def __post_init__(self) -> None:
        if not self.models:
            raise InputError("Choose at least one model to train.")
        if self.seed < 0:
            raise InputError("The seed must be a whole number, zero or more.")
        names = [spec.name for spec in self.models]
        titles = [spec.title for spec in self.models]
        for name, title in zip(names, titles, strict=True):
            if names.count(name) > 1 or titles.count(title) > 1:
                raise InputError(f"Two models are called {title!r}. Give one another name.")
            if name in BASELINE_NAMES or name.startswith(EVERYONE):
                raise InputError(f"{name!r} is the name of a baseline. Give the model another.")

    @property
    def lead(self) -> ModelSpec:
        """The model that the verdict rests on. It is fixed before any result is seen."""
        return next((spec for spec in self.models if spec.kind == "auto"), self.models[0])

    def spec(self, name: str) -> ModelSpec:
        return next(spec for spec in self.models if spec.name == name)

    def adding(self, spec: ModelSpec) -> "Plan":
        aside = tuple(other for other in self.set_aside if other.name != spec.name)
        return replace(self, models=(*self.models, spec), set_aside=aside)

    def without(self, name: str) -> "Plan":
        models, aside = (
            tuple(spec for spec in specs if spec.name != name)
            for specs in (self.models, self.set_aside)
        )
        return replace(self, models=models, set_aside=aside)

    def setting_aside(self, name: str) -> "Plan":
        """One of the catalogue's, with its defaults, has nothing to keep."""
        plan = self.without(name)
        kept = [s for s in self.models if s.name == name and (s.settings or s.name != s.kind)]
        return replace(plan, set_aside=(*plan.set_aside, *kept))

    def with_setting(self, name: str, setting: str, value: Value | None) -> "Plan":
        """A default is not stored, so going back to it gives the model that was trained."""

        def changed(spec: ModelSpec) -> ModelSpec:
            default = next(s.default for s in spec.entry.settings if s.name == setting)
            settings = {key: old for key, old in spec.settings.items() if key != setting}
            if value is not None and value != default:
                settings[setting] = value
            return replace(spec, settings=settings)

        return replace(self, models=tuple(changed(s) if s.name == name else s for s in self.models))

    def uses_holdout(self, rows: int) -> bool:
        return self.split == "holdout" or (self.split == "auto" and rows >= HOLDOUT_FROM_ROWS)

    def trains_like(self, other: "Plan") -> bool:
        """Whether a model would come out the same under both."""
        return (self.seed, self.split, self.rebalancing) == (
            other.seed,
            other.split,
            other.rebalancing,
        )
