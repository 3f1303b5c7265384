"""Compare hard and expected OPIs by resampling each step's boundaries."""

from argparse import ArgumentParser, Namespace

from opihouse.study import Study

COMMAND = "validate-opis"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("study", help="the study folder, already built")
    parser.add_argument("--repeats", action="store_true", help="include each instance of a repeated step")
    sigma = parser.add_mutually_exclusive_group()
    sigma.add_argument("--sigma", type=float, default=2.0, metavar="S", help="a boundary's SD (default: 2 s)")
    sigma.add_argument(
        "--sweep",
        type=float,
        nargs="*",
        metavar="S",
        help="try each of these as the true and as the assumed sigma (default: 0.5 1 2 4)",
    )
    parser.add_argument(
        "--resamples", type=int, default=500, metavar="N", help="for each step (default: 500)"
    )
    parser.add_argument("--min-duration", type=float, default=0.0, metavar="S", help="take only longer steps")
    parser.add_argument("--seed", type=int, default=0, help="of the draws (default: 0)")


def run(arguments: Namespace) -> None:
    from opihouse.validation.printed_results import validate_and_report
    from opihouse.validation.stored_runs import SWEEP_SIGMAS_S, ValidationOptions

    sigmas_s = [arguments.sigma] if arguments.sweep is None else arguments.sweep or SWEEP_SIGMAS_S
    options = ValidationOptions(
        tuple(sorted(set(sigmas_s))),
        arguments.resamples,
        arguments.repeats,
        arguments.min_duration,
        arguments.seed,
    )
    validate_and_report(Study.at(arguments.study), options)
