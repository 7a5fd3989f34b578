"""`liftboard train`"""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uplift_core.cli.data_options import add_data_options, add_scheduler_option, source_and_roles
from uplift_core.cli.inspect import describe
from uplift_core.cli.money_options import add_money_options, economics_from
from uplift_core.cli.output import Progress, as_table, print_json, say
from uplift_core.errors import InputError
from uplift_core.models.catalogue import CATALOGUE, DEFAULT_MODELS, ModelSpec

if TYPE_CHECKING:
    from uplift_core.data.prepare import Prepared
    from uplift_core.economics import Economics
    from uplift_core.store.project import Project
    from uplift_core.study.decision import Decision
    from uplift_core.study.plan import Plan


def add_to(commands: Any) -> None:
    parser = commands.add_parser("train", help="train models on a test and reach a verdict")
    parser.add_argument("file", metavar="FILE", help="the test, with a row for each customer")
    add_data_options(parser)
    add_money_options(parser)
    parser.add_argument("--project", required=True, metavar="DIR", help="where results are kept")
    add = parser.add_argument_group("training").add_argument
    add(
        "--models",
        metavar="A,B",
        help=f"from {', '.join(CATALOGUE)} (default: {','.join(DEFAULT_MODELS)}); "
        "with a name and settings, as in deep=forest:max_depth=20:criterion=kl",
    )
    add("--add", action="store_true", help="keep the project's models, and each cost not given")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--split", choices=("auto", "folds", "holdout"), help="how rows are held out")
    add("--rebalance", choices=("none", "weights", "undersample", "oversample", "rare"))
    add_scheduler_option(parser, "train the forest on a folder of Parquet files")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.data.summary import inspect_json
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.report.training_json import training_json
    from uplift_core.report.verdict import best_against_second, departure, doubts, without_costs
    from uplift_core.store.choices import read_economics, read_targeting
    from uplift_core.store.home import Home
    from uplift_core.store.runs import require_run
    from uplift_core.study.decision import Decision
    from uplift_core.study.doubly_robust import DRScores
    from uplift_core.study.targeting import Budgeted

    project = _train_here(args) if args.scheduler is None else _train_on_cluster(args)
    trained, economics = require_run(project), read_economics(project)
    study, summary = trained.study, trained.dataset.summary
    with suppress(InputError):  # The results stand even where the dashboard cannot list them.
        Home().link(project.path)
    decision = Decision(DRScores(study, economics))
    budgeted = Budgeted(decision, read_targeting(project).fitted_to(decision))
    results = training_json(decision, budgeted)
    caveats = [*filter(None, [without_costs(decision.dr_scores)]), *doubts(budgeted, summary)]
    results["verdict"]["caveats"] = caveats
    if args.json:
        print_json(inspect_json(summary) | results)
    else:
        names_best = budgeted.limited.verdict.kind == "single_offer"
        say(
            results["verdict"]["text"],
            "\n".join(f"Before you act on it: {caveat}" for caveat in caveats),
            departure(budgeted),
            _policy_table(decision, budgeted.limits.are_set),
            "" if names_best else best_against_second(budgeted.limited),
            _model_table(results["models"]),
            *describe(summary),
        )
        if study.totals:
            say("\n".join([*study.totals.notes, sample_notice(study, economics)]))


def _train_here(args: Namespace) -> "Project":
    from uplift_core.data.prepare import prepare
    from uplift_core.jobs.queue import exclusive
    from uplift_core.reading.table import read_table
    from uplift_core.store.project import Project
    from uplift_core.study.plan import Plan
    from uplift_core.workflow.train import train_on

    plan = _plan(args, Plan())
    source, roles = source_and_roles(args)
    prepared = prepare(read_table(source), roles)
    economics = _checked_economics(args, prepared)
    project = Project.open_or_create(args.project)
    with exclusive(project):
        train_on(project, prepared, Path(source.path).name, plan, economics, Progress())
    return project


def _train_on_cluster(args: Namespace) -> "Project":
    from uplift_core.data.prepare import prepare
    from uplift_core.distributed.sampling import draw_sample
    from uplift_core.distributed.training import FOREST_PLAN, ClusterTrainer, cluster_plan
    from uplift_core.distributed.workers import connect
    from uplift_core.jobs.queue import exclusive
    from uplift_core.store.project import Project, batch_of

    plan, progress = cluster_plan(_plan(args, FOREST_PLAN)), Progress()
    source, roles = source_and_roles(args)
    with connect(args.scheduler) as workers:
        sampled = draw_sample(workers, source, progress)
        prepared = sampled.marked(prepare(sampled.table, roles))
        economics = _checked_economics(args, prepared)
        project = Project.open_or_create(args.project)
        with exclusive(project), batch_of(project) as batch:
            cross_fitter = ClusterTrainer(workers, batch, plan, economics, progress)
            cross_fitter.train_on(source.path, prepared, sampled.whole)
    return project


def _checked_economics(args: Namespace, prepared: "Prepared") -> "Economics":
    from uplift_core.economics import Economics
    from uplift_core.store.choices import carrying_over, read_economics
    from uplift_core.store.project import Project
    from uplift_core.study.realised import check_economics

    prepared.summary.require_trainable()
    saved = Economics()
    if args.add:
        project = Project.open(args.project)
        saved = read_economics(project)
        if not (args.contact_cost or args.conversion_cost):
            # An arm that was only renamed must not become free unnoticed.
            saved.prices(prepared.experiment.arm_names)
        saved = carrying_over(project, prepared)(saved)
    economics = economics_from(args, prepared.experiment, saved)
    check_economics(prepared.experiment, economics)
    return economics


def _plan(args: Namespace, default: "Plan") -> "Plan":
    from uplift_core.store.choices import read_plan
    from uplift_core.store.project import Project

    plan = read_plan(Project.open(args.project)) if args.add else default
    if args.models is not None:
        named = [ModelSpec.parse(text) for text in args.models.split(",") if text.strip()]
        names = {spec.name for spec in named}
        kept = [spec for spec in plan.models if args.add and spec.name not in names]
        plan = replace(plan, models=(*kept, *named))
    given = {"seed": args.seed, "split": args.split, "rebalancing": args.rebalance}
    return replace(plan, **{name: value for name, value in given.items() if value is not None})


def _policy_table(decision: "Decision", has_limits: bool) -> str:
    from uplift_core.report import formats
    from uplift_core.report.training_json import reported_policies

    economics, distinct = decision.dr_scores.economics, decision.distinct_policies
    currency = economics.currency
    rows = [
        [
            result.name,
            formats.percent(sum(list(result.shares.values())[1:]), decimals=0),
            formats.money(result.spend.value, currency),
            formats.with_interval(result.erupt),
            formats.money_estimate(result.profit, currency),
            ", ".join(distinct[result.name]),
        ]
        for result in reported_policies(decision)
        if result.name in distinct
    ]
    policy = "Policy, with no limits" if has_limits else "Policy"
    gain = f"{economics.gain_word.capitalize()} per customer"
    return as_table([policy, "Contacted", "Spend each", "ERUPT", gain, "Same as"], rows)


def _model_table(models: list[dict[str, Any]]) -> str:
    from uplift_core.metrics.estimate import Estimate
    from uplift_core.report import formats

    rows = [
        [
            model["offer"],
            model["name"],
            formats.with_interval(Estimate(**model["qini"])),
            "yes" if model["beats_random"] else "cannot tell",
            "yes" if model["tied_with_best"] else "no",
        ]
        for model in models
    ]
    return as_table(["Offer", "Model", "Qini", "Beats random", "As good as the best"], rows)
