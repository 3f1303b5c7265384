import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special

from benchmarks.multimodal import CLASSES, simulate
from opihouse_ml.multimodal import budget, early_stopping, search
from opihouse_ml.multimodal import network as networks
from opihouse_ml.multimodal.checkpoints import Checkpoints
from opihouse_ml.multimodal.early_stopping import Progress, fit_network
from opihouse_ml.multimodal.network_search import NetworkSearch
from opihouse_ml.multimodal.search import DENSE_UNITS, POOL_SIZE, Hyperparameters, SearchPlan
from opihouse_ml.splits import surgeon_holdouts, surgeon_k_fold

SHAPE = (10, 16, 4)
CHOSEN = Hyperparameters(lstm_units=12, filters=8, epochs=15, batch_size=16)
WINDOWS = np.random.default_rng(0).standard_normal((5, *SHAPE), np.float32)
WHOLE = np.full(5, 160, np.int32)


PRECISIONS = ["float32", "mixed_bfloat16"]


def network_in(precision):
    return networks._network(networks.Architecture(SHAPE, CLASSES, *CHOSEN[:4], precision))


def literal_model(shape, chosen):
    """The paper's description, layer by layer."""
    from keras import Input, Model, layers, ops, regularizers

    penalty = regularizers.L2(chosen.l2)
    windows = Input(shape)
    convolution = layers.Conv1D(
        chosen.filters, chosen.kernel_size, activation="relu", kernel_regularizer=penalty
    )
    flow = windows
    for layer in (convolution, layers.MaxPooling1D(POOL_SIZE), layers.Flatten()):
        flow = layers.TimeDistributed(layer)(flow)
    sequence = layers.LSTM(chosen.lstm_units, return_sequences=True, kernel_regularizer=penalty)(flow)
    attention = layers.Softmax(axis=1)(layers.Dense(1, activation="tanh")(sequence))
    flow = layers.Dropout(chosen.dropout)(ops.sum(attention * sequence, axis=1))
    flow = layers.Dropout(chosen.dropout)(layers.Dense(DENSE_UNITS, activation="relu")(flow))
    return Model(windows, layers.Dense(CLASSES, activation="softmax")(flow))


@pytest.fixture
def precision(request, monkeypatch):
    """Whatever this CPU has: the exact comparisons below need float32, and any CPU can emulate bfloat16."""
    wanted = getattr(request, "param", "float32")
    monkeypatch.setattr(networks, "best_precision", lambda: wanted)
    return wanted


@pytest.fixture
def network(precision):
    found = network_in(precision)
    found.restore(found.initial_variables(0))
    # Biases too, which start at zero.
    rng = np.random.default_rng(1)
    found.set_weights([weight + rng.normal(0, 0.1, weight.shape) for weight in found.model.get_weights()])
    return found


@pytest.mark.parametrize("precision", PRECISIONS, indirect=True)
def test_padding_does_not_change_a_prediction(network, precision):
    lengths = np.array([41, 48, 64, 70, 80], np.int32)
    is_padding = (np.arange(160) >= lengths[:, None]).reshape(5, 10, 16, 1)
    zeros, attention = network.predict((np.where(is_padding, 0, WINDOWS), lengths))
    garbage, _ = network.predict((np.where(is_padding, 1000 * WINDOWS, WINDOWS), lengths))
    short = networks.cnn_lstm(network.design._replace(window_shape=(5, 16, 4)), 0)
    short.set_weights(network.model.get_weights())
    shorter = special.softmax(short((WINDOWS[:, :5], lengths))[0], axis=1)
    np.testing.assert_array_equal(garbage, zeros)
    assert network.model.get_layer("lstm").compute_dtype == precision.removeprefix("mixed_")
    # A product of another size may be summed in another order.
    tolerance = 1e-6 if precision == "float32" else 5e-3
    np.testing.assert_allclose(shorter, zeros, atol=tolerance)
    assert (attention > 0).sum(axis=1).tolist() == [3, 3, 4, 5, 5]
    assert np.abs(network.predict((WINDOWS, WHOLE))[0] - zeros).max() > 1e-3


def test_it_is_the_literal_keras_model(network):
    literal, (kernel, *others) = literal_model(SHAPE, CHOSEN), network.model.get_weights()
    literal.set_weights([kernel[0], *others])
    np.testing.assert_allclose(network.predict((WINDOWS, WHOLE))[0], literal(WINDOWS), atol=1e-5)


def test_weights_that_an_earlier_release_saved_predict_as_they_did_then(network):
    shapes = [8, (5, 4, 8), (48, 48), (12, 48), 48, (12, 1), 1, (12, 64), 64, (64, 3), 3]
    random = np.random.default_rng(2)
    network.set_weights([random.normal(0, 0.3, shape) for shape in shapes])
    found, _ = network.predict((WINDOWS[:2], np.array([160, 70], np.int32)))
    np.testing.assert_allclose(
        found, [[0.117381, 0.178904, 0.703715], [0.061384, 0.065069, 0.873548]], atol=1e-5
    )


def test_bfloat16_predicts_and_trains_like_float32(network):
    half = network_in("mixed_bfloat16")
    half.restore(half.initial_variables(0))
    half.set_weights(network.model.get_weights())
    before = network.predict((WINDOWS, WHOLE))[0]
    for each in (network, half):
        for _ in range(10):
            each.update((WINDOWS, WHOLE), np.zeros(5), np.ones(5), CHOSEN.l2)
    after = network.predict((WINDOWS, WHOLE))[0]
    assert (after - before)[:, 0].min() > 0.03
    np.testing.assert_allclose(half.predict((WINDOWS, WHOLE))[0], after, atol=0.02)


def test_bfloat16_is_for_a_cpu_that_computes_in_it(monkeypatch):
    monkeypatch.delenv("TF_ENABLE_ONEDNN_OPTS", raising=False)
    flags = [f"flags\t\t: avx2 {flag} pku\n" for flag in ("avx512f", "avx512_bf16", "amx_bf16")]
    assert [networks.precision_for(each, False) for each in flags] == [*PRECISIONS, "mixed_bfloat16"]
    assert networks.precision_for(flags[1], True) == "float32"
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")
    assert networks.precision_for(flags[1], False) == "float32"


@pytest.mark.parametrize("precision", PRECISIONS, indirect=True)
def test_it_learns_a_planted_rhythm_on_new_people_and_repeats_exactly(tmp_path, precision):
    source, labels, people = simulate(tmp_path, 345, 32, 4, strength=3)
    fold = surgeon_holdouts(people, labels, 0.3, 1, 0).folds[0]
    fit = fit_network(source, labels, CLASSES, fold, CHOSEN, seed=0)
    assert np.mean(fit.probabilities.argmax(axis=1) == labels[fold.test]) > 0.6
    np.testing.assert_array_equal(fit.network.predict(source, fold.test)[0], fit.probabilities)
    short = [fit_network(source, labels, CLASSES, fold, CHOSEN._replace(epochs=1), 3).loss for _ in range(2)]
    assert short[0] == short[1]


def assert_same(one, other):
    np.testing.assert_equal(one.pack(), other.pack())


@pytest.fixture
def updates(monkeypatch):
    """The batches trained on so far. Once there are `stop_at`, the next is interrupted."""
    seen, real = SimpleNamespace(count=0, stop_at=None), networks.Network.update

    def counted(*arguments):
        if seen.count == seen.stop_at:
            raise InterruptedError
        seen.count += 1
        real(*arguments)

    monkeypatch.setattr(networks.Network, "update", counted)
    return seen


@pytest.mark.parametrize(("strength", "stops_early"), [(3, False), (0, True)])
def test_a_continued_fit_equals_one_trained_straight_through(
    tmp_path, monkeypatch, updates, strength, stops_early
):
    monkeypatch.setattr(early_stopping, "PATIENCE_EPOCHS", 2)
    source, labels, people = simulate(tmp_path, 138, 32, 4, strength)
    chosen = CHOSEN._replace(epochs=30 if stops_early else 5)
    train = partial(fit_network, source, labels, CLASSES, *surgeon_holdouts(people, labels, 0.3, 1, 0).folds)
    straight, fit = train(chosen, 1), None
    assert (straight.epochs < chosen.epochs) == stops_early
    assert stops_early or straight.best_epoch > 1
    needed, updates.count = updates.count, 0
    for epochs in range(1, straight.epochs + 3):
        progress = train(chosen.within(epochs), 1, earlier=fit)
        fit = Progress.unpack(Checkpoints(tmp_path).once(epochs, progress.pack))
        network = networks.network_for(source.shape, CLASSES, chosen)
        network.restore([0 * each for each in progress.variables])  # another fit's turn
    assert_same(fit, straight)
    assert updates.count == needed


def test_a_search_trains_no_epoch_twice_and_resumes_to_the_same_result(tmp_path, monkeypatch, updates):
    source, labels, people = simulate(tmp_path, 69, 32, 4, strength=3)
    folds, plan = surgeon_k_fold(people, labels, 4, 0).folds, SearchPlan(9, 2, 4)
    # One batch an epoch, and one architecture to trace.
    candidates = [CHOSEN._replace(l2=tenths / 10, batch_size=64) for tenths in range(9)]

    def run(name):
        return NetworkSearch(source, labels, CLASSES, folds, 0, plan, Checkpoints(tmp_path / name)).best_fits(
            candidates
        )

    def assert_as_before(name):
        other_winner, others = run(name)
        assert other_winner == winner
        for one, other in zip(fits, others, strict=True):
            assert_same(one, other)

    winner, fits = run("straight")
    assert updates.count == budget.epochs_run(plan, 4) == 9 * 2 + 3 * 2 + 4

    updates.count, updates.stop_at = 0, 9 * 2 + 3
    with pytest.raises(InterruptedError):
        run("resumed")
    updates.stop_at = None
    assert_as_before("resumed")
    assert updates.count == budget.epochs_run(plan, 4) + 1

    updates.count = 0
    monkeypatch.setattr(search, "MOST_KEPT", 3)
    assert_as_before("short of disk")
    assert updates.count == budget.epochs_run(plan, 4) == 9 * 2 + 3 * 4 + 4


@pytest.mark.slow
def test_keras_leaves_the_home_folder_alone(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("KERAS", "XDG"))}
    command = [sys.executable, "-c", "import opihouse_ml.multimodal.network"]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())
