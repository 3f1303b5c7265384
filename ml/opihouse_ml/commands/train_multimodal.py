"""Train the CNN-LSTM and its baselines on EEG and gaze."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace

COMMAND = "train multimodal"


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 999:
        raise ArgumentTypeError("it should be a whole number from 1 to 999")
    return int(text)


def configure(parser: ArgumentParser) -> None:
    # What is not given keeps the default of `MultimodalOptions`.
    parser.argument_default = SUPPRESS
    add = parser.add_argument
    add("study", help="the study folder")
    add("--label", help="race, or any label of `train skill` (default: race if rated, else expertise)")
    add("--step", help="default: the two RACE subtasks for race, else the study's default step")
    add("--procedure", help="use the cases of this procedure only")
    add(
        "--inputs",
        nargs="+",
        choices=["eeg32", "eeg", "gaze", "eeg+gaze"],
        help="default: all that the study has",
    )
    add("--window-s", type=float, help="3, 5 or 10, or another of window_lengths_s (default: 5)")
    add("--repeats", type=_count, help="splits of the participants (default: 10)")
    add("--minutes", type=_count, help="the time budget that sizes the search (default: 30)")
    add("--search", choices=["halving", "grid"], help="grid is the paper's 1,296 points in full")
    add(
        "--plan",
        type=_count,
        nargs=3,
        metavar=("CANDIDATES", "FOLDS", "EPOCHS"),
        help="fix the search's size, whatever the machine",
    )
    add("--no-network", dest="network", action="store_false", help="train the fast baselines only")
    add("--save", choices=["best", "network"], help="the model to keep for `opihouse score`")
    add("--shuffle-labels", action="store_true", help="a control, which should score at chance")
    add("--estimate-only", action="store_true", help="print the plan and its time, and stop")
    add("--seed", type=int)


def run(arguments: Namespace) -> None:
    from opihouse.study import Study
    from opihouse_ml.multimodal.options import MultimodalOptions
    from opihouse_ml.multimodal.search import SearchPlan
    from opihouse_ml.multimodal.training import train
    from opihouse_ml.run_summary import load_into_warehouse

    given = {name: value for name, value in vars(arguments).items() if name not in ("study", "run_command")}
    study, estimate_only = Study.at(arguments.study), given.pop("estimate_only", False)
    if "plan" in given:
        given["plan"] = SearchPlan(*given["plan"])
    if run_ids := train(study, MultimodalOptions(**given), estimate_only=estimate_only):
        load_into_warehouse(study, run_ids)
        print("\nThe results are in fct_model_scores and the other fct_model_ tables.")
