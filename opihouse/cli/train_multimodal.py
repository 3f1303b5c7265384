"""Train the CNN-LSTM and its baselines on EEG and gaze."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from opihouse.errors import OpihouseError
from opihouse.study import Study

COMMAND = "train multimodal"


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 999:
        raise ArgumentTypeError("it should be a whole number from 1 to 999")
    return int(text)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("study", help="the study folder")
    add("--label", help="race, or a column of cases or surgeons (default: race if rated, else expertise)")
    add("--step", help="default: the two RACE subtasks for race, else the study's default step")
    add("--procedure", help="use the cases of this procedure only")
    add(
        "--inputs",
        nargs="+",
        choices=["eeg32", "eeg", "gaze", "eeg+gaze"],
        help="default: all that the study has",
    )
    add("--window-s", type=float, default=5.0, help="3, 5 or 10, or another of window_lengths_s (default: 5)")
    add("--repeats", type=_count, default=10, help="splits of the participants (default: 10)")
    add("--minutes", type=_count, default=30, help="the time budget that sizes the search (default: 30)")
    add(
        "--search",
        choices=["halving", "grid"],
        default="halving",
        help="grid is the paper's 1,296 points in full",
    )
    add(
        "--plan",
        type=_count,
        nargs=3,
        metavar=("CANDIDATES", "FOLDS", "EPOCHS"),
        help="fix the search's size, whatever the machine",
    )
    add("--no-network", action="store_true", help="train the fast baselines only")
    add("--save", choices=["best", "network"], default="best", help="the model to keep for `opihouse score`")
    add("--shuffle-labels", action="store_true", help="a control, which should score at chance")
    add("--estimate-only", action="store_true", help="print the plan and its time, and stop")
    add("--seed", type=int, default=0)


def run(arguments: Namespace) -> None:
    from opihouse.api import build
    from opihouse_ml.multimodal.search import TUNING_FOLDS, Plan
    from opihouse_ml.multimodal.training import Options, train

    if not 0 <= arguments.seed < 10**9:
        raise OpihouseError("--seed is a whole number from 0 to 999999999.")
    if arguments.plan and (arguments.plan[1] > TUNING_FOLDS or arguments.search == "grid"):
        raise OpihouseError(f"--plan takes at most {TUNING_FOLDS} folds, and does not go with --search grid.")
    if arguments.no_network and arguments.save == "network":
        raise OpihouseError("--save network does not go with --no-network.")
    same = (
        "label",
        "step",
        "procedure",
        "window_s",
        "repeats",
        "minutes",
        "search",
        "save",
        "shuffle_labels",
        "seed",
    )
    options = Options(
        **{name: getattr(arguments, name) for name in same},
        inputs=tuple(sorted(arguments.inputs or Options.inputs)),
        plan=Plan(*arguments.plan) if arguments.plan else None,
        network=not arguments.no_network,
    )
    study = Study.at(arguments.study)
    if train(study, options, estimate_only=arguments.estimate_only, say=lambda text: print(text, flush=True)):
        build(study.root, quiet=True)
        print("\nThe results are in fct_model_scores and the other fct_model_ tables.")
