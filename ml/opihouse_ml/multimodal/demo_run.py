"""The demo's run: the whole protocol on one subtask, with few repeats and epochs."""

from opihouse.study import Study
from opihouse_ml.multimodal.learners import NEEDS_EXTRA, has_tensorflow
from opihouse_ml.multimodal.options import MultimodalOptions
from opihouse_ml.multimodal.search import Hyperparameters, SearchPlan
from opihouse_ml.multimodal.training import train

SMALL = Hyperparameters(lstm_units=50, filters=32, kernel_size=3, batch_size=32)


def train_demo(study: Study) -> None:
    """Train on the built demo and print the results. They reach the warehouse with the next build."""
    if not has_tensorflow():
        print(f"The demo leaves out the network. {NEEDS_EXTRA} Then make a demo in a new folder, with EEG.")
    plan = SearchPlan(candidates=1, folds=1, epochs=10, first=SMALL)
    train(study, MultimodalOptions(step="needle_driving", repeats=3, plan=plan, network=has_tensorflow()))
