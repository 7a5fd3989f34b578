"""`Analysis`, which scores audiences and saves itself, and `open_project`."""

import math
import shutil
import warnings
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from uplift_core.api import keywords as kw
from uplift_core.api.charts import Charts
from uplift_core.api.keywords import ByName, Day, Names, OptOuts, Share
from uplift_core.api.messages import naming_keywords, with_keywords
from uplift_core.arrays import Ints
from uplift_core.campaign.record import SENT
from uplift_core.campaign.request import AudienceAnswers, ListRequest
from uplift_core.data.roles import NO_ID
from uplift_core.errors import InputError
from uplift_core.server.data_files import data_file
from uplift_core.store.archive import snapshot
from uplift_core.store.choices import read_targeting
from uplift_core.store.disk import explaining_disk_errors
from uplift_core.store.home import Home
from uplift_core.store.opt_out_lists import with_drafted_opt_outs
from uplift_core.store.project import LONGEST_NAME, Project
from uplift_core.store.runs import require_run
from uplift_core.workflow import send
from uplift_core.workflow.decide import Targeting


class Analysis(Charts):
    """A trained and judged test, from `analyse` or `open_project`.

    Attributes
    ----------
    verdict : Recommendation
        `kind`, `policy`, `profit`, `text` and the other keys of the JSON's verdict.
    policies, models, arms, segments, checks, features : DataFrame
        An estimate `x` is the columns `x`, `x_low` and `x_high`: a 95% interval.

    References
    ----------
    docs/python.md, which also lists the charts.
    """

    @naming_keywords()
    def predict(
        self,
        audience: pd.DataFrame,
        *,
        model: str | None = None,
        sent: Day | None = None,
        test_sent: Day | None = None,
        as_is: Names = (),
        rescale: ByName | None = None,
        kind: ByName | None = None,
        decimal: ByName | None = None,
        date_order: ByName | None = None,
    ) -> pd.DataFrame:
        """Each customer's uplift (CATE) under each offer. It is no list: opt-outs are in it too.

        Parameters
        ----------
        audience : DataFrame of shape (customers, columns)
            With the test's features.
        model : str, optional
            By default the one on which the verdict rests.
        sent, test_sent, as_is, rescale, kind, decimal, date_order
            As for `allocate`.

        Returns
        -------
        DataFrame of shape (customers, offers)
            The change in the outcome, with the audience's index.
        """
        with ExitStack() as files:
            reading = {"kind": kind, "decimal": decimal, "date_order": date_order}
            request = ListRequest(
                kw.source_of(files, audience, "audience", **reading),
                id_column=NO_ID,
                sent=kw.day(sent),
                answers=_answers(test_sent, as_is, rescale),
            )
            name = model or self._decided.run.study.plan.lead.name
            uplift = send.predict_uplift(self._project, request, name).iloc[:, 1:]
        return uplift.set_axis(list(self._offers), axis=1).set_axis(audience.index)

    @naming_keywords()
    def allocate(
        self,
        audience: pd.DataFrame | None = None,
        *,
        budget: float | None = None,
        budget_risk: Share | None = None,
        max_contacts: float | None = None,
        max_offer: ByName | None = None,
        min_return: Share | None = None,
        no_limits: bool = False,
        policy: str | None = None,
        suppress: OptOuts | None = None,
        holdout: Share = 0.0,
        random: Share = 0.0,
        seed: int | None = None,
        ledger: bool = False,
        id: str | None = None,
        sent: Day | None = None,
        suppress_column: Names = (),
        allow_no_match: bool = False,
        skip_odd_ids: bool = False,
        encoding: ByName | None = None,
        test_sent: Day | None = None,
        as_is: Names = (),
        rescale: ByName | None = None,
        kind: ByName | None = None,
        decimal: ByName | None = None,
        date_order: ByName | None = None,
    ) -> pd.DataFrame:
        """The list that `liftboard score` writes, with its flags as keywords. No campaign is kept.

        Parameters
        ----------
        audience : DataFrame of shape (customers, columns), optional
            With the test's features. By default the test's own customers.
        budget, max_contacts, max_offer, min_return, budget_risk
            Limits for the whole audience; `max_offer` is a dict by offer. The project's apply
            where none is given. `math.inf` lifts a budget or a cap, and `no_limits` all of them.
        policy : str, optional
            One of `policies.index`. By default the verdict's, within the limits.
        suppress : IDs, DataFrame or path, or a list of DataFrames, Series or Paths
            Opt-outs for this call. Those that the project remembers always apply too.
        holdout, random, seed
            The share of the targeted who are held out, the share of the audience that gets any arm
            at random, and the seed of both draws.
        ledger : bool
            Give every row with its status, to measure against. That table is not for sending.
        id, sent
            The audience's ID if it is not named as in the test, and the day that the list is for.
        suppress_column, allow_no_match, skip_odd_ids, encoding, test_sent, as_is, rescale, kind, \
decimal, date_order
            Answers to questions. The error that asks one shows the keyword and its values.

        Returns
        -------
        DataFrame of shape (customers to contact, columns)
            The ID as text, the offer and what is expected of it, under the audience's index. Its
            `attrs` hold the `policy`, the `seed`, the `counts` of each status, and the forecast's
            `spend` and `profit`.
        """
        saved = Targeting() if no_limits else read_targeting(self._project)
        caps = saved.max_per_offer | {
            offer: _limit("max_offer", cap, is_count=True)
            for offer, cap in kw.by_arm("max_offer", max_offer, self._offers).items()
        }
        limits: dict[str, Any] = {"max_per_offer": {k: n for k, n in caps.items() if n is not None}}
        if budget is not None:
            limits["budget"] = _limit("budget", budget)
        if max_contacts is not None:
            limits["max_contacts"] = _limit("max_contacts", max_contacts, is_count=True)
        shares = {"min_return": min_return, "budget_risk": budget_risk}
        limits |= {name: kw.share(name, each) for name, each in shares.items() if each is not None}
        with ExitStack() as files:
            reading = {"kind": kind, "decimal": decimal, "date_order": date_order}
            opt_outs = kw.opt_out_sources(files, suppress)
            for file, name in kw.by_name("encoding", encoding).items():
                opt_outs = [source.with_encoding(file, name) for source in opt_outs]
            request = ListRequest(
                None if audience is None else kw.source_of(files, audience, "audience", **reading),
                id_column=kw.optional_label(id),
                suppress=tuple(opt_outs),
                suppress_columns=kw.labels(suppress_column),
                allow_no_match=allow_no_match,
                skip_odd_ids=skip_odd_ids,
                holdout=kw.share("holdout", holdout),
                random_share=kw.share("random", random),
                seed=None if seed is None else kw.whole_number("seed", seed),
                sent=kw.day(sent),
                answers=_answers(test_sent, as_is, rescale),
            )
            request = with_drafted_opt_outs(self._project, request, data_file)
            made = send.allocate(self._project, request, replace(saved, policy=policy, **limits))
        record, table = made.record, made.table if ledger else made.listed
        if audience is not None:
            table.index = audience.index if ledger else audience.index[_places(made)]
        cautions = list(record.warnings)
        if policy is None and saved.policy not in (None, record.policy):
            cautions.append(
                "This list follows the verdict. For the policy that is chosen on the Policy page, "
                f"give policy={saved.policy!r}."
            )
        for caution in cautions:
            warnings.warn(with_keywords(caution), stacklevel=3)
        table.attrs = {
            "policy": record.policy,
            "seed": record.seed,
            "counts": dict(record.counts),
            "spend": asdict(record.forecast.spend),
            "profit": asdict(record.forecast.profit),
            "notes": list(record.notes),
        }
        return table

    @naming_keywords()
    def save(self, folder: str | PathLike[str]) -> None:
        """Write a project, which the dashboard then lists and the command line opens.

        Parameters
        ----------
        folder : path
            New or empty, so that no project's campaigns and opt-outs are overwritten.
        """
        path = Path(folder).expanduser().resolve()
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} is a file or holds some. Choose a new or empty folder.")
        # Opt-outs that wait on the Send page are no part of a copy until they have been read.
        with_drafted_opt_outs(self._project, ListRequest(), data_file)
        with snapshot(self._project) as copy, explaining_disk_errors():
            # This file makes a folder a project, so it goes last.
            last = "project.json"
            shutil.copytree(
                copy,
                path,
                ignore=shutil.ignore_patterns(last),
                copy_function=shutil.copyfile,
                dirs_exist_ok=True,
            )
            shutil.copyfile(copy / last, path / last)
        Project.open(path).rename(path.name[:LONGEST_NAME])
        with suppress(InputError):  # The project stands even where the dashboard cannot list it.
            Home().link(path)


@naming_keywords()
def open_project(folder: str | PathLike[str]) -> Analysis:
    """Open a trained project of the dashboard, the command line or `Analysis.save`.

    Parameters
    ----------
    folder : path
        The project's folder. Its costs, limits and opt-outs apply as they stand at each call.

    Returns
    -------
    Analysis

    References
    ----------
    docs/python.md
    """
    project = Project.open(Path(folder).expanduser())
    require_run(project)
    return Analysis(project)


def _places(made: send.Allocation) -> Ints:
    """Where each listed row is in the audience. An ID that repeats is sent to only once."""
    sent = made.table[made.table["status"].isin([status.label for status in SENT])]
    found = pd.Index(sent.iloc[:, 0]).get_indexer(made.listed.iloc[:, 0])
    places: Ints = sent.index.to_numpy()[found]
    return places


def _limit(keyword: str, given: Any, is_count: bool = False) -> Any:
    if kw.number(keyword, given) == math.inf:
        return None
    return kw.whole_number(keyword, given) if is_count else float(given)


def _answers(test_sent: Day | None, as_is: Names, rescale: ByName | None) -> AudienceAnswers:
    factors = dict.fromkeys(kw.labels(as_is), 1.0)
    for column, factor in kw.by_name("rescale", rescale).items():
        factors[column] = kw.number("rescale", factor)
        if not 1e-12 < factors[column] < 1e12:
            raise InputError("`rescale` takes a factor above zero, as in {'spend': 1 / 100}.")
    return AudienceAnswers(kw.day(test_sent), tuple(factors.items()))
