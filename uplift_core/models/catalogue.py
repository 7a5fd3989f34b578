"""Every model that the pages and the command line offer. To add one, add its entry here."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from uplift_core.errors import InputError
from uplift_core.models.settings import ForestSettings

if TYPE_CHECKING:
    from uplift_core.models.contract import UpliftModel

Value = bool | int | float | str
DEFAULT_MODELS = ("auto", "forest", "s", "t", "x")
BASE_LEARNERS = ("lightgbm", "random_forest", "linear")
UPLIFT_MODELS = ("x", "auto", "forest", "s", "t", "dr")
CRITERION_NAMES = ("euclidean", "kl", "chi_squared", "cts")


@dataclass(frozen=True)
class Setting:
    """A learner's parameter. A `default` of None means that it follows the data."""

    name: str
    label: str
    type: type
    default: Value | None = None
    choices: tuple[str, ...] = ()
    is_share: bool = False

    def allows(self, value: Value) -> bool:
        """Apart from `read`, so that a plan stored with an impossible value still opens."""
        if isinstance(value, str | bool):
            return True
        return 0 < value <= 1 if self.is_share else value >= (1 if self.type is int else 0)

    @property
    def allowed(self) -> str:
        if self.is_share:
            return "above 0 and at most 1"
        return "1 or more" if self.type is int else "0 or more"

    def read(self, given: Value) -> Value:
        words = {"true": True, "yes": True, "false": False, "no": False}
        try:
            value: Value = words[str(given).lower()] if self.type is bool else self.type(given)
        except (KeyError, ValueError):
            expected = {bool: "yes or no", int: "a whole number"}.get(self.type, "a number")
            raise InputError(f"{self.name} must be {expected}, not {given!r}.") from None
        if self.choices and value not in self.choices:
            raise InputError(f"{self.name} must be one of {', '.join(self.choices)}.")
        return value


@dataclass(frozen=True)
class Entry:
    """`path` names the learner's class, which is imported only when it is needed.

    priced      trained for particular costs, and outdated by others
    calibrated  its predictions are the size of the true uplift
    """

    title: str
    when: str
    path: str
    settings: tuple[Setting, ...] = ()
    priced: bool = False
    calibrated: bool = True
    has_curve: bool = True
    needs_yes_no: bool = False

    @property
    def learner(self) -> Any:
        module, name = self.path.rsplit(".", 1)
        return getattr(import_module(f"uplift_core.models.{module}"), name)


BASE = (Setting("base_learner", "Base learner", str, BASE_LEARNERS[0], BASE_LEARNERS),)
COLUMN = (Setting("column", "Column", str),)
FOREST = tuple(
    replace(setting, default=getattr(ForestSettings, setting.name))
    for setting in (
        Setting("n_estimators", "Trees", int),
        Setting("max_depth", "Greatest depth", int),
        Setting("min_samples_leaf", "Fewest rows in a leaf", int),
        Setting("min_samples_arm", "Fewest rows of each arm in a leaf", int),
        Setting("max_features", "Features tried at each split", int),
        Setting("max_samples", "Share of rows for each tree", float, is_share=True),
        Setting("criterion", "Split criterion", str, choices=CRITERION_NAMES),
        Setting("shrinkage", "Shrinkage to the parent, in rows", float),
        Setting("honest", "Honest leaves", bool),
        Setting("centre", "Centre the outcome", bool),
    )
)
CATALOGUE = {
    "auto": Entry(
        "Auto",
        "Use it unless you have a reason not to: it blends several learners and needs no settings.",
        "auto.model.AutoUplift",
    ),
    "forest": Entry(
        "Uplift forest",
        "Good when distinct groups respond differently, and the fastest on large tests.",
        "forest.UpliftForest",
        FOREST,
    ),
    "s": Entry(
        "S-learner",
        "Cautious: good when the offer does little, or works like a stronger urge to buy.",
        "meta.SLearner",
        BASE,
    ),
    "t": Entry(
        "T-learner",
        "Good when every arm is large and the offer changes behaviour a lot.",
        "meta.TLearner",
        BASE,
    ),
    "x": Entry(
        "X-learner", "Good when one arm is far smaller than another.", "meta.XLearner", BASE
    ),
    "dr": Entry(
        "DR-learner",
        "Good when buying is complicated to predict but the offer's effect is simple.",
        "meta.DRLearner",
        BASE,
    ),
    "lgwum": Entry(
        "LGWUM",
        "A classic for yes/no outcomes: use it to compare with earlier work.",
        "lgwum.LGWUM",
        needs_yes_no=True,
    ),
    "knn": Entry(
        "Causal KNN",
        "Compares each customer with similar ones: for few features and at most 200,000 rows.",
        "knn.CausalKNN",
        (Setting("n_neighbors", "Neighbours in each arm", int),),
    ),
    "net-value-x": Entry(
        "Net-value X-learner",
        "Learns the gain after costs directly: use it when offers differ much in cost.",
        "net_value.NetValueXLearner",
        BASE,
        priced=True,
    ),
    "cve": Entry(
        "Value estimator",
        "Prices another model's uplift on top of a base rate: use it when discounts are large.",
        "net_value.CounterfactualValueEstimator",
        (Setting("uplift_model", "Uplift model", str, UPLIFT_MODELS[0], UPLIFT_MODELS),),
    ),
    "erupt": Entry(
        "ERUPT maximiser",
        "Learns who should get what, with no ranking: use it when only the decision matters.",
        "net_value.EruptMaximiser",
        priced=True,
        calibrated=False,
        has_curve=False,
    ),
    "response": Entry(
        "Response model",
        "Targets likely buyers, persuaded or not: add it to see what uplift modelling gains you.",
        "baselines.ResponseModel",
        BASE,
        calibrated=False,
    ),
    "score": Entry(
        "Your own score",
        "Judges a score that you already have, where higher means contact first.",
        "baselines.OwnScore",
        COLUMN,
    ),
    "rule": Entry(
        "Your own rule",
        "Judges a column that names each customer's offer, or says yes or no.",
        "baselines.OwnRule",
        COLUMN,
        calibrated=False,
    ),
}


@dataclass(frozen=True)
class ModelSpec:
    """A model to train: an entry of the catalogue with some settings, under a name of its own."""

    name: str
    kind: str
    settings: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.kind not in CATALOGUE:
            raise InputError(
                f"There is no model {self.kind!r}. Choose from {', '.join(CATALOGUE)}."
            )
        if not self.name.strip():
            raise InputError("A model needs a name.")
        known = {setting.name: setting for setting in self.entry.settings}
        if unknown := sorted(set(self.settings) - set(known)):
            options = ", ".join(known) or "none"
            raise InputError(f"{self.kind} has no setting {unknown[0]!r}. Its settings: {options}.")
        if "column" in known and not self.settings.get("column"):
            raise InputError(f"Name the column for {self.kind}, as in {self.kind}:column=NAME.")
        typed = {name: known[name].read(value) for name, value in self.settings.items()}
        object.__setattr__(self, "settings", typed)

    @classmethod
    def parse(cls, text: str) -> "ModelSpec":
        """From `forest`, or `deep=forest:max_depth=20:criterion=kl`."""
        head, *pairs = text.strip().split(":")
        name, _, kind = head.rpartition("=")
        settings = dict(pair.partition("=")[::2] for pair in pairs)
        return cls(name or kind.lower(), kind.lower(), dict(settings))

    @property
    def entry(self) -> Entry:
        return CATALOGUE[self.kind]

    @property
    def title(self) -> str:
        return self.entry.title if self.name == self.kind else self.name

    @property
    def column(self) -> str | None:
        """The one column that it reads in place of the features, if it is the user's own."""
        return str(self.settings["column"]) if "column" in self.settings else None

    def build(self, seed: int, n_jobs: int | None) -> "UpliftModel":
        model: UpliftModel = self.entry.learner(random_state=seed, n_jobs=n_jobs, **self.settings)
        return model
