"""`liftboard train`"""

from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from uplift_core.cli.data_options import add_data_options, add_scheduler_option, source_and_roles
from uplift_core.cli.inspect import describe
from uplift_core.cli.money_options import add_money_options, economics_from
from uplift_core.cli.output import Progress, frame_as_table, print_json, say
from uplift_core.errors import InputError
from uplift_core.models.catalogue import CATALOGUE, DEFAULT_MODELS, ModelSpec

if TYPE_CHECKING:
    from uplift_core.workflow.load import Prepared
    from uplift_core.workflow.train import TrainRequest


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
    from uplift_core.store.home import Home
    from uplift_core.store.project import Project
    from uplift_core.workflow.decide import decide
    from uplift_core.workflow.train import train

    trained = train(args.project, _request(args), Progress())
    with suppress(InputError):  # The results stand even where the dashboard cannot list them.
        Home().link(args.project)
    decided = decide(Project.open(args.project), trained)
    study, summary = trained.study, trained.dataset.summary
    if args.json:
        print_json(inspect_json(summary) | decided.to_json())
    else:
        say(*decided.paragraphs(frame_as_table), *describe(summary))
        if study.totals:
            say("\n".join([*study.totals.notes, sample_notice(study, decided.economics)]))


def _request(args: Namespace) -> "TrainRequest":
    from uplift_core.economics import Economics
    from uplift_core.workflow.train import TrainRequest, kept_economics

    def economics(test: "Prepared") -> Economics:
        are_given = bool(args.contact_cost or args.conversion_cost)
        saved = kept_economics(args.project, test, are_given) if args.add else Economics()
        return economics_from(args, test.experiment, saved)

    models = None
    if args.models is not None:
        models = tuple(ModelSpec.parse(text) for text in args.models.split(",") if text.strip())
    return TrainRequest(
        *source_and_roles(args),
        models=models,
        seed=args.seed,
        split=args.split,
        rebalancing=args.rebalance,
        economics=economics,
        add=args.add,
        scheduler=args.scheduler,
    )
