"""The fit that makes a list must be like those that were judged."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.study.studies import experiment_of, plan_of, trainer_of
from uplift_core.cli.main import main
from uplift_core.errors import InputError
from uplift_core.models.boosting import BinnedTable, Target
from uplift_core.models.linear import Design, Linear
from uplift_core.models.sample import Sample
from uplift_core.study.cross_fitting import Fitter, load_scorer
from uplift_core.study.refit_check import require_faithful_refit


def the_old_respond(rows, seed=0, effect=0.3):
    rng = np.random.default_rng(seed)
    age, arm = rng.integers(18, 80, rows), rng.integers(2, size=rows)
    bought = rng.random(rows) < 0.1 + effect * arm * (age >= 50)
    return experiment_of({"age": age.astype(np.float32)}, arm, bought)


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_thinning_does_not_follow_what_the_user_drew_first(seed):
    test = the_old_respond(20_000, seed)
    thinned = Fitter(test, None, plan_of("t", seed=seed), 1).sample.at_most(10_000)
    assert thinned.x.mean() == pytest.approx(test.features["age"].mean(), abs=0.7)


def test_a_line_on_part_of_the_rows_sees_both_of_two_alternating_arms(monkeypatch):
    monkeypatch.setattr("uplift_core.models.linear.MAX_FIT_CELLS", 3_000)
    arm = np.arange(4_000) % 2
    sample = Sample(arm[:, None].astype(np.float32), np.array([False]), 2.0 * arm, arm, (0, 1))
    table, target = BinnedTable(sample.x, sample.categorical), Target(np.arange(len(arm)), sample.y)
    line = Linear.fit(Design.fit(sample.x, sample.categorical), table, target, False)
    assert line.predict(sample.x[:2]) == pytest.approx([0, 2], abs=0.05)


@pytest.mark.parametrize("effect", [0, 0.03, 0.3])
def test_sound_refits_pass_however_little_there_is_to_learn(effect):
    cross_fitter = trainer_of(
        the_old_respond(4_000, effect=effect), "forest", "s", "t", "net-value-x"
    )
    study = cross_fitter.train()
    names = list(study.out_of_fold.predictions)
    require_faithful_refit(study, load_scorer(cross_fitter.model_store, study.arm_names, names))


def test_a_refit_that_saw_only_the_young_stops_the_list_until_it_is_trained_again(
    tmp_path, monkeypatch, capsys
):
    test, fit = the_old_respond(4_000), Fitter.fit
    table = {"customer_id": test.ids, "age": test.features["age"], "purchased": test.y}
    file, project, out = (str(tmp_path / name) for name in ("test.csv", "project", "list.csv"))
    pd.DataFrame(table).assign(group=np.where(test.arm, "mail", "control")).to_csv(
        file, index=False
    )
    train = ["train", file, "--project", project, "--models=t", "--contact-cost=mail=0.1"]
    score = ["score", project, file, "--out", out]

    def refit_on_the_young(self, spec):
        young = np.flatnonzero(self.experiment.features["age"] < 50)
        return fit(replace(self, rows=young) if self.rows is None else self, spec)

    with monkeypatch.context() as patch:
        patch.setattr(Fitter, "fit", refit_on_the_young)
        assert main(train) == 0
    assert main(score) == 2
    assert "disagrees with those that were judged" in capsys.readouterr().err
    assert not (tmp_path / "list.csv").exists()
    assert main(train) == main(score) == 0
    assert len(pd.read_csv(out)) == pytest.approx((test.features["age"] >= 50).sum(), rel=0.1)


def test_a_base_rate_from_other_rows_is_refused():
    cross_fitter = trainer_of(test := the_old_respond(4_000), "t", split="holdout")
    study = cross_fitter.train()
    other = Fitter(replace(test, y=1 - test.y), None, study.plan, 1).nuisance_models()
    with pytest.raises(InputError, match="base rate"):
        require_faithful_refit(
            study,
            replace(
                load_scorer(cross_fitter.model_store, study.arm_names, []), nuisance_models=other
            ),
        )
